import { ConcurrentInvocationError, toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import { randomUuid } from '../base/uuid.js'
import { copyJson, type JSONValue } from '../content/json.js'
import type { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { RunCheckpoint } from '../state/checkpoint.js'
import { type RunScope, scopeOf } from '../state/scope.js'
import type { Storage } from '../storage/storage.js'
import type { KeyedArchive } from './archive.js'
import { diffHistory, type Seen, see } from './history-edits.js'
import { diffJson } from './json-edits.js'
import type { Layout } from './layout.js'
import { lock, type Release } from './lock.js'
import { Records } from './records.js'
import { prepareRestore } from './restore.js'
import type { Saves } from './saves.js'
import { type Entry, FORMAT_VERSION, type Position, readLatest, type StoredSnapshot, valuesOf } from './stored.js'

/** What the records amount to, in the form that the agent is compared with. */
interface Baseline {
  journal: string
  history: Seen[]
  values: JSONValue
}

/**
 * Keeps one agent's conversation stored as it runs. Each step adds an entry that holds only what changed.
 *
 * A snapshot names the journal that continues it. So one write replaces the snapshot and retires the old entries
 * together, and a storage needs nothing more than to write one key atomically.
 */
export class StorageJournal {
  readonly #agent: LocalAgent
  readonly #scope: RunScope
  readonly #storage: Storage
  readonly #saves: Saves
  readonly #records: Records
  readonly #layout: Layout
  readonly #snapshotsEachRun: boolean
  /** The records as this agent last read or wrote them. */
  #position: Position | undefined
  /** Where the records are instead, if a write that has failed since then did land. */
  #unconfirmed: Position[] = []
  /** Absent when there is nothing sure to add an entry to, so that the next write has to be a snapshot. */
  #baseline: Baseline | undefined
  #run: { mustWrite: boolean } | undefined
  /** Set while the lock is held. */
  #release: Release | undefined
  /** The release of a lock that had to outlast a write. */
  #lateUnlock: Promise<void> | undefined
  #queue: Promise<unknown> = Promise.resolve()

  constructor(agent: LocalAgent, { storage, saves }: KeyedArchive, layout: Layout, snapshotsEachRun: boolean) {
    this.#agent = agent
    this.#scope = scopeOf(agent)
    this.#storage = storage
    this.#saves = saves
    this.#records = new Records(storage, (call) => this.#wait(call))
    this.#layout = layout
    this.#snapshotsEachRun = snapshotsEachRun
  }

  get isOpen(): boolean {
    return this.#run !== undefined
  }

  /** Takes the lock, and catches up with what other tabs have stored. */
  open(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#lock()
      if (await this.#isBehind()) await this.#load()
      this.#run = { mustWrite: false }
    })
  }

  /** Stores the agent as it is when the write begins, so steps that wait together share one entry. */
  record(): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.#run) return
      this.#run.mustWrite = true
      await this.#writeChanges()
    })
  }

  close(): Promise<void> {
    const closed = this.#inTurn(async () => {
      const run = this.#run
      this.#run = undefined
      try {
        if (run?.mustWrite) await (this.#isSnapshotDue() ? this.#writeSnapshot() : this.#writeChanges())
      } finally {
        await this.#unlock()
      }
    })
    this.#saves.track(this.#agent.id, () => closed.catch(() => {}).then(() => this.#lateUnlock))
    return closed
  }

  /** Loads what is stored into the agent, and says whether there was anything. */
  load(): Promise<boolean> {
    return this.#inTurn(() => this.#load())
  }

  /** Replaces the snapshot. */
  readonly save = (): Promise<void> => {
    return this.#inTurn(async () => {
      if (this.#run) {
        if (this.#isSettled()) return this.#writeSnapshot()
        // The run's next write will do it.
        this.#baseline = undefined
        this.#run.mustWrite = true
        return
      }
      await this.#lock()
      try {
        if ((await this.#isBehind()) && (await this.#read())) {
          const remedy = 'Call restoreSnapshot to load it, then make the change again.'
          throw new ConcurrentInvocationError(`Another tab or agent has changed "${this.#layout.folder}". ${remedy}`)
        }
        await this.#writeSnapshot()
      } finally {
        await this.#unlock()
      }
    })
  }

  /** A call that a cancel has given up counts as failed, so that the queue moves on. */
  #wait<T>(call: Promise<T>): Promise<T> {
    return this.#scope.grace.unlessAbandoned(call)
  }

  async #lock(): Promise<void> {
    if (this.#release) return
    const taking = lock(this.#storage, this.#layout)
    try {
      this.#release = await this.#wait(taking)
    } catch (error) {
      taking.then((release) => release()).catch(() => {})
      throw error
    }
  }

  /** The lock outlasts every write, so that a late one cannot land on another tab's. This agent may use it meanwhile. */
  async #unlock(): Promise<void> {
    const release = this.#release
    if (!release || this.#run) return
    const { writing } = this.#records
    if (writing.size > 0) {
      this.#lateUnlock = Promise.all(writing)
        .then(() => this.#inTurn(() => this.#unlock()))
        .catch(() => {})
      return
    }
    this.#release = undefined
    await this.#wait(release())
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work)
    this.#queue = done.catch(() => {})
    return done
  }

  /** False wherever the loop may be halfway through adding an input or a reply, which no run could go on from. */
  #isSettled(): boolean {
    return this.#scope.checkpoint.isCut && this.#agent.messages.at(-1)?.role !== 'assistant'
  }

  /** Whether someone else has changed the records. */
  async #isBehind(): Promise<boolean> {
    const text = await this.#records.read(this.#layout.latest)
    if (text === undefined) return this.#position !== undefined
    for (const position of [this.#position, ...this.#unconfirmed]) {
      if (position?.text !== text || !(await this.#isEndOfJournal(position))) continue
      this.#moveTo(position, this.#baseline)
      return false
    }
    return true
  }

  async #isEndOfJournal({ journal, entries, lastEntry }: Position): Promise<boolean> {
    if (journal === undefined) return true
    const read = (index: number) => this.#records.read(this.#layout.entry(journal, index))
    return (await read(entries)) === undefined && (entries === 0 || (await read(entries - 1)) === lastEntry)
  }

  async #read() {
    const stored = await readLatest(this.#records, this.#layout)
    const name = `"${this.#layout.latest}"${stored?.position.entries ? ' with its journal' : ''}`
    return stored && { ...stored, restore: prepareRestore(stored.snapshot, name) }
  }

  async #load(): Promise<boolean> {
    const stored = await this.#read()
    this.#scope.saveAgain = undefined
    if (stored) stored.restore(this.#agent)
    // The session was deleted. The history is still good, but another tab may have run the tools that look pending.
    else if (this.#position) this.#scope.checkpoint = new RunCheckpoint()
    this.#moveTo(stored?.position, stored && this.#baselineAt(stored.snapshot))
    return stored !== undefined
  }

  #moveTo(position: Position | undefined, baseline: Baseline | undefined): void {
    this.#position = position
    this.#baseline = baseline
    this.#unconfirmed = []
  }

  #baselineAt(snapshot: StoredSnapshot): Baseline | undefined {
    const journal = snapshot.durable?.journal
    return journal ? { journal, history: this.#agent.messages.map(see), values: valuesOf(snapshot) } : undefined
  }

  /** Waiting until the journal outweighs the snapshot keeps all writing within a constant factor of what is new. */
  #isSnapshotDue(): boolean {
    return this.#snapshotsEachRun || !this.#position || this.#position.size > this.#position.text.length
  }

  async #writeChanges(): Promise<void> {
    const [baseline, position] = [this.#baseline, this.#position]
    if (!baseline || !position) return this.#writeSnapshot()
    const { data } = this.#agent.takeSnapshot({ preset: 'session', exclude: ['messages', 'interrupts'] })
    const values = { ...data, progress: copyJson(this.#scope.checkpoint) }
    const set = diffJson(baseline.values, values)
    const { parts, seen } = diffHistory(baseline.history, this.#agent.messages)
    if (!parts && set.length === 0) return

    const entry: Entry<Message> = { version: FORMAT_VERSION, ...(parts && { messages: parts }), ...(set[0] && { set }) }
    const text = JSON.stringify(entry)
    const next = { ...position, entries: position.entries + 1, size: position.size + text.length, lastEntry: text }
    const key = this.#layout.entry(baseline.journal, position.entries)
    await this.#write(key, text, next, { ...baseline, history: seen, values })
  }

  async #writeSnapshot(): Promise<void> {
    const durable = { version: FORMAT_VERSION, journal: randomUuid(), progress: copyJson(this.#scope.checkpoint) }
    const snapshot = { ...this.#agent.takeSnapshot({ preset: 'session' }), durable }
    const text = JSON.stringify(snapshot)
    const next = { text, journal: durable.journal, entries: 0, size: 0 }
    await this.#write(this.#layout.latest, text, next, this.#baselineAt(snapshot))
    await this.#sweep()
  }

  /** A write that fails may still have landed, so nothing is built on the records until a snapshot succeeds. */
  async #write(key: string, text: string, position: Position, baseline: Baseline | undefined): Promise<void> {
    this.#baseline = undefined
    this.#unconfirmed.push(position)
    this.#scope.saveAgain ??= this.save
    await this.#records.write(key, text)
    if (this.#scope.saveAgain === this.save) this.#scope.saveAgain = undefined
    this.#moveTo(position, baseline)
  }

  /** Deletes the retired entries. Any that stay are harmless, and go after the next snapshot. */
  async #sweep(): Promise<void> {
    try {
      const keys = await this.#records.list(this.#layout.journals)
      await Promise.all(keys.map((key) => this.#records.delete(key)))
    } catch (error) {
      logger.warn(`journal=<${this.#layout.journals}> | old entries were not deleted: ${toError(error).message}`)
    }
  }
}
