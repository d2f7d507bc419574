// The store's messages as the AI SDK's. There, all the replies to a prompt are the steps of one message.
import type { FileUIPart, ReasoningUIPart, TextUIPart, ToolUIPart, UIMessage } from 'ai'
import { encodeBase64 } from '../base/base64.js'
import type { Approval, BlockPart, ChatMessage, ChatPart, ChatState, ToolPart } from '../ui/types.js'

export type KitPart = TextUIPart | ReasoningUIPart | FileUIPart | ToolUIPart

/** A prompt and its replies. Only a conversation's first turn can lack the prompt. */
export interface Turn {
  prompt: ChatMessage | undefined
  replies: ChatMessage[]
}

const MEDIA_TYPES: Record<string, string> = { pdf: 'application/pdf', csv: 'text/csv', json: 'application/json' }

export function turnsOf({ messages, reply }: ChatState): Turn[] {
  const turns: Turn[] = []
  for (const message of reply ? [...messages, reply] : messages) {
    if (message.role === 'user') turns.push({ prompt: message, replies: [] })
    else if (turns.length === 0) turns.push({ prompt: undefined, replies: [message] })
    else turns.at(-1)?.replies.push(message)
  }
  return turns
}

/** The same after a reload, so that a stream which is resumed replaces the message that was loaded. */
export function answerIdOf({ prompt }: Turn): string {
  return `${prompt?.id ?? 'start'}:answer`
}

export function toKitMessages(state: ChatState): UIMessage[] {
  return turnsOf(state).flatMap((turn, at, turns) => {
    const { prompt, replies } = turn
    const messages: UIMessage[] = []
    if (prompt) messages.push({ id: prompt.id, role: 'user', parts: kitPartsOf(prompt) })
    const steps = replies.map((reply) => kitPartsOf(reply, state.approvals)).filter((parts) => parts.length > 0)
    const parts = steps.flatMap((step) => [{ type: 'step-start' } as const, ...step])
    const metadata = metadataOf(turn, at === turns.length - 1 ? outputOf(state) : undefined)
    if (parts.length > 0 || 'output' in metadata) {
      messages.push({ id: answerIdOf(turn), role: 'assistant', parts, metadata })
    }
    return messages
  })
}

/** The kit has no mark of its own for half an answer. A reply that is only structured output is not among `replies`. */
export function metadataOf({ replies }: Turn, output: unknown): object {
  return output === undefined ? { status: replies.at(-1)?.status } : { status: 'complete', output }
}

/** Not while it arrives: the kit merges metadata, so a retry could not take it back. */
export function outputOf({ status, output }: ChatState): unknown {
  return status.type === 'idle' ? output : undefined
}

export function kitPartsOf({ parts, status }: ChatMessage, approvals: readonly Approval[] = []): KitPart[] {
  const asked = status === 'pending' ? approvals : []
  return parts.flatMap((part, at) => {
    if (part.type === 'tool') return toolPart(part, asked) ?? []
    if (part.type === 'block') return blockPart(part) ?? []
    const state = status === 'pending' && at === parts.length - 1 ? 'streaming' : 'done'
    return { type: part.type, text: part.text, state }
  })
}

/** The kit asks about calls only, so a question about all of a reply's is put once for each. */
export function approvalIdOf({ id, toolUseId }: Approval, toolCallId: string): string | undefined {
  if (toolUseId === undefined) return `${id}:${toolCallId}`
  return toolUseId === toolCallId ? id : undefined
}

function toolPart(part: ToolPart, approvals: readonly Approval[]): KitPart | undefined {
  const { toolUseId: toolCallId, input, result, progress, status } = part
  // `providerExecuted` keeps the app's `onToolCall` from running it too.
  const call = { type: `tool-${part.name}`, toolCallId, input, providerExecuted: true } as const
  if (status === 'denied') return { ...call, state: 'output-denied', approval: { id: toolCallId, approved: false } }
  if (status === 'abandoned')
    return { ...call, state: 'output-error', errorText: 'The run ended before this call did.' }
  if (result?.status === 'error') {
    const errorText = result.content.flatMap((block) => (block.type === 'textBlock' ? block.text : [])).join('\n')
    return { ...call, state: 'output-error', errorText }
  }
  if (result) {
    const output = part.output === undefined ? result.toJSON().toolResult.content : part.output
    return { ...call, state: 'output-available', output }
  }
  for (const approval of approvals) {
    const id = approvalIdOf(approval, toolCallId)
    if (!id) continue
    const requestReason = questionOf(approval, part)
    return { ...call, state: 'approval-requested', approval: { id, ...(requestReason && { requestReason }) } }
  }
  // The kit sends its answers only when no other call is open, so one that waits its turn is left out until then.
  if (approvals.length > 0) return undefined
  if (input === undefined) return { ...call, state: 'input-streaming', input: part.partialInput }
  if (progress !== undefined) return { ...call, state: 'output-available', output: progress, preliminary: true }
  return { ...call, state: 'input-available' }
}

/** It names the call that would run if the card shows another, as for a child agent's or one that a hook has changed. */
function questionOf({ reason, toolName, input }: Approval, card: ToolPart): string {
  const words = typeof reason === 'string' ? reason : JSON.stringify(reason)
  const json = JSON.stringify(input)
  const isOther = toolName && (toolName !== card.name || json !== JSON.stringify(card.input))
  return [words, isOther && `The call is ${toolName}(${json}).`].filter(Boolean).join('\n')
}

function blockPart({ block, url }: BlockPart): KitPart | undefined {
  if (block.type === 'citationsBlock') {
    return { type: 'text', text: block.content.map(({ text }) => text).join(''), state: 'done' }
  }
  if (block.type === 'imageBlock' && url) {
    return { type: 'file', mediaType: `image/${block.format.replace('jpg', 'jpeg')}`, url }
  }
  if (block.type !== 'documentBlock') return undefined
  const { source, name: filename, format } = block
  // Never HTML or XML, which would run script if it were opened.
  const mediaType = MEDIA_TYPES[format] ?? (/^(doc|xls)/.test(format) ? 'application/octet-stream' : 'text/plain')
  const address =
    'bytes' in source ? `data:${mediaType};base64,${encodeBase64(source.bytes)}` : 'url' in source && source.url
  return address && /^(https?|data):/i.test(address) ? { type: 'file', mediaType, filename, url: address } : undefined
}

export function textOf(parts: readonly (ChatPart | UIMessage['parts'][number])[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text.trim() : '')).join('')
}
