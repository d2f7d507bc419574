import type { Agent } from '../../agent/agent.js'
import { randomUuid } from '../../base/uuid.js'
import type { Message } from '../../content/message.js'
import type { Usage } from '../../content/usage.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import type { AgentResult } from '../../contract/result.js'
import type { ModelStreamEvent } from '../../models/stream-events.js'
import { rust } from '../../runtime/wasm.js'
import type { Conversation } from '../conversation.js'
import { halfMessage, partsOf, partsOfEntry, pendingCall, withResult } from '../parts.js'
import type { Reply } from '../reply.js'
import type { Entry } from '../transcript/changes.js'
import { isRefusal } from '../transcript/origins.js'
import type { Approval, ChatStatus, ToolPart } from '../types.js'
import type { HistoryReader } from './history-reader.js'

const STREAMING = { type: 'streaming' } as const

/** What is known of the attempt that writes the reply. */
interface Attempt {
  /** The last message of its request, which a guardrail may replace. */
  asked?: Message | undefined
  model?: string | undefined
  usage?: Usage | undefined
  message?: Message
  isCutShort?: boolean
  /** Whether the next delta belongs to the last part. */
  isBlockOpen?: boolean
  /** Where the reply's parts have each call, by its id. */
  calls?: Map<string, number>
}

/** Turns the events of one invocation into updates of the conversation. */
export class RunRecorder {
  result: AgentResult | undefined
  /** Its last step was to add to the history, so it had nothing left to ask the model. */
  hasEnded = false
  isClosed = false
  readonly #agent: Agent
  readonly #conversation: Conversation
  readonly #reader: HistoryReader
  readonly #redact: (message: Message) => void
  /** The agents that wait to repeat a model call: this one, and those that work for it. */
  readonly #waits = new Map<object, ChatStatus>()
  #attempt: Attempt = {}
  #spent: Usage | undefined

  constructor(agent: Agent, conversation: Conversation, reader: HistoryReader, redact: (message: Message) => void) {
    this.#agent = agent
    this.#conversation = conversation
    this.#reader = reader
    this.#redact = redact
    reader.witness = (message, isCancel) => this.#witness(message, isCancel)
  }

  get status(): ChatStatus {
    return [...this.#waits.values()].at(-1) ?? STREAMING
  }

  show(event: AgentStreamEvent): void {
    const [attempt, spent] = [this.#attempt, this.#spent]
    this.#spent = undefined
    this.noteWait(event)
    if (event.type === 'agentResultEvent') this.result = event.result
    else if (event.type !== 'afterInvocationEvent') this.hasEnded = event.type === 'messageAddedEvent'
    switch (event.type) {
      case 'beforeModelCallEvent':
        this.read()
        this.#endReply()
        this.#attempt = { asked: this.#agent.messages.at(-1), model: event.model.modelId }
        break
      case 'modelMessageEvent':
        this.#checkRedaction()
        attempt.isCutShort = event.stopReason !== 'guardrailIntervened' && !rust().isWholeStopReason(event.stopReason)
        this.#completeReply(event.message)
        break
      case 'afterModelCallEvent':
        attempt.usage = spent
        attempt.asked = undefined
        break
      case 'modelRetryEvent':
        if (event.discard) this.#endReply()
        break
      case 'beforeToolsEvent':
        this.#completeReply(event.message)
        break
      case 'beforeToolCallEvent':
        if (!event.cancel) this.#changeCall(event.toolUse.toolUseId, (call) => ({ ...call, status: 'running' }))
        break
      case 'toolResultEvent': {
        const { result } = event
        const isRefused = !!attempt.message && isRefusal({ message: attempt.message, createdAt: 0 }, result)
        this.#changeCall(result.toolUseId, (call) => withResult(call, result, isRefused))
        break
      }
      case 'messageAddedEvent':
        // Calls are read with their results, which come next.
        if (!event.message.content.some((block) => block.type === 'toolUseBlock')) this.read()
        break
    }
  }

  noteWait(event: AgentStreamEvent): void {
    if (event.type === 'beforeModelCallEvent' || event.type === 'afterInvocationEvent') this.#waits.delete(event.agent)
    if (event.type !== 'modelRetryEvent') return
    const { attempt, delayMs, error, offline } = event
    this.#waits.set(event.agent, {
      type: offline ? 'offline' : 'retrying',
      attempt,
      nextTryAt: Date.now() + delayMs,
      error,
    })
  }

  spend(usage: Usage, model: string | undefined): void {
    // This agent's own comes just ahead of the event that ends its attempt.
    this.#spent = usage
    this.#reader.spend(usage, model)
  }

  /** Brings the transcript up to the history and the held turn. */
  read(): void {
    this.#reader.read()
    this.#reader.readTurn()
    const { reply, transcript } = this.#conversation
    if (reply && transcript.nodes.get(reply.id)?.entry.isTaken) this.#endReply()
  }

  /** Keeps what a run that ended early has left, marked as such. */
  end(hasFailed: boolean): void {
    this.isClosed = true
    const ending = hasFailed ? 'failed' : 'stopped'
    this.#checkRedaction()
    this.read()
    const { reply, transcript } = this.#conversation
    const isUnwritten = reply?.parts.length && !transcript.nodes.has(reply.id)
    if (isUnwritten) this.#reader.addHalf(ending, this.#replyFields('message'))
    this.#endReply()
    this.#reader.settle(ending)
    this.#reader.witness = undefined
  }

  /** Shows the turn that the run carries on as the reply in progress. */
  reopenTurn(approvals: readonly Approval[]): void {
    const held = this.#reader.readTurn()
    if (!held || held.entry.isTaken || held.entry.id === this.#conversation.reply?.id) return
    const { id, createdAt, status } = held.entry
    if (status !== 'pending') this.#conversation.make({ set: { id, status: 'pending' } })
    this.#conversation.make({ reply: { id, createdAt, parts: partsOfEntry(held.entry, approvals) } })
  }

  get #reply(): Reply {
    if (!this.#conversation.reply)
      this.#conversation.make({ reply: { id: randomUuid(), createdAt: Date.now(), parts: [] } })
    return this.#conversation.reply as Reply
  }

  #witness(message: Message, isCancel: boolean): Partial<Entry> {
    const attempt = this.#attempt
    if (attempt.message === message) return { ...this.#replyFields(), ...(attempt.isCutShort && { status: 'stopped' }) }
    return isCancel ? this.#replyFields('shown') : { id: message.trackingId, createdAt: Date.now() }
  }

  /** `half` is the field that gets what has been shown of the reply. */
  #replyFields(half?: 'message' | 'shown'): Partial<Entry> {
    const { reply, transcript } = this.#conversation
    if (reply && transcript.nodes.has(reply.id)) this.#endReply()
    const { id, createdAt = Date.now(), parts } = this.#reply
    const { model, usage } = this.#attempt
    if (!half) return { id, createdAt, model }
    return { id, createdAt, model, [half]: Object.assign(halfMessage(parts), usage && { metadata: { usage } }) }
  }

  #endReply(): void {
    if (this.#conversation.reply) this.#conversation.make({ reply: null })
    this.#attempt = {}
  }

  stream(event: ModelStreamEvent): void {
    if (event.type === 'modelContentBlockDeltaEvent') {
      const { delta } = event
      if (delta.type === 'textDelta') this.#write('text', delta.text)
      else if (delta.type === 'reasoningContentDelta') this.#write('reasoning', delta.text)
    } else if (event.type === 'modelContentBlockStartEvent' && event.start) {
      this.#conversation.make({ at: this.#reply.parts.length, part: pendingCall(event.start) })
    } else if (event.type === 'modelContentBlockStopEvent') {
      this.#attempt.isBlockOpen = false
    }
  }

  #write(type: 'text' | 'reasoning', text: string | undefined): void {
    if (!text) return
    const { parts } = this.#reply
    const continues = this.#attempt.isBlockOpen && parts.at(-1)?.type === type
    this.#conversation.make(continues ? { at: parts.length - 1, text } : { at: parts.length, part: { type, text } })
    this.#attempt.isBlockOpen = true
  }

  /** The whole message overrules what was streamed: a guardrail or a hook may have changed it. */
  #completeReply(message: Message): void {
    const { id, createdAt, parts: shown } = this.#reply
    const calls = new Map<string, number>()
    const parts = partsOf(message.content).map((part, at) => {
      if (part.type !== 'tool') return part
      if (!calls.has(part.toolUseId)) calls.set(part.toolUseId, at)
      const known = shown[at]
      return known?.type === 'tool' ? { ...part, status: known.status, result: known.result } : part
    })
    Object.assign(this.#attempt, { message, calls })
    this.#conversation.make({ reply: { id, createdAt, parts } })
  }

  /** Calls that share an id run in turn, so it is the first that has no result. */
  #changeCall(toolUseId: string, change: (call: ToolPart) => ToolPart): void {
    const parts = this.#conversation.reply?.parts ?? []
    for (let at = this.#attempt.calls?.get(toolUseId) ?? parts.length; at < parts.length; at++) {
      const part = parts[at]
      if (part?.type === 'tool' && part.toolUseId === toolUseId && !part.result) {
        this.#conversation.make({ at, part: change(part) })
        return
      }
    }
  }

  /** A guardrail redacts the last message of a request by replacing it. */
  #checkRedaction(): void {
    const { asked } = this.#attempt
    const last = this.#agent.messages.at(-1)
    if (asked && last !== asked && last?.trackingId === asked.trackingId) this.#redact(last)
    this.#attempt.asked = undefined
  }
}
