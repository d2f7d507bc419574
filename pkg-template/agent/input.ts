import { type ContentBlock, Message, type MessageData, TextBlock } from '../content/index.js'
import { describe, isObject } from '../options.js'
import type { InvokeArgs } from './types.js'

/** The messages that an invocation's input adds to the history. */
export function toMessages(args: InvokeArgs): Message[] {
  if (typeof args === 'string') return [new Message({ role: 'user', content: [new TextBlock(args)] })]
  if (!Array.isArray(args)) {
    throw new TypeError(`The input must be a string, or an array of blocks or of messages, but got ${describe(args)}`)
  }
  const items: unknown[] = [...args]
  if (items.every(isMessage)) return items.map((item) => (item instanceof Message ? item : Message.fromJSON(item)))
  if (items.some(isMessage)) throw new TypeError('The input must be all messages or all blocks, but it mixes them')
  return [new Message({ role: 'user', content: items as ContentBlock[] })]
}

function isMessage(item: unknown): item is MessageData {
  return isObject(item) && 'role' in item
}
