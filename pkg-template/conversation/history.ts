// What the built-in managers do to a history. All of it is in place, because users hold on to `agent.messages`.

import type { Message } from '../content/message.js'
import { isPinned } from '../content/message-kinds.js'
import type * as wasm from '../wasm/belay.js'

/** The history as Rust reads it to choose a cut: JSON text, with none of the content. */
export function outline(messages: Message[]): string {
  return JSON.stringify(messages.map(outlineMessage))
}

function outlineMessage(message: Message): Record<wasm.OutlineKey, unknown> {
  const { role, content } = message
  const ids = (type: 'toolUseBlock' | 'toolResultBlock') =>
    content.flatMap((block) => (block.type === type ? [block.toolUseId] : []))
  return {
    role,
    pinned: isPinned(message),
    calls: ids('toolUseBlock'),
    results: ids('toolResultBlock'),
  }
}

/** Gives a function that pins a history's opening. It does so once, since after a cut other messages come first. */
export function pinner(count: number): (messages: Message[]) => void {
  const pinned = new WeakSet<Message[]>()
  return (messages) => {
    if (pinned.has(messages)) return
    pinned.add(messages)
    for (const message of messages.slice(0, count)) {
      message.metadata = { ...message.metadata, custom: { ...message.metadata?.custom, pinned: true } }
    }
  }
}

export function removeAll(messages: Message[], indices: number[]): void {
  const removed = new Set(indices)
  let kept = 0
  for (const [index, message] of messages.entries()) if (!removed.has(index)) messages[kept++] = message
  messages.length = kept
}

/** The messages of `before` that were taken out of it to leave `after`. */
export function removedFrom(before: Message[], after: Message[]): Message[] {
  const removed: Message[] = []
  for (const [index, message] of before.entries()) if (message !== after[index - removed.length]) removed.push(message)
  return removed
}
