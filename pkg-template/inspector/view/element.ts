import type { LocalAgent } from '../../contract/agent.js'
import type { Graph } from '../../multiagent/graph.js'
import type { Swarm } from '../../multiagent/swarm.js'
import { Recorder } from '../recorder.js'
import { element } from './dom.js'
import { Panel } from './panel.js'
import { STYLES } from './styles.js'

/** A server has no elements, and may still import this. */
const Base: typeof HTMLElement = globalThis.HTMLElement ?? Object

/** `<belay-inspector>`. It records its `agent` for as long as it is in the document. */
export class InspectorElement extends Base {
  readonly #root = this.attachShadow({ mode: 'open' })
  #agent: LocalAgent | Graph | Swarm | undefined
  #recorder: Recorder | undefined

  constructor() {
    super()
    // A CSP can forbid a <style> element, but not this.
    const sheet = new CSSStyleSheet()
    sheet.replaceSync(STYLES)
    this.#root.adoptedStyleSheets = [sheet]
    this.#draw()
    // What a page set before the element was defined would hide the setter.
    const early = Object.getOwnPropertyDescriptor(this, 'agent')
    if (early && Reflect.deleteProperty(this, 'agent')) this.agent = early.value
  }

  /** It may be running already. Setting another forgets the runs of this one. */
  get agent(): LocalAgent | Graph | Swarm | undefined {
    return this.#agent
  }

  set agent(agent: LocalAgent | Graph | Swarm | null | undefined) {
    if ((agent ?? undefined) === this.#agent) return
    const recorder = agent === null || agent === undefined ? undefined : new Recorder(agent)
    this.#recorder?.stop()
    this.#agent = agent ?? undefined
    this.#recorder = recorder
    this.#draw()
    this.disconnectedCallback()
  }

  /** Has what is drawn. Present while there is an agent. */
  get recorder(): Recorder | undefined {
    return this.#recorder
  }

  connectedCallback(): void {
    this.#recorder?.start()
  }

  /** It waits a moment, since an element that is being moved, or is about to be added, is in no document either. */
  disconnectedCallback(): void {
    queueMicrotask(() => this.isConnected || this.#recorder?.stop())
  }

  #draw(): void {
    const hint = 'There is nothing to inspect. Set this element’s “agent” property.'
    this.#root.replaceChildren(this.#recorder ? new Panel(this.#recorder).node : element('p', { class: 'empty' }, hint))
  }
}
