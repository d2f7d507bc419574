// Turns the agent's content into the parts that a page draws, and back.
import { callMarks } from '../content/marks.js'
import { type ContentBlock, Message } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import { outputOf } from '../tools/output.js'
import { imageUrl } from './files/image-url.js'
import type { Entry } from './transcript/changes.js'
import { isRefusal } from './transcript/origins.js'
import type { Approval, ChatPart, ToolPart } from './types.js'

export function partsOf(content: readonly ContentBlock[]): ChatPart[] {
  return content.flatMap(partOf)
}

function partOf(block: ContentBlock): ChatPart[] {
  switch (block.type) {
    case 'textBlock':
      return [{ type: 'text', text: block.text }]
    case 'reasoningBlock':
      return block.text ? [{ type: 'reasoning', text: block.text }] : []
    case 'toolUseBlock':
      return [{ ...pendingCall(block), input: block.input ?? undefined }]
    case 'imageBlock':
      return [
        {
          type: 'block',
          block,
          // A long transcript has many images that are never drawn.
          get url() {
            return imageUrl(block)
          },
        },
      ]
    case 'toolResultBlock':
    case 'cachePointBlock':
      return []
    default:
      return [{ type: 'block', block }]
  }
}

/** Each call has its result. One that has none is not going to get it, unless the entry is still pending. */
export function partsOfEntry(entry: Entry, approvals: readonly Pick<Approval, 'toolUseId'>[] = []): ChatPart[] {
  const parts = partsOf((entry.shown ?? entry.message).content)
  if (!parts.some(({ type }) => type === 'tool')) return parts
  const results = resultsIn(entry.results ?? entry.finished)
  const byId = new Map(results.map((result) => [result.toolUseId, result]))
  const asked = new Set(approvals.map(({ toolUseId }) => toolUseId))
  let calls = 0
  return parts.map((given, at) => {
    if (given.type !== 'tool') return given
    const progress = entry.progress?.[at]
    const part = progress === undefined ? given : { ...given, progress }
    // By position first, since a model may give two calls one id.
    const inPlace = results[calls++]
    const result = inPlace?.toolUseId === part.toolUseId ? inPlace : byId.get(part.toolUseId)
    if (result) return { ...part, ...outcomeOf(entry, result) }
    if (entry.status !== 'pending') return { ...part, status: 'abandoned' }
    return asked.has(part.toolUseId) ? { ...part, status: 'paused' } : part
  })
}

/** Half a reply as a message, so that it can be stored. A call whose input had not arrived has null. */
export function halfMessage(parts: readonly ChatPart[]): Message {
  const content = parts.map((part) => {
    if (part.type === 'block') return part.block
    if (part.type === 'tool')
      return { toolUse: { toolUseId: part.toolUseId, name: part.name, input: part.input ?? null } }
    return part.type === 'text' ? { text: part.text } : { reasoning: { text: part.text } }
  })
  return new Message({ role: 'assistant', content: content as ContentBlock[] })
}

export function pendingCall({ toolUseId, name }: { toolUseId: string; name: string }): ToolPart {
  return { type: 'tool', toolUseId, name, input: undefined, status: 'pending', result: undefined }
}

/** The fields that a result gives the part of a call of this entry. */
export function outcomeOf(entry: Pick<Entry, 'message' | 'createdAt'>, result: ToolResultBlock): Partial<ToolPart> {
  const output = outputOf(result, callMarks(entry.message, result.toolUseId))
  return { status: isRefusal(entry, result) ? 'denied' : result.status, result, output }
}

/** Whether an approval is about a call of a child agent. Its id has those of all the calls that lead there. */
export function asksChild({ id }: Approval, toolUseId: string): boolean {
  return id.includes(`:${toolUseId}:`)
}

export function resultsIn(message: Message | undefined): ToolResultBlock[] {
  return message?.content.filter((block) => block.type === 'toolResultBlock') ?? []
}

/** `known` if it has the same fields as `fresh`, so that a page can skip what has not changed. */
export function reuse<T extends object>(known: T | undefined, fresh: T): T {
  if (!known || Object.keys(known).length !== Object.keys(fresh).length) return fresh
  return Object.entries(fresh).every(([key, value]) => known[key as keyof T] === value) ? known : fresh
}

/** The same for a list, and for each of its items. */
export function reuseAll<T extends object>(known: readonly T[] | undefined, fresh: readonly T[]): readonly T[] {
  const items = fresh.map((item, index) => (item === known?.[index] ? item : reuse(known?.[index], item)))
  return known?.length === items.length && items.every((item, index) => item === known[index]) ? known : items
}
