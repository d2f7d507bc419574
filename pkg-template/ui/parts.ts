// Turns the agent's content into the parts that a page draws.
import type { ContentBlock } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { ChatPart, ToolPart } from './types.js'

/** How an intervention words the result of a call that it refused. */
const REFUSAL = /^(DENIED|CONFIRMATION_FAILED): /

/** The parts of a message. Those that are in `known` already keep their identity, and tool calls their progress. */
export function partsOf(content: readonly ContentBlock[], known: readonly ChatPart[] = []): ChatPart[] {
  const calls = new Map(known.flatMap((part) => (part.type === 'tool' ? [[part.toolUseId, part]] : [])))
  return content.flatMap(partOf).map((part, index) => {
    if (part.type !== 'tool') return reuse(known[index], part)
    const call = calls.get(part.toolUseId)
    return call ? reuse(call, { ...part, status: call.status, result: call.result }) : part
  })
}

function partOf(block: ContentBlock): ChatPart[] {
  switch (block.type) {
    case 'textBlock':
      return [{ type: 'text', text: block.text }]
    case 'reasoningBlock':
      return block.text ? [{ type: 'reasoning', text: block.text }] : []
    case 'toolUseBlock':
      return [{ ...pendingCall(block), input: block.input }]
    case 'toolResultBlock':
    case 'cachePointBlock':
      return []
    default:
      return [{ type: 'block', block }]
  }
}

export function pendingCall({ toolUseId, name }: { toolUseId: string; name: string }): ToolPart {
  return { type: 'tool', toolUseId, name, input: undefined, status: 'pending', result: undefined }
}

export function withResult(call: ToolPart, result: ToolResultBlock): ToolPart {
  const [first] = result.content
  const isRefusal = result.status === 'error' && first?.type === 'textBlock' && REFUSAL.test(first.text)
  return reuse(call, { ...call, status: isRefusal ? 'denied' : result.status, result })
}

/** The parts of a message that is over, in which no call is going to get a result. */
export function closeCalls(parts: readonly ChatPart[]): ChatPart[] {
  return parts.map((part) => (part.type === 'tool' && !part.result ? { ...part, status: 'abandoned' } : part))
}

/** `known` if it has the same fields as `fresh`, so that a page can skip what has not changed. */
export function reuse<T extends object>(known: T | undefined, fresh: T): T {
  if (!known || Object.keys(known).length !== Object.keys(fresh).length) return fresh
  return Object.entries(fresh).every(([key, value]) => known[key as keyof T] === value) ? known : fresh
}
