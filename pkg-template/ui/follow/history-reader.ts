import type { Agent } from '../../agent/agent.js'
import { Message } from '../../content/message.js'
import type { Usage } from '../../content/usage.js'
import { WrittenHistory } from '../../content/written-history.js'
import { finishedResults } from '../../state/tool-turn.js'
import type { Conversation } from '../conversation.js'
import { halfMessage, partsOf, resultsIn } from '../parts.js'
import type { Entry } from '../transcript/changes.js'
import { diffModelState, historyAt, modelStateAt, windowOf } from '../transcript/context.js'
import { kindOf, provenanceOf } from '../transcript/origins.js'
import type { Node, Transcript } from '../transcript/transcript.js'
import { sumUsage } from '../usage.js'

export type Ending = 'stopped' | 'failed'

/** What only the run itself can say of a message, such as the id that its first word was shown under. */
export type Witness = (message: Message, isCancel: boolean) => Partial<Entry>

/** Writes into the transcript what the agent holds and it lacks. What a conversation manager does is not copied. */
export class HistoryReader {
  /** Set while a run is being followed. */
  witness: Witness | undefined
  /** A graph brings its own part of the transcript to rest here. */
  onSettle: (() => void) | undefined
  readonly #agent: Agent
  readonly #conversation: Conversation
  /** The held reply as the transcript got it. The engine goes on to change the object. */
  readonly #written = new WeakMap<Message, string>()
  /** So that a step need not walk the whole path for the state that the transcript has. */
  #state: { of: Node; values: ReturnType<typeof modelStateAt> } | undefined

  constructor(agent: Agent, conversation: Conversation) {
    this.#agent = agent
    this.#conversation = conversation
  }

  get #transcript(): Transcript {
    return this.#conversation.transcript
  }

  /** How many of the history's messages come before those that are new to the transcript. */
  countKnown(history: readonly Message[] = this.#agent.messages): number {
    let known = history.length
    while (known > 0 && !this.#transcript.holderOf((history[known - 1] as Message).trackingId)?.entry.isTaken) known--
    return known
  }

  /** Adds the messages at the end of the history, and notes what going back here would have to restore. */
  read(history: readonly Message[] = this.#agent.messages): void {
    const { version } = this.#conversation
    let before: Message[] = []
    for (let index = this.countKnown(history); index < history.length; index++) {
      const message = history[index] as Message
      const kind = kindOf(message, history[index - 1], !this.witness)
      if (kind === 'summary') this.#set(this.#transcript.lastTaken, { window: { head: [message] } })
      else if (kind === 'guidance') before.push(message)
      else if (!this.#readResults(message, history[index - 1])) {
        this.#take(message, kind === 'cancel', before)
        before = []
      }
    }
    const hasGrown = version !== this.#conversation.version
    this.#noteWindow(before.length > 0 ? history.filter((message) => !before.includes(message)) : history)
    // After a prompt or results, a new state is that of a reply which was thrown away.
    const { message, results } = this.#transcript.leaf.entry
    if (hasGrown || !(results || message?.role === 'user')) this.#noteModelState()
  }

  /** The entry of the reply whose tools the run is at, which is not in the history until they have all finished. */
  readTurn(): Node | undefined {
    const message = this.#agent.runScope.checkpoint.turn?.message
    if (!message) return undefined
    if (!this.#transcript.holderOf(message.trackingId)) {
      const { messages } = this.#agent
      const before = messages.slice(this.countKnown())
      this.#written.set(message, textOf(message))
      this.#add({ message, status: 'pending', ...(before[0] && { before }), ...this.witness?.(message, false) })
      this.#noteModelState()
    }
    return this.#transcript.holderOf(message.trackingId)
  }

  /** Once nothing is running, only a reply that waits for approvals is still pending. */
  settle(ending: Ending): void {
    this.onSettle?.()
    const { turn } = this.#agent.runScope.checkpoint
    const held = this.readTurn()
    const paused = this.#agent.pendingInterrupts.length > 0 ? held : undefined
    if (turn && held && !held.entry.isTaken) {
      const known = new Set(resultsIn(held.entry.finished).map(({ toolUseId }) => toolUseId))
      const content = finishedResults(turn).filter(({ toolUseId }) => !known.has(toolUseId))
      if (content[0]) this.#set(held, { finished: new Message({ role: 'user', content }) })
      if (this.#hasChanged(held, turn.message)) this.#set(held, { message: turn.message })
      if (paused && held.entry.status !== 'pending') this.#set(held, { status: 'pending' })
    }
    // Without a reply of its own, a new branch would have nothing that leads back to the old one.
    if (this.#transcript.isOpen && this.#transcript.leaf.children.length > 0) this.addHalf(ending)
    for (const node of this.#transcript.path.slice(this.#transcript.lastTaken.depth + 1)) {
      if (node !== paused && node.entry.status === 'pending') this.#set(node, { status: ending })
    }
  }

  /** Ends the path with a reply that the model has no record of. */
  addHalf(status: Ending, fields: Partial<Entry> = {}): void {
    this.#add({ message: halfMessage([]), ...fields, status })
  }

  spend(usage: Usage, model = ''): void {
    this.#conversation.make({ model, spent: sumUsage([this.#transcript.spent.get(model), usage]) })
  }

  /** Says whether the message has nothing but results, which go with their calls. */
  #readResults(message: Message, previous: Message | undefined): boolean {
    const results = resultsIn(message)
    const caller = previous && results[0] && this.#transcript.holderOf(previous.trackingId)
    if (!caller || caller.entry.results) return false
    const isAll = partsOf(message.content).length === 0
    this.#set(caller, isAll ? { results: message } : { finished: new Message({ role: 'user', content: results }) })
    return isAll
  }

  #take(message: Message, isCancel: boolean, before: Message[]): void {
    const { model = this.#agent.model.modelId, blocked } = provenanceOf(message)
    const status = isCancel || blocked ? 'stopped' : 'complete'
    const taken = { isTaken: true, status, ...(before[0] && { before }) } as const
    const known = this.#transcript.holderOf(message.trackingId)
    if (known) {
      this.#set(known, { ...taken, ...(this.#hasChanged(known, message) && { message }) })
      return
    }
    const witnessed = this.witness?.(message, isCancel)
    const usage = message.metadata?.usage
    if (usage && !witnessed) this.spend(usage, model)
    const shown = isCancel && !witnessed?.shown && { shown: halfMessage([]) }
    this.#add({ message, ...taken, ...(usage && { model }), ...shown, ...witnessed })
  }

  #add(fields: Omit<Entry, 'id' | 'parent'> & Partial<Entry>): void {
    const { entry: input } = this.#transcript.leaf
    const isWaiting = input.status === 'pending' && input.message.role === 'user'
    // Steering that an earlier run has left goes to the model ahead of new input.
    const overtakes = isWaiting && fields.message.role === 'user'
    if (overtakes) this.#conversation.make({ drop: input.id })
    // An answer to input that was never taken is a hook's refusal of it.
    else if (isWaiting) this.#set(this.#transcript.leaf, { status: 'stopped' })
    const id = fields.id ?? this.#countedId()
    this.#conversation.make({ add: { id, parent: this.#transcript.leaf.entry.id, ...fields } })
    if (overtakes) this.#conversation.make({ add: { ...input, parent: id } })
  }

  /** Not random, so that all who read the same history agree: a server and the page that hydrates it, or two tabs. */
  #countedId(): string {
    const { nodes } = this.#transcript
    let count = nodes.size
    while (nodes.has(String(count))) count++
    return String(count)
  }

  #hasChanged({ entry }: Node, message: Message): boolean {
    if (message.role === 'user' && entry.message === message) return false
    const [known, text] = [this.#written.get(entry.message) ?? textOf(entry.message), textOf(message)]
    this.#written.set(message, text)
    return known !== text
  }

  #noteWindow(history: readonly Message[]): void {
    const { turn } = this.#agent.runScope.checkpoint
    // A cut has left the session a step behind. Its history lacks this turn for now, and has not dropped it.
    if (turn && this.#transcript.holderOf(turn.message.trackingId)?.entry.isTaken) return
    const node = this.#transcript.lastTaken
    const known = historyAt(this.#transcript, node)
    const isSame =
      known.length === history.length && known.every((each, at) => each.trackingId === history[at]?.trackingId)
    if (!isSame) this.#set(node, { window: windowOf(this.#transcript, node, history) })
  }

  #noteModelState(): void {
    const { leaf, lastTaken } = this.#transcript
    const node = leaf.entry.message?.role === 'assistant' ? leaf : lastTaken
    const cached = this.#state
    const isNear = cached && (cached.of === node || (cached.of === node.parent && !node.entry.modelState))
    const values = this.#agent.modelState.getAll()
    const modelState = diffModelState(isNear ? cached.values : modelStateAt(node), values)
    if (modelState) this.#set(node, { modelState })
    this.#state = { of: node, values }
  }

  #set({ entry: { id } }: Node, fields: Partial<Entry>): void {
    this.#conversation.make({ set: { id, ...fields } })
  }
}

function textOf(message: Message): string {
  return new WrittenHistory([message]).json
}
