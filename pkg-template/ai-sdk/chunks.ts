import type { ToolUIPart, UIMessage, UIMessageChunk } from 'ai'
import type { Approval, ChatMessage } from '../ui/types.js'
import { isCall, stepsOf } from './from-kit.js'
import { type KitPart, kitPartsOf } from './to-kit.js'

/** Writes the chunks that bring the kit's message up to the store's replies. The kit can take back only its last step. */
export class ChunkWriter {
  readonly #write: (chunk: UIMessageChunk) => void
  #stepCount = 0
  /** The last step, as the kit has it, and the id of the reply that it shows. */
  #shown: KitPart[] = []
  #replyId: string | undefined
  /** The calls of that step that a person has answered. */
  readonly #answered = new Set<string>()

  /** `continued` is the kit's message, if this stream adds to one. */
  constructor(write: (chunk: UIMessageChunk) => void, continued?: UIMessage) {
    this.#write = write
    const steps = continued ? stepsOf(continued) : []
    this.#stepCount = steps.length
    this.#shown = (steps.at(-1) ?? []) as KitPart[]
    for (const part of this.#shown) if (isCall(part) && part.approval) this.#answered.add(part.toolCallId)
  }

  update(replies: readonly ChatMessage[], approvals?: readonly Approval[]): void {
    const steps = replies.filter(({ parts }) => parts.length > 0)
    if (steps.length < this.#stepCount) this.#reset()
    for (const [at, reply] of steps.entries()) {
      if (at < this.#stepCount - 1) continue
      if (at === this.#stepCount) {
        this.endStep()
        this.#write({ type: 'start-step' })
        this.#stepCount++
        this.#forgetStep()
      }
      const parts = kitPartsOf(reply, approvals)
      const isSameReply = (this.#replyId ?? reply.id) === reply.id
      if (!isSameReply || !this.#shown.every((shown, n) => leadsTo(shown, parts[n]))) this.#reset()
      for (const [n, part] of parts.entries()) this.#writePart(`${at}.${n}`, this.#shown[n], part)
      this.#shown = parts
      this.#replyId = reply.id
    }
  }

  endStep(): void {
    if (this.#stepCount > 0) this.#write({ type: 'finish-step' })
  }

  #reset(): void {
    if (this.#shown.length > 0) this.#write({ type: 'reset-step' })
    this.#forgetStep()
  }

  #forgetStep(): void {
    this.#shown = []
    this.#replyId = undefined
    this.#answered.clear()
  }

  #writePart(id: string, shown: KitPart | undefined, part: KitPart): void {
    if (isCall(part)) this.#writeCall(shown as ToolUIPart | undefined, part)
    else if (part.type === 'file') {
      if (!shown) this.#write({ type: 'file', url: part.url, mediaType: part.mediaType })
    } else {
      const before = shown as typeof part | undefined
      const delta = part.text.slice(before?.text.length)
      if (!before) this.#write({ type: `${part.type}-start`, id })
      if (delta) this.#write({ type: `${part.type}-delta`, id, delta })
      if (part.state === 'done' && before?.state !== 'done') this.#write({ type: `${part.type}-end`, id })
    }
  }

  #writeCall(shown: ToolUIPart | undefined, part: ToolUIPart): void {
    const { toolCallId, input } = part
    const call = { toolCallId, toolName: part.type.slice('tool-'.length), providerExecuted: true }
    if (
      shown?.state === part.state &&
      (['input', 'output', 'preliminary'] as const).every((key) => Reflect.get(shown, key) === Reflect.get(part, key))
    )
      return
    if (part.state === 'input-streaming') {
      const [before, text] = [openJson(shown?.input), openJson(input)]
      // A number, or the order of keys, can change as more arrives.
      const goesOn = shown && text.startsWith(before)
      if (!goesOn) this.#write({ type: 'tool-input-start', ...call })
      const inputTextDelta = text.slice(goesOn ? before.length : 0)
      if (inputTextDelta) this.#write({ type: 'tool-input-delta', toolCallId, inputTextDelta })
      return
    }
    if (!shown || shown.input !== input || part.state === 'input-available') {
      this.#write({ type: 'tool-input-available', ...call, input })
    }
    if (part.state === 'approval-requested') {
      const { id: approvalId, requestReason: reason } = part.approval
      this.#write({ type: 'tool-approval-request', toolCallId, approvalId, ...(reason && { reason }) })
    } else if (part.state === 'output-available') {
      const { output, preliminary } = part
      this.#write({ type: 'tool-output-available', toolCallId, output, ...(preliminary && { preliminary }) })
    } else if (part.state === 'output-error') {
      this.#write({ type: 'tool-output-error', toolCallId, errorText: part.errorText })
    } else if (part.state === 'output-denied') {
      // A guard refuses without asking, but the kit's types promise an approval on each denied call.
      if (!this.#answered.has(toolCallId)) {
        const approvalId = part.approval.id
        this.#write({ type: 'tool-approval-request', toolCallId, approvalId, isAutomatic: true })
        this.#write({ type: 'tool-approval-response', approvalId, approved: false })
      }
      this.#write({ type: 'tool-output-denied', toolCallId })
    }
  }
}

/** Whether chunks can turn the one part into the other. */
function leadsTo(shown: KitPart, part: KitPart | undefined): boolean {
  if (shown.type !== part?.type) return false
  if (isCall(shown)) return shown.toolCallId === (part as ToolUIPart).toolCallId
  if (shown.type === 'file') return true
  const { text } = part as typeof shown
  return text.slice(0, shown.state === 'done' ? undefined : shown.text.length) === shown.text
}

/** The JSON of input that is still arriving, without the ends of what is open, so that more of it only adds text. */
function openJson(value: unknown): string {
  const json = JSON.stringify(value) ?? ''
  let end = json.length
  while (end > 0 && '"}]'.includes(json[end - 1] as string)) end--
  return json.slice(0, end)
}
