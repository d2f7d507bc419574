import type { Message } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import { CANCELLED_TEXT } from '../contract/result.js'
import type { PausedTurn } from './approvals.js'
import { closeCalls, partsOf, withResult } from './parts.js'
import { Reply } from './reply.js'
import type { Approval, ChatMessage } from './types.js'

/**
 * The conversation as a person saw it. That is more than the agent's history, which forgets old messages and never
 * holds half a reply.
 */
export class Transcript {
  /** By id, in order. */
  readonly #settled = new Map<string, ChatMessage>()
  #reply: Reply | undefined
  /** Input that is on screen and not yet in the history. */
  #input: { source: Message; shown: ChatMessage } | undefined
  /** The id under which each of the agent's messages is shown, by `trackingId`. */
  readonly #ids = new Map<string, string>()
  /** The `trackingId` of every message that has been read from the history. */
  readonly #read = new Set<string>()
  #newestRead: Message | undefined
  /** The id of the last message that was read, to whose calls the next results belong. */
  #caller = ''
  #idCount = 0
  /** The ids of what the last `restore` showed. */
  #restored: string[] = []
  #messages: readonly ChatMessage[] | undefined

  get messages(): readonly ChatMessage[] {
    this.#messages ??= [...this.#settled.values(), ...(this.#input ? [this.#input.shown] : [])]
    return this.#messages
  }

  get reply(): ChatMessage | undefined {
    const snapshot = this.#reply?.snapshot
    return snapshot?.parts.length ? snapshot : undefined
  }

  /** The reply in progress, begun if there is none. */
  get draft(): Reply {
    this.#reply ??= new Reply(this.#newId())
    return this.#reply
  }

  get untakenInput(): Message | undefined {
    return this.#input?.source
  }

  addInput(source: Message): void {
    this.#closeReply('stopped')
    if (this.#input) this.dropInput(this.#input.shown.status)
    const id = this.#idFor(source)
    this.#input = { source, shown: { id, role: 'user', parts: partsOf(source.content), status: 'pending' } }
    this.#messages = undefined
  }

  /** Leaves input that the agent is never going to take where it is, so that what follows goes after it. */
  dropInput(status: ChatMessage['status']): void {
    if (this.#input) this.#put({ ...this.#input.shown, status })
    this.#input = undefined
  }

  completeReply(message: Message): void {
    this.#ids.set(message.trackingId, this.draft.id)
    this.draft.complete(message)
  }

  discardReply(): void {
    this.#reply = undefined
  }

  /** Shows what is new at the end of the history. What a conversation manager does further back changes nothing. */
  read(history: readonly Message[]): void {
    let start = history.length
    while (start > 0 && !this.#read.has((history[start - 1] as Message).trackingId)) start--
    // A guardrail redacts the newest message by replacing it.
    const known = history[start - 1]
    if (known !== this.#newestRead && known?.trackingId === this.#newestRead?.trackingId) start--
    for (const message of history.slice(start)) {
      this.#show(message)
      this.#read.add(message.trackingId)
      this.#newestRead = message
    }
  }

  /** Shows a stored conversation in place of an earlier reading of it, and above input that has not been taken. */
  restore(history: readonly Message[]): void {
    if (this.#restored.length > 0) {
      for (const id of this.#restored) this.#settled.delete(id)
      for (const { trackingId } of history) this.#read.delete(trackingId)
      this.#messages = undefined
    }
    const earlier = new Map(this.#settled)
    this.read(history)
    this.#restored = [...this.#settled.keys()].filter((id) => !earlier.has(id))
    for (const message of earlier.values()) {
      if (message.role === 'user' && message.status !== 'complete' && this.#settled.delete(message.id))
        this.#put(message)
    }
  }

  /** Keeps what a run that ended early has left, marked as such. */
  cut(status: 'stopped' | 'failed'): void {
    this.#closeReply(status)
    this.#markInput(status)
  }

  /** For a reply that is in the history although a filter or a limit cut it short, perhaps before its first word. */
  markStopped(message: Message): void {
    if (message.role !== 'assistant') return
    const id = this.#idFor(message)
    this.#put({ id, role: 'assistant', parts: this.#settled.get(id)?.parts ?? [], status: 'stopped' })
  }

  /** The reply stays in progress until these are answered, and no input can be taken before then. */
  pause({ message, results }: PausedTurn, approvals: readonly Approval[]): void {
    if (this.#ids.get(message.trackingId) !== this.draft.id) this.completeReply(message)
    for (const result of results) this.draft.finishCall(result)
    for (const { toolUseId } of approvals) this.draft.markCall(toolUseId, 'paused')
    this.dropInput('failed')
  }

  /** Undoes `cut('failed')`, for another try. */
  reopen(): void {
    const last = this.messages.at(-1)
    if (last?.status === 'failed') this.#settled.delete(last.id)
    this.#markInput('pending')
    this.#messages = undefined
  }

  #show(message: Message): void {
    const { role, content } = message
    this.#showResults(content.filter((block) => block.type === 'toolResultBlock'))
    if (isCancellation(message)) {
      if (this.#read.has(message.trackingId)) return
      const { snapshot } = this.draft
      this.#reply = undefined
      this.#put({ ...snapshot, parts: closeCalls(snapshot.parts), status: 'stopped' })
      return
    }
    const id = this.#idFor(message)
    const parts = closeCalls(partsOf(content, this.#release(id)?.parts))
    if (parts.length === 0) return
    this.#caller = id
    this.#put({ id, role, parts, status: 'complete' })
  }

  /** What has been shown under this id. If that is the reply or the input, it is so no longer. */
  #release(id: string): ChatMessage | undefined {
    const reply = this.#reply
    const input = this.#input
    if (id === reply?.id) {
      this.#reply = undefined
      return reply.snapshot
    }
    if (id === input?.shown.id) {
      this.#input = undefined
      this.#messages = undefined
      return input.shown
    }
    return this.#settled.get(id)
  }

  #showResults(results: ToolResultBlock[]): void {
    const caller = this.#settled.get(this.#caller)
    if (!caller || results.length === 0) return
    const byId = new Map(results.map((result) => [result.toolUseId, result]))
    const parts = caller.parts.map((part) => {
      if (part.type !== 'tool') return part
      const result = byId.get(part.toolUseId)
      return result ? withResult(part, result) : part
    })
    this.#put({ ...caller, parts })
  }

  #closeReply(status: 'stopped' | 'failed'): void {
    const { reply } = this
    this.#reply = undefined
    if (reply) this.#put({ ...reply, parts: closeCalls(reply.parts), status })
  }

  #markInput(status: ChatMessage['status']): void {
    if (!this.#input) return
    this.#input.shown = { ...this.#input.shown, status }
    this.#messages = undefined
  }

  #put(message: ChatMessage): void {
    this.#settled.set(message.id, message)
    this.#messages = undefined
  }

  #idFor({ trackingId }: Message): string {
    const id = this.#ids.get(trackingId) ?? this.#newId()
    this.#ids.set(trackingId, id)
    return id
  }

  /** Counted and not random, so that a server and the page that hydrates its HTML agree. */
  #newId(): string {
    return String(++this.#idCount)
  }
}

function isCancellation({ role, content, metadata }: Message): boolean {
  const [first, second] = content
  return (
    role === 'assistant' && !metadata?.usage && !second && first?.type === 'textBlock' && first.text === CANCELLED_TEXT
  )
}
