// A history as a change to an earlier one, at a cost in bytes that depends only on what is new.
import type { Message } from '../content/message.js'

/** One stretch of the new history: the earlier one's messages from `start` up to `end`, or a new message. */
export type HistoryPart<M> = { keep: [start: number, end: number] } | { add: M }

/** Enough to tell, without reading its text, that a message is the one that was stored and has the same blocks. */
export interface Seen {
  message: Message
  blocks: unknown[]
  metadata: unknown
}

/** `parts` is absent when nothing has changed. `seen` is what to compare the next history with. */
export function diffHistory(before: Seen[], history: Message[]): { parts?: HistoryPart<Message>[]; seen: Seen[] } {
  const parts: HistoryPart<Message>[] = []
  let positions: Map<Message, number> | undefined
  let next = 0
  function find(message: Message): number {
    if (next === before.length || before[next]?.message === message) return next
    positions ??= new Map(before.map((seen, index) => [seen.message, index]))
    return positions.get(message) ?? -1
  }

  const seen = history.map((message) => {
    const index = find(message)
    const stored = before[index]
    if (!stored || !isIntact(stored)) {
      parts.push({ add: message })
      return see(message)
    }
    const last = parts.at(-1)
    if (last && 'keep' in last && index === next) last.keep[1]++
    else parts.push({ keep: [index, index + 1] })
    next = index + 1
    return stored
  })
  const isSame = seen.length === before.length && seen.every((each, index) => each === before[index])
  return isSame ? { seen } : { parts, seen }
}

export function see(message: Message): Seen {
  return { message, blocks: [...message.content], metadata: message.metadata }
}

function isIntact({ message: { content, metadata }, blocks, metadata: seenMetadata }: Seen): boolean {
  return metadata === seenMetadata && content.length === blocks.length && content.every((each, i) => each === blocks[i])
}

/** May reuse `history`, so that a long journal of additions takes linear time to replay. */
export function patchHistory<M>(history: M[], parts: HistoryPart<M>[]): M[] {
  const stretches = parts.map((part) => {
    if ('add' in part) return [part.add]
    const [start, end] = part.keep
    if (!(start >= 0 && start < end && end <= history.length)) {
      throw new RangeError(`it keeps messages ${start} to ${end} of a history of ${history.length}`)
    }
    return start === 0 && end === history.length ? history : history.slice(start, end)
  })
  if (stretches.lastIndexOf(history) !== 0) return stretches.flat() as M[]
  for (const stretch of stretches.slice(1)) for (const message of stretch) history.push(message)
  return history
}
