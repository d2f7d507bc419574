// What the agent held at a point of the transcript, and so what going back there gives it.
import type { JSONValue } from '../../content/json.js'
import type { Message } from '../../content/message.js'
import { type Entry, messagesOf, type Window } from './changes.js'
import type { Node, Transcript } from './transcript.js'

type State = Record<string, JSONValue>

/** The history as of an entry. It costs what that history is long, however long the transcript is. */
export function historyAt(transcript: Transcript, last: Node): Message[] {
  const newestFirst: Message[] = []
  let window: Window | undefined
  for (const { entry } of upFrom(last)) {
    window ??= entry.window
    if (window && !window.from) break
    const messages = messagesOf(entry)
    const start = messages.findIndex(({ trackingId }) => trackingId === window?.from)
    newestFirst.push(...messages.slice(Math.max(start, 0)).reverse())
    if (start >= 0) break
  }
  const head = (window?.head ?? []).flatMap((item) => (typeof item === 'string' ? find(transcript, item) : item))
  return head.concat(newestFirst.reverse())
}

/** The window that makes `history` the history as of an entry. */
export function windowOf(transcript: Transcript, last: Node, history: readonly Message[]): Window {
  let start = history.length
  for (const { entry } of upFrom(last)) {
    const messages = messagesOf(entry)
    for (; start > 0 && messages.at(-1)?.trackingId === history[start - 1]?.trackingId; start--) messages.pop()
    if (start === 0 || messages.length > 0) break
  }
  const head = history.slice(0, start).map((each) => (transcript.holderOf(each.trackingId) ? each.trackingId : each))
  return { head, from: history[start]?.trackingId }
}

export function modelStateAt(last: Node): State {
  const state = new Map<string, [JSONValue?]>()
  for (const { entry } of upFrom(last)) {
    for (const key in entry.modelState) if (!state.has(key)) state.set(key, entry.modelState[key] as [JSONValue?])
  }
  return Object.fromEntries([...state].flatMap(([key, value]) => value.map((held) => [key, held as JSONValue])))
}

/** Undefined if they are the same. */
export function diffModelState(before: State, after: State): Entry['modelState'] {
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  )
  if (changed.length === 0) return undefined
  return Object.fromEntries(changed.map((key) => [key, key in after ? [after[key] as JSONValue] : []]))
}

function find(transcript: Transcript, trackingId: string): Message[] {
  const holder = transcript.holderOf(trackingId)
  return holder ? messagesOf(holder.entry).filter((message) => message.trackingId === trackingId) : []
}

function* upFrom(last: Node): Generator<Node> {
  for (let node: Node | undefined = last; node; node = node.parent) yield node
}
