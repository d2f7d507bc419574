import { amendRequests } from '../agent/amend-requests.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { Message } from '../content/message.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import { InitializedEvent, ModelMessageEvent } from '../contract/events.js'
import { HookOrder } from '../contract/hooks.js'
import { raiserOf } from '../state/asked-call.js'
import { CallNote } from '../state/call-note.js'
import { scopeOf } from '../state/scope.js'
import { toolCalls } from '../state/tool-turn.js'
import { type ActionNote, Actions, QUESTION } from './actions.js'
import { noteArrival } from './departure.js'
import { Highlight } from './highlight.js'
import { withLatestOutline } from './latest-outline.js'
import { lookingTools } from './looking.js'
import { PageReader } from './outline/reader.js'
import type { ActionInput } from './plans.js'
import { pageTool } from './specs.js'
import type { PageToolsConfig } from './types.js'

const ACTIONS = ['page_click', 'page_fill', 'page_select', 'page_press', 'page_navigate'] as const

const selector: is.Rule = { expects: 'a CSS selector', accepts: isSelector }

/** A plugin that lets an agent read the page that it runs in, and use it as a person would. */
export class PageTools extends Unproxied implements Plugin {
  readonly name = 'belay:page'
  readonly #reader: PageReader
  readonly #actions: Actions

  constructor(config: PageToolsConfig = {}) {
    super()
    is.checkOptions('PageTools', config, {
      root: is.either(is.withMethods('an element', 'matches'), selector),
      exclude: selector,
      needsApproval: is.either(is.boolean, is.function),
      allowedOrigins: is.listOf(is.text),
    })
    this.#reader = new PageReader(config)
    this.#actions = new Actions(this.#reader, config)
    // A server that renders the page may make the agent too.
    if (globalThis.document) noteArrival()
  }

  initAgent(agent: LocalAgent): void {
    if (!globalThis.document) throw new Error('PageTools needs a page, and cannot run in a worker')
    const highlight = new Highlight(() => this.#askedElement(agent))
    agent.toolRegistry.add([
      ...lookingTools(this.#reader),
      ...ACTIONS.map((name) =>
        pageTool<ActionInput>(name, { resumable: true }, (input, context) => this.#actions.run(name, input, context)),
      ),
    ])
    amendRequests(agent, withLatestOutline)
    agent.addHook(ModelMessageEvent, ({ message }) => this.#dropSecrets(message), { order: HookOrder.SDK_FIRST })
    agent.addHook(InitializedEvent, highlight.update, { order: HookOrder.SDK_LAST })
    // A session sets the checkpoint just after it has loaded the snapshot.
    scopeOf(agent).followers.add({ release: highlight.update, reload: () => void setTimeout(highlight.update) })
  }

  #askedElement(agent: LocalAgent): Element | undefined | false {
    const scope = scopeOf(agent)
    const question = scope.checkpoint.open.find(({ name }) => name === QUESTION)
    const call = question && raiserOf(question, scope.checkpoint)
    const note = call && new CallNote<ActionNote>(scope, call.toolUseId).value
    return !!note?.target && this.#actions.elementOf(note)
  }

  /** The call will be refused. This keeps what it would have typed out of the history, the session and traces. */
  #dropSecrets(reply: Message): void {
    for (const { name, input } of toolCalls(reply)) {
      if ((name !== 'page_fill' && name !== 'page_select') || !is.isObject(input)) continue
      try {
        if (!this.#reader.isSecret(this.#reader.find(input.ref as string))) continue
      } catch {
        continue // The tool says what is wrong with the ref.
      }
      for (const key of Object.keys(input)) if (key !== 'ref') input[key] = '[secret]'
    }
  }
}

function isSelector(value: unknown): boolean {
  try {
    globalThis.document?.querySelector(value as string)
    return is.text.accepts(value)
  } catch {
    return false
  }
}
