// One action from its call to its result, which may be a pause, a reload and a page apart.
import { logger } from '../base/logging.js'
import { randomUuid } from '../base/uuid.js'
import { TextBlock } from '../content/blocks.js'
import { isSameJson } from '../content/json.js'
import type { ToolContext } from '../contract/tool.js'
import { CallNote } from '../state/call-note.js'
import { scopeOf } from '../state/scope.js'
import { approves } from '../tools/approval.js'
import { checkArrival, readDeparture } from './departure.js'
import { OUTLINE } from './latest-outline.js'
import { report, view } from './looking.js'
import { leavesPage, Origins } from './origins.js'
import type { PageReader } from './outline/reader.js'
import { refOf } from './outline/refs.js'
import { type ActionInput, planFor } from './plans.js'
import { settle, waitUntil } from './settle.js'
import { type Likeness, Targets } from './target.js'
import type { PageAction, PageToolsConfig } from './types.js'
import { ActionWatch } from './watch.js'

/** Stored with the call. docs/page.md has the format. */
export type ActionNote = {
  version: 1
  id: string
  /** `asked` while a person decides, and `acting` from just before the page is touched. */
  stage: 'asked' | 'acting'
  input: ActionInput
  description: string
  target?: Likeness | undefined
}

type ActionTool = PageAction['tool']

export const QUESTION = 'pageAction'

const LONGEST_LOAD_MS = 30_000
const CHANGED = 'Not done: the page has changed since. Read the page again.'

export class Actions {
  readonly #reader: PageReader
  readonly #targets: Targets
  readonly #origins: Origins
  readonly #needsApproval: PageToolsConfig['needsApproval']
  /** What a note cannot hold, for as long as this page lasts. */
  #asked: { id: string; element: Element; hiddenValues: string } | undefined
  #lastRef: string | undefined

  constructor(reader: PageReader, { allowedOrigins, needsApproval }: PageToolsConfig) {
    this.#reader = reader
    this.#targets = new Targets(reader)
    this.#origins = new Origins(allowedOrigins)
    this.#needsApproval = needsApproval
  }

  /** It is called afresh after an answer and after a cut, and tells from its note how far it had come. */
  async run(tool: ActionTool, input: ActionInput, context: ToolContext): Promise<TextBlock[]> {
    const { agent, toolUse, cancelSignal, interrupt, runScope = scopeOf(agent) } = context
    const kept = new CallNote<ActionNote>(runScope, toolUse.toolUseId)
    let note = kept.value
    // A session that is not durable still has the question after the action has loaded a page.
    if (note && (note.version !== 1 || note.stage !== 'asked' || readDeparture()?.id === note.id)) {
      return this.#reportArrival(note, cancelSignal)
    }

    const questionId = `tool:${toolUse.toolUseId}:${QUESTION}`
    // A yes was to other input. A no holds whatever the input is.
    if (note && !isSameJson(note.input, input) && approves(runScope.checkpoint.interrupts.get(questionId)?.response)) {
      runScope.checkpoint.interrupts.delete(questionId)
      note = undefined
    }

    let element: Element | undefined
    let mustAsk = true
    if (!note) {
      if (tool !== 'page_navigate') {
        this.#lastRef = input.ref || this.#lastRef
        element = this.#reader.find(this.#lastRef ?? '')
      }
      const { action } = this.#plan(tool, input, element)
      note = { version: 1, id: randomUuid(), stage: 'asked', input, description: action.description }
      mustAsk = await this.#mustAsk(action)
      if (mustAsk && element) {
        note.target = this.#targets.likeness(element)
        this.#asked = { id: note.id, element, hiddenValues: this.#targets.hiddenValues(element) }
      }
    }
    if (mustAsk) {
      kept.set(note)
      const response = interrupt({ name: QUESTION, reason: `${note.description}?` })
      if (!approves(response)) throw new Error('DENIED: The user did not approve this call.')
    }

    kept.set({ ...note, stage: 'acting' })
    await kept.store()
    cancelSignal.throwIfAborted()
    // Nothing is awaited from here until the page has been touched, so that what is checked is what is acted on.
    if (note.target) element = this.#approvedElement(note, note.target)
    else if (element && !element.isConnected) throw new Error(CHANGED)
    const { action, perform } = this.#plan(tool, input, element)
    if (action.description !== note.description) throw new Error(CHANGED)
    return this.#perform(note, action, perform, cancelSignal)
  }

  /** The element that a note asks about, if it is on the page. */
  elementOf({ id, target }: ActionNote): Element | undefined {
    if (this.#asked?.id === id && this.#asked.element.isConnected) return this.#asked.element
    return target && this.#targets.find(target)
  }

  #approvedElement(note: ActionNote, target: Likeness): Element {
    const element = this.elementOf(note)
    const isSame =
      element &&
      isSameJson(this.#targets.likeness(element), target) &&
      (this.#asked?.id !== note.id || this.#asked.hiddenValues === this.#targets.hiddenValues(element))
    if (!isSame) throw new Error(CHANGED)
    return element
  }

  #plan(tool: ActionTool, input: ActionInput, element: Element | undefined): { action: PageAction; perform(): void } {
    const { words, destination: { url, form } = {}, perform } = planFor(tool, input, element, this.#reader)
    const objection = url && this.#origins.objection(url)
    if (objection) throw new Error(`Not done. ${objection}`)
    let description = words
    const neighbours = element && this.#targets.neighbours(element)
    if (neighbours) description += ` in ${JSON.stringify(neighbours)}`
    if (form) description += ', which submits its form'
    else if (element && url && leavesPage(url)) description += `, which leads to ${this.#reader.address(url.href)}`
    return { action: { tool, description, element, url, submits: !!form }, perform }
  }

  async #mustAsk(action: PageAction): Promise<boolean> {
    const rule = this.#needsApproval
    if (typeof rule !== 'function')
      return rule !== false && action.tool !== 'page_fill' && action.tool !== 'page_select'
    try {
      return (await rule(action)) !== false
    } catch (error) {
      logger.warn(`tool=<${action.tool}>, error=<${error}> | needsApproval threw, so a person is asked`)
      return true
    }
  }

  async #perform(note: ActionNote, action: PageAction, perform: () => void, signal: AbortSignal): Promise<TextBlock[]> {
    const reader = this.#reader
    const before = reader.snapshot()
    const watch = new ActionWatch(note.id, action, this.#origins, reader)
    try {
      perform()
      await settle(reader, signal, action.element)
      // If another page comes, this one ends here, and the call gets its result there.
      await waitUntil(() => !watch.isLeaving || watch.hasLeft, LONGEST_LOAD_MS, signal)
    } catch (error) {
      if (!signal.aborted) throw error
    } finally {
      watch.stop()
    }
    if (watch.focused && reader.mayUse(watch.focused)) this.#lastRef = refOf(watch.focused)
    if (watch.hasLeft) return this.#reportArrival(note, signal)
    if (watch.isLeaving) {
      throw new Error('Another page is still loading, so its outcome is unknown. Check before you repeat this.')
    }
    if (watch.problems.size > 0) throw new Error([...watch.problems].join('\n'))
    const opensTab = action.url && action.element?.closest('[target=_blank]')
    return report(`Done: ${note.description}.${opensTab ? ' You cannot read its new tab.' : ''}`, reader, before)
  }

  async #reportArrival({ id, description }: ActionNote, signal: AbortSignal): Promise<TextBlock[]> {
    checkArrival(id)
    await settle(this.#reader, signal).catch(() => {}) // A cancel does not undo it.
    const outline = view(() => this.#reader.read(), OUTLINE)
    return [new TextBlock(`Done: ${description}. It loaded another page.`), new TextBlock(outline)]
  }
}
