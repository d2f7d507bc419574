// One face for the two forms of storage that a session can be given.
import type { Scope, Snapshot } from '../state/snapshot-format.js'
import { addressOf } from '../storage/namespace.js'

import type { Storage } from '../storage/storage.js'
import { Layout, sessionFolder } from './layout.js'
import { lock, type Release } from './lock.js'
import { attempt, Records } from './records.js'
import { Saves } from './saves.js'
import { parseSnapshot, readLatest, type StoredSnapshot } from './stored.js'
import type { SnapshotLocation, SnapshotStorage } from './types.js'
import { keysBeingWritten, writeInOrder } from './write-order.js'

export interface Page {
  limit?: number
  startAfter?: string
}

/** A session's snapshots. Where there is no `snapshotId`, the agent's latest is meant. */
export interface Archive {
  readonly saves: Saves
  /** The same session's snapshots of another kind of owner. */
  within(scope: Scope): Archive
  /** What an error calls the snapshot. */
  nameOf(agentId: string, snapshotId?: string): string
  load(agentId: string, snapshotId?: string): Promise<StoredSnapshot | undefined>
  save(agentId: string, snapshot: Snapshot, snapshotId?: string): Promise<void>
  listIds(agentId: string, page: Page): Promise<string[]>
  /** With `locking`, refuses while any agent of the session is running. */
  deleteAll(locking: boolean): Promise<void>
}

export class KeyedArchive implements Archive {
  readonly storage: Storage
  readonly saves: Saves
  readonly #records: Records
  readonly #folder: string
  readonly within: (scope: Scope) => Archive
  readonly #scope: Scope

  constructor(storage: Storage, sessionId: string, scope: Scope = 'agent', saves?: Saves) {
    this.storage = storage
    this.#records = new Records(storage)
    this.#folder = sessionFolder(storage, sessionId)
    this.saves = saves ?? new Saves(storage, addressOf(storage) + this.#folder)
    this.#scope = scope
    this.within = (other) => new KeyedArchive(storage, sessionId, other, this.saves)
  }

  layoutOf(agentId: string): Layout {
    return new Layout(this.#folder, agentId, this.#scope)
  }

  nameOf(agentId: string, snapshotId?: string): string {
    return `"${this.layoutOf(agentId).snapshot(snapshotId)}"`
  }

  async load(agentId: string, snapshotId?: string): Promise<StoredSnapshot | undefined> {
    const layout = this.layoutOf(agentId)
    if (snapshotId === undefined) return (await readLatest(this.#records, layout))?.snapshot
    const key = layout.snapshot(snapshotId)
    const text = await this.#records.read(key)
    return text === undefined ? undefined : parseSnapshot(key, text)
  }

  save(agentId: string, snapshot: Snapshot, snapshotId?: string): Promise<void> {
    return this.#records.write(this.layoutOf(agentId).snapshot(snapshotId), JSON.stringify(snapshot))
  }

  async listIds(agentId: string, { limit, startAfter = '' }: Page): Promise<string[]> {
    const layout = this.layoutOf(agentId)
    const ids = (await this.#records.list(layout.history)).flatMap((key) => layout.snapshotIdIn(key) ?? [])
    return ids.filter((id) => id > startAfter).slice(0, limit)
  }

  async deleteAll(locking: boolean): Promise<void> {
    const releases = new Map<string, Release>()
    try {
      for (const key of locking ? await this.#records.list(this.#folder) : []) {
        const layout = Layout.around(this.#folder, key)
        if (!releases.has(layout.folder)) releases.set(layout.folder, await lock(this.storage, layout))
      }
      const late = keysBeingWritten(this.storage).filter((key) => key.startsWith(this.#folder))
      const keys = new Set([...late, ...(await this.#records.list(this.#folder))])
      // What is kept beside a snapshot goes before it, and its journal after it. So a cut leaves no snapshot with half
      // a journal, and nothing that would show the conversation again.
      const turnOf = (key: string) => {
        const { latest, journals } = Layout.around(this.#folder, key)
        return key.startsWith(journals) ? 2 : Number(key === latest)
      }
      for (const turn of [0, 1, 2]) {
        await Promise.all([...keys].filter((key) => turnOf(key) === turn).map((key) => this.#records.delete(key)))
      }
    } finally {
      for (const release of releases.values()) await release()
    }
  }
}

export class SnapshotStorageArchive implements Archive {
  readonly saves: Saves
  readonly #storage: SnapshotStorage
  readonly #sessionId: string
  readonly within: (scope: Scope) => Archive
  readonly #scope: Scope

  constructor(storage: SnapshotStorage, sessionId: string, scope: Scope = 'agent', saves?: Saves) {
    this.#storage = storage
    this.#sessionId = sessionId
    this.saves = saves ?? new Saves(storage, sessionId)
    this.#scope = scope
    this.within = (other) => new SnapshotStorageArchive(storage, sessionId, other, this.saves)
  }

  nameOf(agentId: string, snapshotId = 'latest'): string {
    return `the snapshot "${snapshotId}" of ${this.#scope} "${agentId}" in session "${this.#sessionId}"`
  }

  async load(agentId: string, snapshotId?: string): Promise<StoredSnapshot | undefined> {
    const params = { location: this.#locate(agentId), ...(snapshotId !== undefined && { snapshotId }) }
    const load = () => this.#storage.loadSnapshot(params)
    return (await attempt(`read ${this.nameOf(agentId, snapshotId)}`, load)) ?? undefined
  }

  save(agentId: string, snapshot: Snapshot, snapshotId?: string): Promise<void> {
    const params = {
      location: this.#locate(agentId),
      snapshotId: snapshotId ?? 'latest',
      isLatest: !snapshotId,
      snapshot,
    }
    const name = this.nameOf(agentId, snapshotId)
    return writeInOrder(this.#storage, name, {
      send: () => attempt(`write ${name}`, () => this.#storage.saveSnapshot(params)),
    })
  }

  listIds(agentId: string, page: Page): Promise<string[]> {
    const list = () => this.#storage.listSnapshotIds({ location: this.#locate(agentId), ...page })
    return attempt(`list the snapshots of session "${this.#sessionId}"`, list)
  }

  deleteAll(): Promise<void> {
    const sessionId = this.#sessionId
    return attempt(`delete the session "${sessionId}"`, () => this.#storage.deleteSession({ sessionId }))
  }

  #locate(agentId: string): SnapshotLocation {
    return { sessionId: this.#sessionId, scope: this.#scope, scopeId: agentId }
  }
}
