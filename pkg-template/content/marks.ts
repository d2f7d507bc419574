// What the engine notes about a message, in `metadata.custom.belay`. It is stored with the history, and no provider is sent it.

import { isObject } from '../base/options.js'
import type { JSONValue } from './json.js'
import type { Message } from './message.js'

/** The record is shared with `src/conversation/provenance.rs`, which writes a reply's origin there. */
const VERSION = 1

export interface Marks {
  /** On a message that neither a person nor a model wrote: what it is. */
  kind?: 'guidance' | 'cancel' | 'summary'
  /** On a reply, by the id of each tool call that has any. */
  calls?: Record<string, CallMarks>
  /** By the index of each block that a context manager has replaced: its methods, and where the original is. */
  offloaded?: Record<number, { by: string[]; refs: string[] }>
}

export interface CallMarks {
  /** A person or a guard kept it from running. */
  refused?: true | undefined
  /** What the person said with their answer. */
  reason?: string | undefined
  /** Its input is a person's, and no longer the model's. */
  edited?: true | undefined
  /** What kind of value the callback returned, where the result's blocks would suggest another. */
  returned?: 'string' | 'number' | 'boolean' | 'object' | 'array' | undefined
}

type Marked = Pick<Message, 'metadata'>

/** Empty if there are none, or if a later release wrote them. */
export function marksOf({ metadata }: Marked): Marks {
  const record = metadata?.custom?.belay
  return isObject(record) && record.version === VERSION ? (record as Marks) : {}
}

export function mark<T extends Marked>(message: T, marks: Marks): T {
  const belay = { version: VERSION, ...marksOf(message), ...marks } as unknown as JSONValue
  message.metadata = { ...message.metadata, custom: { ...message.metadata?.custom, belay } }
  return message
}

/** `reply` is the message that holds the call. It has its marks from before the call's `ToolResultEvent`. */
export function callMarks(reply: Marked, toolUseId: string): CallMarks {
  const { calls = {} } = marksOf(reply)
  return (Object.hasOwn(calls, toolUseId) && calls[toolUseId]) || {}
}

/** A mark that is given as undefined is taken off. */
export function markCall(reply: Marked, toolUseId: string, marks: CallMarks): void {
  const known = callMarks(reply, toolUseId)
  const text = JSON.stringify({ ...known, ...marks })
  if (text !== JSON.stringify(known)) mark(reply, { calls: { ...marksOf(reply).calls, [toolUseId]: JSON.parse(text) } })
}
