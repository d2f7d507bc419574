import type { Message } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { ModelStreamEvent } from '../models/stream-events.js'
import { partsOf, pendingCall, withResult } from './parts.js'
import type { ChatMessage, ChatPart, ToolPart } from './types.js'

/** A reply in progress. A delta costs the same however long the reply is: the parts are copied only for a snapshot. */
export class Reply {
  readonly id: string
  #parts: ChatPart[] = []
  /** Whether the next delta belongs to the last part. */
  #isBlockOpen = false
  #snapshot: ChatMessage | undefined

  constructor(id: string) {
    this.id = id
  }

  get snapshot(): ChatMessage {
    this.#snapshot ??= { id: this.id, role: 'assistant', parts: [...this.#parts], status: 'pending' }
    return this.#snapshot
  }

  stream(event: ModelStreamEvent): void {
    if (event.type === 'modelContentBlockDeltaEvent') {
      const { delta } = event
      if (delta.type === 'textDelta') this.#write('text', delta.text)
      else if (delta.type === 'reasoningContentDelta') this.#write('reasoning', delta.text)
    } else if (event.type === 'modelContentBlockStartEvent' && event.start) {
      this.#set(this.#parts.length, pendingCall(event.start))
    } else if (event.type === 'modelContentBlockStopEvent') {
      this.#isBlockOpen = false
    }
  }

  /** The whole message overrules what was streamed: a guardrail or a hook may have changed it. */
  complete(message: Message): void {
    this.#parts = partsOf(message.content, this.#parts)
    this.#snapshot = undefined
  }

  markCall(toolUseId: string | undefined, status: ToolPart['status']): void {
    this.#changeCall(toolUseId, (call) => (call.status === status ? call : { ...call, status }))
  }

  finishCall(result: ToolResultBlock): void {
    this.#changeCall(result.toolUseId, (call) => (call.result ? call : withResult(call, result)))
  }

  #write(type: 'text' | 'reasoning', text: string | undefined): void {
    if (!text) return
    const last = this.#parts.at(-1)
    if (this.#isBlockOpen && last?.type === type) this.#set(this.#parts.length - 1, { type, text: last.text + text })
    else this.#set(this.#parts.length, { type, text })
    this.#isBlockOpen = true
  }

  #changeCall(toolUseId: string | undefined, change: (call: ToolPart) => ToolPart): void {
    for (const [index, part] of this.#parts.entries()) {
      if (part.type === 'tool' && part.toolUseId === toolUseId) this.#set(index, change(part))
    }
  }

  #set(index: number, part: ChatPart): void {
    if (this.#parts[index] === part) return
    this.#parts[index] = part
    this.#snapshot = undefined
  }
}
