// Records what the agents that serve a reply's calls say and do, at any depth.
import { Message } from '../../content/message.js'
import type { LocalAgent } from '../../contract/agent.js'
import { StreamEvent } from '../../contract/event-base.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import { scopeOf } from '../../state/scope.js'
import type { Conversation } from '../conversation.js'
import { halfMessage, partsOf, partsOfEntry, resultsIn } from '../parts.js'
import { callKey, type Entry } from '../transcript/changes.js'
import { kindOf } from '../transcript/origins.js'
import { ReplyWriter } from './reply-writer.js'

/** The children of one agent's reply in progress. */
export class Children {
  readonly #agent: LocalAgent
  readonly #conversation: Conversation
  readonly #writer: ReplyWriter
  /** By the place of its call. */
  readonly #recorders = new Map<number | undefined, StepRecorder>()
  #lastCall = ''

  constructor(agent: LocalAgent, conversation: Conversation, writer: ReplyWriter) {
    this.#agent = agent
    this.#conversation = conversation
    this.#writer = writer
  }

  /** Takes each event in the agent's stream, before its writer does. */
  show(event: AgentStreamEvent): void {
    // A delegate's events come unwrapped, but it is called alone.
    if (event.agent !== this.#agent) this.#pass(this.#lastCall, event)
    else if (event.type === 'beforeToolCallEvent') this.#lastCall = event.toolUse.toolUseId
    else if (event.type === 'toolStreamUpdateEvent') this.#pass(event.toolUseId, event.event.data)
    else if (event.type === 'toolResultEvent') this.#recorders.get(this.#writer.find(event.result.toolUseId))?.end()
  }

  end(): void {
    for (const recorder of this.#recorders.values()) recorder.end()
    this.#recorders.clear()
  }

  #pass(toolUseId: string, data: unknown): void {
    const at = this.#writer.find(toolUseId)
    if (at === undefined || !(data instanceof StreamEvent)) return
    const event = data as AgentStreamEvent
    const known = this.#recorders.get(at)
    const recorder =
      known && !known.isOver
        ? known
        : new StepRecorder(event.agent, this.#conversation, callKey(this.#writer.reply, at))
    // Not for a call's second child, whose history has nothing of the first's.
    if (!known && event.type === 'beforeInvocationEvent') recorder.withdrawLost()
    this.#recorders.set(at, recorder)
    recorder.show(event)
  }
}

/** Turns the events of one invocation of a child into the steps of its call. */
export class StepRecorder {
  isOver = false
  readonly #agent: LocalAgent
  readonly #conversation: Conversation
  readonly #key: string
  readonly #writer: ReplyWriter
  readonly #children: Children
  #model: string | undefined
  #hasFailed = false

  constructor(agent: LocalAgent, conversation: Conversation, key: string) {
    this.#agent = agent
    this.#conversation = conversation
    this.#key = key
    this.#writer = new ReplyWriter(agent, conversation, key)
    this.#children = new Children(agent, conversation, this.#writer)
  }

  show(event: AgentStreamEvent): void {
    this.#children.show(event)
    if (event.agent !== this.#agent) return
    if (event.type === 'beforeToolsEvent' && !this.#writer.current) this.#reopen(event.message)
    this.#writer.show(event)
    if (event.type === 'beforeModelCallEvent') {
      this.#model = event.model.modelId
      this.#writer.end()
    } else if (event.type === 'afterModelCallEvent')
      this.#hasFailed = !!event.error && !this.#agent.cancelSignal.aborted
    else if (event.type === 'modelRetryEvent' && event.discard) this.#writer.end()
    else if (event.type === 'beforeToolsEvent' || event.type === 'toolResultEvent') this.#keep('pending')
    else if (event.type === 'messageAddedEvent') this.#take(event.message)
    else if (event.type === 'agentResultEvent') this.end()
  }

  end(): void {
    this.isOver = true
    this.#endReply()
  }

  /** A cut can leave the transcript a step ahead of the session. The child takes that step again, in its place. */
  withdrawLost(): void {
    const { messages } = this.#agent
    const held = scopeOf(this.#agent).checkpoint.turn?.message
    const known = new Set([...messages, held].map((message) => message?.trackingId))
    const carriesOn = messages.at(-1)?.role === 'user'
    for (const step of [...(this.#conversation.transcript.steps.get(this.#key)?.values() ?? [])].reverse()) {
      const { message, finished } = step
      if (!message.content[0]) continue
      if (known.has(message.trackingId) || finished?.content[0] || !(carriesOn || message.role === 'user')) return
      this.#conversation.make({
        step: { ...step, status: 'stopped', message: new Message({ ...message, content: [] }) },
      })
    }
  }

  /** Keeps half a reply as such. One that is at its tools stays pending, since it may be carried on. */
  #endReply(): void {
    const { current, message } = this.#writer
    this.#children.end()
    if (current?.parts.length && !message) this.#keep(this.#hasFailed ? 'failed' : 'stopped')
    this.#writer.end()
  }

  #take(message: Message): void {
    const writer = this.#writer
    const hasCalls = writer.current?.parts.some(({ type }) => type === 'tool')
    // Calls are kept with their results, which come next.
    if (message === writer.message && hasCalls) return
    if (message === writer.message || (writer.message && resultsIn(message)[0])) {
      this.#keep('complete', message === writer.message ? undefined : message)
    } else if (!kindOf(message, undefined, false) && partsOf(message.content)[0]) {
      const step = { id: message.trackingId, parent: this.#key, message, createdAt: Date.now() }
      this.#conversation.make({ step: { ...step, status: 'complete' } })
    }
    this.#endReply()
  }

  /** Shows the turn that the child carries on, after an approval or a reload, as its reply in progress. */
  #reopen({ trackingId }: Message): void {
    const steps = this.#conversation.transcript.steps.get(this.#key)?.values() ?? []
    const held = [...steps].find(({ message }) => message.trackingId === trackingId)
    if (held) this.#writer.open({ id: held.id, createdAt: held.createdAt, parts: partsOfEntry(held) })
  }

  #keep(status: Entry['status'], results?: Message): void {
    const { reply, progress, message = halfMessage(reply.parts) } = this.#writer
    const content = reply.parts.flatMap((part) => (part.type === 'tool' && part.result) || [])
    const finished = results ?? new Message({ role: 'user', content })
    const { id, createdAt = Date.now() } = reply
    const step = { id, parent: this.#key, message, finished, status, createdAt, model: this.#model, progress }
    this.#conversation.make({ step })
  }
}
