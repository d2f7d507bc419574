// The stored form of a conversation, and how it is read: a snapshot, and the journal of what has happened since.

import * as is from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { Snapshot } from '../state/snapshot-format.js'
import { type HistoryPart, patchHistory } from './history-edits.js'
import { identifier } from './ids.js'
import { type JsonEdit, patchJson } from './json-edits.js'
import type { Layout } from './layout.js'
import { opening, type Records } from './records.js'

/** The version of all that durable runs add to Strands' format. docs/durable-runs.md describes it. */
export const FORMAT_VERSION = 1

/** Strands ignores the extra field, and drops it when it saves, which retires the journal too. */
export interface StoredSnapshot extends Snapshot {
  durable?: { version: number; journal: string; progress: JSONValue }
}

export interface Entry<M = JSONValue> {
  version: number
  messages?: HistoryPart<M>[]
  set?: JsonEdit[]
}

/** How far a conversation's records go. */
export interface Position {
  /** The snapshot as it is stored. */
  text: string
  journal: string | undefined
  entries: number
  /** The entries' length, in all. */
  size: number
  lastEntry?: string | undefined
}

export interface Stored {
  /** With the journal applied. */
  snapshot: StoredSnapshot
  position: Position
}

/** Needs no lock: it gives a state that the conversation really had, even while another tab runs it. */
export async function readLatest(records: Records, layout: Layout): Promise<Stored | undefined> {
  const text = await records.read(layout.latest)
  if (text === undefined) return undefined
  try {
    return await replay(records, layout, text)
  } catch (error) {
    // A tab that replaces the snapshot then deletes the entries that were being read.
    if ((await records.read(layout.latest)) === text) throw error
    return readLatest(records, layout)
  }
}

export function parseSnapshot(key: string, text: string): StoredSnapshot {
  return opening(`"${key}"`, () => {
    const snapshot = parseObject(text) as unknown as StoredSnapshot
    if (snapshot.durable !== undefined) checkMark(snapshot)
    return snapshot
  })
}

/** All that a journal follows besides the history. The progress covers the snapshot's `interrupts`. */
export function valuesOf({ data, durable }: StoredSnapshot): JSONValue {
  const { messages: _messages, interrupts: _interrupts, ...fields } = data
  return { ...fields, progress: durable?.progress ?? null }
}

async function replay(records: Records, layout: Layout, text: string): Promise<Stored> {
  const snapshot = parseSnapshot(layout.latest, text)
  const { durable } = snapshot
  if (!durable) return { snapshot, position: { text, journal: undefined, entries: 0, size: 0 } }

  const listed = await records.list(layout.journal(durable.journal))
  const keys = listed.map((_, index) => layout.entry(durable.journal, index))
  const entries = await Promise.all(keys.map((key) => records.read(key)))
  let messages = snapshot.data.messages as JSONValue[]
  let values = valuesOf(snapshot)
  let size = 0
  for (const [index, entryText] of entries.entries()) {
    opening(`"${keys[index]}"`, () => {
      if (entryText === undefined) throw new Error('it is missing from the journal')
      const entry = parseObject(entryText) as unknown as Entry
      checkVersion(entry.version)
      if (entry.messages) messages = patchHistory(messages, entry.messages)
      if (entry.set) values = patchJson(values, entry.set)
      size += entryText.length
    })
  }
  const { progress = null, ...fields } = values as Record<string, JSONValue>
  return {
    snapshot: { ...snapshot, data: { messages, ...fields }, durable: { ...durable, progress } },
    position: { text, journal: durable.journal, entries: entries.length, size, lastEntry: entries.at(-1) },
  }
}

function parseObject(text: string): Record<string, unknown> {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new SyntaxError(`it is not JSON (${(error as Error).message})`)
  }
  if (!is.isObject(value)) throw new TypeError(`it must hold an object, but holds ${is.describe(value, true)}`)
  return value
}

function checkMark({ durable, data }: StoredSnapshot): void {
  checkVersion(durable?.version)
  if (!identifier.accepts(durable?.journal)) throw new TypeError('"durable.journal" is not the id of a journal')
  if (!Array.isArray(data?.messages)) throw new TypeError('"data.messages" must be an array')
}

function checkVersion(version: unknown): void {
  if (version === FORMAT_VERSION) return
  const isNewer = typeof version === 'number' && version > FORMAT_VERSION
  const found = isNewer
    ? `a newer version of Belay wrote it, in format ${version}`
    : `its format is ${is.describe(version)}`
  throw new Error(`${found}, and this one reads format ${FORMAT_VERSION}`)
}
