// Choosing and replacing whole messages.

import { TextBlock } from '../content/blocks.js'
import { mark } from '../content/marks.js'
import { Message } from '../content/message.js'
import { hasResults, isPinned } from '../content/message-kinds.js'
import { removeAll } from '../conversation/history.js'

export function hasTools({ content }: Message): boolean {
  return content.some(({ type }) => type === 'toolUseBlock' || type === 'toolResultBlock')
}

/** The indices of a message and of the one that has its calls or its results. */
export function pairAt(messages: Message[], index: number): number[] {
  if (index > 0 && hasResults(messages[index])) return [index - 1, index]
  return hasResults(messages[index + 1]) ? [index, index + 1] : [index]
}

/** Those of `chosen` that can go, in order, with their pairs. The first, the last and the pinned always stay. */
export function removable(messages: Message[], chosen: number[]): number[] {
  const canGo = (at: number) => at > 0 && at < messages.length - 1 && !isPinned(messages[at])
  const pairs = chosen.map((index) => pairAt(messages, index)).filter((pair) => pair.every(canGo))
  return [...new Set(pairs.flat())].sort((first, second) => first - second)
}

/** Puts `note` where the first of them was. It is a message of its own, so that no page draws it as the person's. */
export function replaceAll(messages: Message[], indices: number[], note: Message): void {
  removeAll(messages, indices)
  messages.splice(indices[0] as number, 0, note)
}

export function noteOf(text: string): Message {
  return mark(new Message({ role: 'user', content: [new TextBlock(text)] }), { kind: 'summary' })
}
