// A store's entries in a storage, one under each key, with an index of them that keeps up with other tabs.
//
// Beside them, under `.belay/`:
//   changes        the keys that were last changed, so that a search need not read every entry
//   deleted/<id>   when an entry was deleted, so that an extraction from earlier messages does not bring it back
//   backlog/       see ../backlog.ts

import { randomUuid } from '../../base/uuid.js'
import { fingerprint, KeywordIndex } from '../../search/keyword-index.js'
import { withLock } from '../../session/lock.js'
import { readAll } from '../../storage/bulk.js'
import { addressOf, namespace } from '../../storage/namespace.js'
import type { Storage } from '../../storage/storage.js'
import { parseRecord, readRecord, writeRecord } from '../json-records.js'

const PRIVATE = '.belay/'
const CHANGES = `${PRIVATE}changes`
const DELETED = `${PRIVATE}deleted/`
const ALL_DELETED = `${DELETED}all`
const CHANGES_KEPT = 100

type Change = [id: string, key: string]

/** How a store's entries are kept as text. */
export interface Format<Entry> {
  /** The keys of entries. A namespace that the user gave may hold others, such as sessions. */
  readonly keys: RegExp
  /** Gives nothing if the text is not an entry. */
  parse(key: string, text: string): Entry | undefined
  searchedText(entry: Entry): string
  /** Orders entries of equal score, and the list. */
  compare(first: Entry, second: Entry): number
}

export class Folder<Entry> {
  readonly storage: Storage
  readonly backlog: Storage
  readonly #format: Format<Entry>
  /** Any other storage may be written where our lock does not reach, so it is read whole for each search. */
  readonly #listsChanges: boolean
  readonly #entries = new Map<string, Entry>()
  readonly #index = new KeywordIndex()
  readonly #decoder = new TextDecoder()
  /** The last change that `#entries` has: `''` if there was none, and undefined before they are read. */
  #lastChange: string | undefined

  constructor(storage: Storage, format: Format<Entry>) {
    this.storage = storage
    this.backlog = namespace(storage, `${PRIVATE}backlog`)
    this.#format = format
    this.#listsChanges = addressOf(storage).startsWith('indexeddb:')
  }

  /** Reads and indexes the entries ahead of the first search, where that saves it the work. */
  async warm(): Promise<void> {
    if (this.#listsChanges) await this.search('', 0)
  }

  search(query: string, most: number): Promise<[Entry, score: number][]> {
    return this.#locked(async () => {
      await this.#catchUp()
      const entry = (key: string) => this.#entries.get(key) as Entry
      const matches = this.#index.search(query, most, (first, second) =>
        this.#format.compare(entry(first), entry(second)),
      )
      return matches.map(({ key, score }) => [entry(key), score])
    })
  }

  list(): Promise<Entry[]> {
    return this.#locked(async () => {
      await this.#catchUp()
      return [...this.#entries.values()].sort(this.#format.compare)
    })
  }

  async read(key: string): Promise<Entry | undefined> {
    const data = await this.storage.read(key)
    return data ? this.#parse(key, data) : undefined
  }

  /** Stores the text that `change` gives, if any. Does nothing if the key was deleted at `saidAt` or later. */
  update(key: string, change: (entry: Entry | undefined) => string | undefined, saidAt?: number): Promise<void> {
    return this.#locked(async () => {
      if (saidAt !== undefined && (await this.#deletedAt(key)) >= saidAt) return
      const text = change(await this.read(key))
      if (text === undefined) return
      await this.#announce(key)
      await this.storage.write(key, new TextEncoder().encode(text))
    })
  }

  delete(key: string): Promise<void> {
    return this.#locked(async () => {
      if (!this.#isEntry(key)) return
      await writeRecord(this.storage, DELETED + fingerprint(key), { at: Date.now() })
      await this.#announce(key)
      await this.storage.delete(key)
    })
  }

  /** Also deletes the messages that wait for extraction. */
  clear(): Promise<void> {
    return this.#locked(async () => {
      await writeRecord(this.storage, ALL_DELETED, { at: Date.now() })
      // No reader finds its last change in this list, so each reads the folder afresh.
      if (this.#listsChanges) await writeRecord(this.storage, CHANGES, { changes: [[randomUuid(), CHANGES]] })
      const isPrivate = (key: string) => key.startsWith(PRIVATE) && key !== ALL_DELETED && key !== CHANGES
      const keys = (await this.storage.list('')).filter((key) => isPrivate(key) || this.#isEntry(key))
      await Promise.all(keys.map((key) => this.storage.delete(key)))
    })
  }

  /** When entries were deleted, in no order. */
  async deletions(): Promise<number[]> {
    const stored = await readAll(this.storage, DELETED)
    return stored.flatMap(([key, data]) => parseRecord<{ at: number }>(key, this.#decoder.decode(data))?.at ?? [])
  }

  #locked<T>(work: () => Promise<T>): Promise<T> {
    return withLock(this.storage, PRIVATE, work)
  }

  async #deletedAt(key: string): Promise<number> {
    const read = (name: string) => readRecord<{ at: number }>(this.storage, name)
    const records = await Promise.all([DELETED + fingerprint(key), ALL_DELETED].map(read))
    return Math.max(...records.map((record) => record?.at ?? -1))
  }

  async #changes(): Promise<Change[]> {
    return (await readRecord<{ changes: Change[] }>(this.storage, CHANGES))?.changes ?? []
  }

  /** Comes before the change, so a tab that closes between the two costs others one needless read. */
  async #announce(key: string): Promise<void> {
    if (!this.#listsChanges) return
    const changes = [...(await this.#changes()), [randomUuid(), key]].slice(-CHANGES_KEPT)
    await writeRecord(this.storage, CHANGES, { changes })
  }

  async #catchUp(): Promise<void> {
    if (!this.#listsChanges) return this.#readWhole()
    const changes = await this.#changes()
    const latest = changes.at(-1)?.[0] ?? ''
    if (latest === this.#lastChange) return
    const known = changes.findIndex(([id]) => id === this.#lastChange)
    if (known < 0) await this.#readWhole()
    else await Promise.all(changes.slice(known + 1).map(async ([, key]) => this.#hold(key, await this.read(key))))
    this.#lastChange = latest
  }

  async #readWhole(): Promise<void> {
    const stored = await readAll(this.storage, '')
    this.#entries.clear()
    for (const [key, data] of stored) this.#hold(key, this.#parse(key, data))
    this.#index.keepOnly(this.#entries)
  }

  #isEntry(key: string): boolean {
    return !key.startsWith(PRIVATE) && this.#format.keys.test(key)
  }

  #parse(key: string, data: Uint8Array): Entry | undefined {
    return this.#isEntry(key) ? this.#format.parse(key, this.#decoder.decode(data)) : undefined
  }

  #hold(key: string, entry: Entry | undefined): void {
    if (entry) {
      this.#entries.set(key, entry)
      this.#index.set(key, this.#format.searchedText(entry))
    } else {
      this.#entries.delete(key)
      this.#index.delete(key)
    }
  }
}
