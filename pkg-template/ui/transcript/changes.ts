// What a transcript is made of. docs/stored-formats.md describes how it is stored.
import type { JSONValue } from '../../content/json.js'
import type { Message } from '../../content/message.js'
import type { Usage } from '../../content/usage.js'
import type { ChatNode } from '../graph-types.js'
import type { ChatMessage } from '../types.js'

/** The id of the entry that all others descend from. It has no message. */
export const ROOT = ''

/** One message as a person saw it, with the agent's own messages that it stands for. */
export interface Entry {
  id: string
  /** The entry that it follows. Entries with one parent are versions of each other. */
  parent: string
  message: Message
  status: ChatMessage['status']
  /** Whether the agent's history has held it. */
  isTaken?: boolean
  /** What the agent added for its model ahead of it, such as a guard's guidance. */
  before?: Message[]
  /** The message that has the results of its calls. */
  results?: Message
  /** The results that are known while there is no such message. A change adds to them. */
  finished?: Message
  /** Drawn in place of `message`: the half reply that a cancel's closing message stands for. */
  shown?: Message
  createdAt?: number
  model?: string | undefined
  /** What each of its calls last reported, by the call's place among its parts. */
  progress?: Record<number, JSONValue> | undefined
  /** The structured output that it gave. `value` is the schema's own, which stays in the tab that has parsed it. */
  output?: { json: unknown; value?: unknown }
  window?: Window
  /** The keys of `modelState` that differ from the parent's. A deleted one has an empty list. A change adds to them. */
  modelState?: Record<string, [JSONValue?]>
  /** The checkpoint of a paused or cut run, while its branch is left. */
  run?: JSONValue
  /** Of a graph's task: the `startTime` of its run. */
  runAt?: number
  /** Of a step of a graph's task: the node that it is a visit of. What the node said is in the visit's own steps. */
  node?: Pick<ChatNode, 'id' | 'status'>
}

/** The agent's history as of an entry, where that is not simply the parent's with the entry added. */
export interface Window {
  /** Each is the `trackingId` of a message in the transcript, or a message that is not there, such as a summary. */
  head: (string | Message)[]
  /** The rest is every message from the one with this `trackingId` on. */
  from?: string | undefined
}

/**
 * The only way in which a transcript changes. The same records are stored and sent to other tabs. Applying the latest
 * of them again, in order, ends in the same transcript, so a reader may overlap what it already has. That throws
 * if one of them names an entry that a later one has dropped.
 */
export type Change =
  /** The new entry ends the branch that is shown. */
  | { add: Entry }
  | { set: Pick<Entry, 'id'> & Partial<Entry> }
  | { drop: string }
  /** A child agent's message, new or in place of the one with its id. Its `parent` is the key of the call. */
  | { step: Entry }
  /** The branch that is shown ends at this entry. */
  | { leaf: string }
  /** All that one model has used. */
  | { model: string; spent: Usage }
  | { queue: Message }
  | { unqueue: string }
  /** Whether the transcript may be ahead of the stored session: a run is going on, or was cut off. */
  | { open: boolean }

/** Names a call by its message and its place among that one's parts, since a model may give two calls one id. */
export function callKey({ id }: { id: string }, at: number): string {
  return `${id}/${at}`
}

/** What the history held for an entry, in order. */
export function messagesOf({ isTaken, before = [], message, results }: Entry): Message[] {
  return isTaken ? [...before, message, ...(results ? [results] : [])] : []
}
