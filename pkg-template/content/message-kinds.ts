// What part a message plays in a history.

import { marksOf } from './marks.js'
import type { Message } from './message.js'

export function hasResults(message: Message | undefined): boolean {
  return !!message?.content.some(({ type }) => type === 'toolResultBlock')
}

/** A prompt, or what the agent added in the user's role, such as a guard's guidance. Results are neither. */
export function isInput(message: Message): boolean {
  return message.role === 'user' && !hasResults(message)
}

/** Whether a person wrote it. */
export function isPrompt(message: Message): boolean {
  return isInput(message) && !marksOf(message).kind
}

export function isPinned(message: Message | undefined): boolean {
  return message?.metadata?.custom?.pinned === true
}
