import type { Agent } from '../../agent/agent.js'
import { copyJson } from '../../content/json.js'
import type { Message } from '../../content/message.js'
import type { Usage } from '../../content/usage.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import type { AgentResult } from '../../contract/result.js'
import { watchProgress } from '../../models/progress.js'
import { rust } from '../../runtime/wasm.js'
import { outputToolOf } from '../../tools/output-tool.js'
import type { Conversation } from '../conversation.js'
import { halfMessage, partsOfEntry } from '../parts.js'
import type { Entry } from '../transcript/changes.js'
import type { Approval, ChatStatus } from '../types.js'
import { Children } from './children.js'
import type { HistoryReader } from './history-reader.js'
import { ReplyWriter } from './reply-writer.js'

export const STREAMING = { type: 'streaming' } as const

/** What is known of the attempt that writes the reply. */
interface Attempt {
  /** The last message of its request, which a guardrail may replace. */
  asked?: Message | undefined
  model?: string | undefined
  usage?: Usage | undefined
  isCutShort?: boolean
}

/** Turns the events of one invocation into updates of the conversation. */
export class RunRecorder {
  result: AgentResult | undefined
  /** Its last step was to add to the history, so it had nothing left to ask the model. */
  hasEnded = false
  isClosed = false
  readonly writer: ReplyWriter
  readonly children: Children
  readonly #agent: Agent
  readonly #conversation: Conversation
  readonly #reader: HistoryReader
  readonly #redact: (message: Message) => void
  /** The agents that wait for a model to be ready, or to repeat a call: this one, and those that work for it. */
  readonly #waits = new Map<object, ChatStatus>()
  /** What ends the watch on each one's model call. */
  readonly #watches = new Map<object, () => void>()
  readonly #onProgress: () => void
  #attempt: Attempt = {}
  #spent: Usage | undefined

  constructor(
    agent: Agent,
    conversation: Conversation,
    reader: HistoryReader,
    redact: (message: Message) => void,
    onProgress: () => void,
  ) {
    this.#onProgress = onProgress
    this.#agent = agent
    this.#conversation = conversation
    this.#reader = reader
    this.#redact = redact
    this.writer = new ReplyWriter(agent, conversation)
    this.children = new Children(agent, conversation, this.writer)
    reader.witness = (message, isCancel) => this.#witness(message, isCancel)
  }

  get status(): ChatStatus {
    return [...this.#waits.values()].at(-1) ?? STREAMING
  }

  show(event: AgentStreamEvent): void {
    const [attempt, spent] = [this.#attempt, this.#spent]
    this.#spent = undefined
    this.noteWait(event)
    this.children.show(event)
    this.writer.show(event)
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
        break
      case 'afterModelCallEvent':
        attempt.usage = spent
        attempt.asked = undefined
        break
      case 'modelRetryEvent':
        if (event.discard) this.#endReply()
        break
      case 'toolResultEvent': {
        const { progress, reply } = this.writer
        const { status, toolUseId } = event.result
        if (progress) this.#conversation.make({ set: { id: reply.id, progress } })
        if (status === 'success') this.#keepOutput(outputToolOf(this.#agent)?.parsed.get(toolUseId))
        break
      }
      case 'agentResultEvent':
        this.#keepOutput(event.result.structuredOutput)
        break
      case 'messageAddedEvent':
        // Calls are read with their results, which come next.
        if (!event.message.content.some((block) => block.type === 'toolUseBlock')) this.read()
        break
    }
  }

  noteWait(event: AgentStreamEvent): void {
    if (event.type === 'beforeModelCallEvent' || event.type === 'afterInvocationEvent') {
      this.#waits.delete(event.agent)
      this.#watches.get(event.agent)?.()
      this.#watches.delete(event.agent)
    }
    if (event.type === 'beforeModelCallEvent') this.#watch(event.agent)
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
    this.writer.open({ id, createdAt, parts: partsOfEntry(held.entry, approvals) })
  }

  #watch(agent: { cancelSignal: AbortSignal }): void {
    const unwatch = watchProgress(agent.cancelSignal, (progress) => {
      if (progress) this.#waits.set(agent, { ...STREAMING, progress })
      else this.#waits.delete(agent)
      this.#onProgress()
    })
    this.#watches.set(agent, unwatch)
  }

  #keepOutput(value: unknown): void {
    const { id, output } = this.#conversation.transcript.leaf.entry
    if (value === undefined || value === output?.value) return
    let json = output?.json ?? this.writer.current?.output
    try {
      json = copyJson(value)
    } catch {
      // A transform has made what JSON cannot hold, so the model's own words are what is stored.
    }
    this.#conversation.make({ set: { id, output: { json, value } } })
  }

  #witness(message: Message, isCancel: boolean): Partial<Entry> {
    const attempt = this.#attempt
    if (this.writer.message === message)
      return { ...this.#replyFields(), ...(attempt.isCutShort && { status: 'stopped' }) }
    return isCancel ? this.#replyFields('shown') : { id: message.trackingId, createdAt: Date.now() }
  }

  /** `half` is the field that gets what has been shown of the reply. */
  #replyFields(half?: 'message' | 'shown'): Partial<Entry> {
    const { reply, transcript } = this.#conversation
    if (reply && transcript.nodes.has(reply.id)) this.#endReply()
    const { id, createdAt = Date.now(), parts } = this.writer.reply
    const { model, usage } = this.#attempt
    if (!half) return { id, createdAt, model }
    return { id, createdAt, model, [half]: Object.assign(halfMessage(parts), usage && { metadata: { usage } }) }
  }

  #endReply(): void {
    this.children.end()
    this.writer.end()
    this.#attempt = {}
  }

  /** A guardrail redacts the last message of a request by replacing it. */
  #checkRedaction(): void {
    const { asked } = this.#attempt
    const last = this.#agent.messages.at(-1)
    if (asked && last !== asked && last?.trackingId === asked.trackingId) this.#redact(last)
    this.#attempt.asked = undefined
  }
}
