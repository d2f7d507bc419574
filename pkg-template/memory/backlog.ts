// The messages that wait for extraction, in a storage, so that a reload loses none.
//
//   <folder>/<number>   a message. Each agent object has a folder, so nothing is locked to add one
//   <folder>/batch      what was drawn from some of them, and has yet to be added to the store
//
// Once there is a batch, the extractor is not asked again: a model would word the same facts in another way.

import { Turns } from '../base/turns.js'
import { randomUuid } from '../base/uuid.js'
import type { MessageData } from '../content/message.js'
import { withLock } from '../session/lock.js'
import { listFolders } from '../storage/bulk.js'
import type { Storage } from '../storage/storage.js'
import { readRecord, writeRecord } from './json-records.js'
import type { ExtractionResult } from './types.js'

export interface Waiting {
  number: number
  saidAt: number
  message: MessageData
}

interface Batch {
  /** Of the messages that it covers. */
  keys: string[]
  /** When the first of them was said. */
  saidAt: number
  entries: ExtractionResult[]
}

/** Where a backlog goes. */
export interface Outlet {
  extract(waiting: Waiting[]): Promise<ExtractionResult[]>
  /** When memories were deleted. */
  deletions(): Promise<number[]>
  /** `isInDoubt` if an earlier try may have added it. */
  add(entry: ExtractionResult, saidAt: number, isInDoubt: boolean): Promise<unknown>
}

const MOST_MESSAGES = 100

export class Backlog {
  readonly #storage: Storage
  readonly #folder = `${Date.now()}-${randomUuid()}`
  /** The folders of agents that are known to be alive, whose own triggers say when they are extracted. */
  readonly #attended: Set<string>
  /** Not stored yet, or the write failed. */
  readonly #unsaved = new Set<Waiting>()
  readonly #saves = new Turns()

  constructor(storage: Storage, attended = new Set<string>()) {
    this.#attended = attended
    this.#storage = storage
  }

  add(waiting: Waiting): Promise<void> {
    this.#attended.add(this.#folder)
    this.#unsaved.add(waiting)
    return this.#save()
  }

  /** Extracts this agent's messages. */
  async drain(outlet: Outlet): Promise<void> {
    await this.#save()
    await this.#drain(this.#folder, outlet)
  }

  /** Extracts what others have left, oldest first. One folder that fails does not keep the rest waiting. */
  async drainLeftovers(outlet: Outlet): Promise<void> {
    const failures: unknown[] = []
    for (const folder of (await listFolders(this.#storage, '')).sort()) {
      if (!this.#attended.has(folder)) await this.#drain(folder, outlet).catch((e) => failures.push(e))
    }
    if (failures.length > 0) throw failures[0]
  }

  #save(): Promise<void> {
    return this.#saves.run(async () => {
      for (const waiting of this.#unsaved) {
        await writeRecord(this.#storage, `${this.#folder}/${String(waiting.number).padStart(9, '0')}`, waiting)
        this.#unsaved.delete(waiting)
      }
    })
  }

  #drain(folder: string, outlet: Outlet): Promise<void> {
    const storage = this.#storage
    const batchKey = `${folder}/batch`
    return withLock(storage, folder, async () => {
      const unfinished = await readRecord<Batch>(storage, batchKey)
      if (unfinished) await this.#finish(batchKey, unfinished, outlet, true)
      const left = (await storage.list(`${folder}/`)).filter((key) => key !== batchKey).sort()
      while (left.length > 0) {
        const read = await Promise.all(left.slice(0, MOST_MESSAGES).map((key) => readRecord<Waiting>(storage, key)))
        const keys = left.splice(0, countBeforeDeletion(read, await outlet.deletions()))
        const waiting = read.slice(0, keys.length).flatMap((each) => each ?? [])
        const entries = waiting.length > 0 ? await outlet.extract(waiting) : []
        const batch = { keys, saidAt: waiting[0]?.saidAt ?? 0, entries }
        await writeRecord(storage, batchKey, batch)
        await this.#finish(batchKey, batch, outlet, false)
      }
    })
  }

  async #finish(batchKey: string, batch: Batch, outlet: Outlet, isResumed: boolean): Promise<void> {
    for (const [index, entry] of batch.entries.entries()) {
      await outlet.add(entry, batch.saidAt, isResumed && index === 0)
      await writeRecord(this.#storage, batchKey, { ...batch, entries: batch.entries.slice(index + 1) })
    }
    await Promise.all(batch.keys.map((key) => this.#storage.delete(key)))
    await this.#storage.delete(batchKey)
  }
}

/** A deletion bars all of a batch that began before it, so what was said after one starts another. */
function countBeforeDeletion(read: (Waiting | undefined)[], deletions: number[]): number {
  const start = read.find(Boolean)?.saidAt ?? 0
  const later = read.findIndex((each) => each && deletions.some((at) => start <= at && at < each.saidAt))
  return later < 0 ? read.length : later
}
