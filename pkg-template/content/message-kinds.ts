// What part a message plays in a history.

import { marksOf } from './marks.js'
import type { Message } from './message.js'

export function hasResults(message: Message | undefined): boolean {
  return !!message?.content.some(({ type }) => type === 'toolResultBlock')
}

/** Whether a person wrote it. Results and a guard's guidance have the user's role too. */
export function isPrompt(message: Message): boolean {
  return message.role === 'user' && !marksOf(message).kind && !hasResults(message)
}

export function isPinned(message: Message | undefined): boolean {
  return message?.metadata?.custom?.pinned === true
}
