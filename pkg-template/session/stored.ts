// The stored form of a conversation, and how it is read: a snapshot, and the journal of what has happened since.

import * as is from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { Snapshot } from '../state/snapshot-format.js'
import { type Edit, type ListPart, patch } from './edits.js'
import { identifier } from './ids.js'
import type { Layout } from './layout.js'
import { opening, type Records } from './records.js'

/** The version of all that durable runs add to Strands' format. docs/stored-formats.md describes it. */
export const FORMAT_VERSION = 2

/** Strands ignores the extra field, and drops it when it saves, which retires the journal too. */
export interface StoredSnapshot extends Snapshot {
  /** A session that is not durable has this only while steering waits, and then with no journal or progress. */
  durable?: { version: number; journal?: string; progress?: unknown; steering?: unknown }
}

export interface Entry {
  version: number
  edits?: Edit[]
}

interface Format1Entry {
  messages?: ListPart[]
  set?: [path: string[], value: JSONValue][]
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

async function replay(records: Records, layout: Layout, text: string): Promise<Stored> {
  const snapshot = parseSnapshot(layout.latest, text)
  const { durable } = snapshot
  if (!durable?.journal) return { snapshot, position: { text, journal: undefined, entries: 0, size: 0 } }

  const { journal } = durable
  const listed = await records.list(layout.journal(journal))
  const keys = listed.map((_, index) => layout.entry(journal, index))
  const entries = await Promise.all(keys.map((key) => records.read(key)))
  const state = { ...snapshot.data, progress: durable.progress, steering: durable.steering } as Snapshot['data']
  let size = 0
  for (const [index, entryText] of entries.entries()) {
    opening(`"${keys[index]}"`, () => {
      if (entryText === undefined) throw new Error('it is missing from the journal')
      const entry = parseObject(entryText) as unknown as Entry
      checkVersion(entry.version)
      patch(state, entry.version === 1 ? editsOf(entry as Format1Entry) : (entry.edits ?? []))
      size += entryText.length
    })
  }
  const { progress = null, steering, ...data } = state
  return {
    snapshot: { ...snapshot, data, durable: { ...durable, progress, steering } },
    position: { text, journal, entries: entries.length, size, lastEntry: entries.at(-1) },
  }
}

function editsOf({ messages, set = [] }: Format1Entry): Edit[] {
  return [...(messages ? [{ at: ['messages'], parts: messages }] : []), ...set.map(([at, set]) => ({ at, set }))]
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

function checkMark({ durable, scope, data }: StoredSnapshot): void {
  checkVersion(durable?.version)
  if (durable?.journal === undefined && durable?.progress === undefined) return
  if (!identifier.accepts(durable.journal)) throw new TypeError('"durable.journal" is not the id of a journal')
  if (scope === 'agent' && !Array.isArray(data?.messages)) throw new TypeError('"data.messages" must be an array')
}

function checkVersion(version: unknown): void {
  if (version === 1 || version === FORMAT_VERSION) return
  const isNewer = typeof version === 'number' && version > FORMAT_VERSION
  const found = isNewer
    ? `a newer version of Belay wrote it, in format ${version}`
    : `its format is ${is.describe(version)}`
  throw new Error(`${found}, and this one reads formats up to ${FORMAT_VERSION}`)
}
