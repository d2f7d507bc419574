import { ConcurrentInvocationError, toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import { Turns } from '../base/turns.js'
import { randomUuid } from '../base/uuid.js'
import { RunCheckpoint, type ScopeState } from '../state/checkpoint.js'
import type { Capture, RunScope } from '../state/scope.js'
import type { Storage } from '../storage/storage.js'
import type { KeyedArchive } from './archive.js'
import { captureAgent, captureList } from './capture.js'
import type { Keeper } from './conversation.js'
import { diff } from './edits.js'
import type { Layout } from './layout.js'
import { lock, type Release, type Waiting } from './lock.js'
import { type Owner, StoredSteering } from './owner.js'
import { Records } from './records.js'
import type { Saves } from './saves.js'
import { type Entry, FORMAT_VERSION, type Position, readLatest } from './stored.js'

/** It is handed down to every child whose steps are stored, so it also tells them where. */
export type JournalCapture = Capture & { readonly storage: Storage; readonly folder: string }

/**
 * Keeps one owner's conversation stored as it runs, with its children's. Each step adds an entry that holds only what changed.
 *
 * A snapshot names the journal that continues it. So one write replaces the snapshot and retires the old entries
 * together, and a storage needs nothing more than to write one key atomically.
 */
export class StorageJournal implements Keeper {
  readonly onDeleted = new Set<() => void>()
  readonly capture: JournalCapture
  readonly #owner: Owner
  readonly #steering: StoredSteering
  readonly #scope: RunScope
  readonly #storage: Storage
  readonly #saves: Saves
  readonly #records: Records
  readonly #layout: Layout
  readonly #snapshotsEachRun: boolean
  readonly #takeLock: typeof lock
  /** The records as this owner last read or wrote them. */
  #position: Position | undefined
  /** Where the records are instead, if a write that has failed since then did land. */
  #unconfirmed: Position[] = []
  /** What the records amount to. Absent when that is not sure, so that the next write has to be a snapshot. */
  #baseline: ScopeState | undefined
  /** How many times its own manager had deleted the session, when the position was taken. */
  #deletions = 0
  /** How many keep the lock besides a run. */
  #holders = 0
  /** `asked` counts the interrupts that were open when it began. */
  #run: { mustWrite: boolean; asked: number } | undefined
  /** Set while the lock is held. */
  #release: Release | undefined
  /** The release of a lock that had to outlast a write. */
  #lateUnlock: Promise<void> | undefined
  readonly #turns = new Turns()

  constructor(
    owner: Owner,
    { storage, saves }: KeyedArchive,
    layout: Layout,
    snapshotsEachRun: boolean,
    takeLock = lock,
  ) {
    const capture: Capture = (agent) => (captureAgent as Capture)(agent)
    this.capture = Object.assign(capture, { storage, folder: layout.folder })
    this.#owner = owner
    this.#scope = owner.scope
    this.#steering = new StoredSteering(owner.scope)
    this.#storage = storage
    this.#saves = saves
    this.#records = new Records(storage, (call) => this.#wait(call))
    this.#layout = layout
    this.#snapshotsEachRun = snapshotsEachRun
    this.#takeLock = takeLock
  }

  get isOpen(): boolean {
    return this.#run !== undefined
  }

  get lacksSteering(): boolean {
    return this.#steering.isBehind
  }

  /** Takes the lock, and catches up with what other tabs have stored. */
  open(): Promise<void> {
    return this.#turns.run(async () => {
      await this.#lock()
      await this.#catchUp()
      this.#run = { mustWrite: false, asked: this.#scope.checkpoint.open.length }
    })
  }

  async hold(waiting?: Waiting): Promise<Release> {
    // Not in turn, since all else would wait with it.
    if (waiting?.wait && !this.#release) this.#release = await this.#takeLock(this.#storage, this.#layout, waiting)
    this.#holders++
    const release = () => {
      this.#holders--
      return this.#turns.run(() => this.#unlock())
    }
    try {
      await this.#turns.run(() => this.#lock().then(() => this.#catchUp()))
    } catch (error) {
      await release()
      throw error
    }
    return release
  }

  catchUp(): Promise<boolean> {
    return this.#turns.run(() => this.#catchUp())
  }

  async isDeleted(): Promise<boolean> {
    const { latest } = this.#layout
    // Listed first, since to read it takes longer the longer the conversation is.
    return this.#hadStored && !(await this.#records.list(latest))[0] && (await this.#records.read(latest)) === undefined
  }

  storeSteering(): Promise<void> {
    return this.#turns.run(async () => {
      if (!this.#steering.isBehind) return
      if (this.#run) {
        this.#run.mustWrite = true
        // The run may be halfway through a step, so only the queue is written. Failing that, its next write has it.
        if (this.#baseline) await this.#writeChanges(this.#baseline, this.#steering.amended)
        else if (this.#owner.isSettled()) await this.#writeSnapshot()
        return
      }
      await this.#lock()
      try {
        await this.#catchUp()
        if (this.#steering.isBehind) await this.#writeChanges()
      } finally {
        await this.#unlock()
      }
    })
  }

  /** Stores the owner as it is when the write begins, so steps that wait together share one entry. */
  record(): Promise<void> {
    return this.#turns.run(async () => {
      if (!this.#run) return
      this.#run.mustWrite = true
      await this.#writeChanges()
    })
  }

  close(): Promise<void> {
    const closed = this.#turns.run(async () => {
      const run = this.#run
      this.#run = undefined
      // A cancel may come between taking an answer and the first step.
      if (run && run.asked !== this.#scope.checkpoint.open.length) run.mustWrite = true
      try {
        // A manager that is not durable deletes without the lock.
        if (run?.mustWrite && (await this.isDeleted())) await this.#sweep()
        else if (run?.mustWrite) await (this.#isSnapshotDue() ? this.#writeSnapshot() : this.#writeChanges())
      } finally {
        await this.#unlock()
      }
    })
    this.#saves.track(this.#owner.id, () => closed.catch(() => {}).then(() => this.#lateUnlock))
    return closed
  }

  load(): Promise<boolean> {
    return this.#turns.run(() => this.#load())
  }

  readonly save = (): Promise<void> => {
    return this.#turns.run(async () => {
      if (this.#run) {
        if (this.#owner.isSettled()) return this.#writeSnapshot()
        // The run's next write will do it.
        this.#baseline = undefined
        this.#run.mustWrite = true
        return
      }
      await this.#lock()
      try {
        if ((await this.#isBehind()) && ((await this.#read()) || this.#hadStored)) {
          const remedy = 'Call restoreSnapshot to load it, then make the change again.'
          const what = `has changed or deleted "${this.#layout.folder}"`
          throw new ConcurrentInvocationError(`Another tab or agent ${what}. ${remedy}`)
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
    const taking = this.#takeLock(this.#storage, this.#layout)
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
    if (!release || this.#run || this.#holders > 0) return
    const { writing } = this.#records
    if (writing.size > 0) {
      this.#lateUnlock = Promise.all(writing)
        .then(() => this.#turns.run(() => this.#unlock()))
        .catch(() => {})
      return
    }
    this.#release = undefined
    await this.#wait(release())
  }

  /** Whether there were records, which the owner's own manager has not deleted since. */
  get #hadStored(): boolean {
    return this.#position !== undefined && this.#deletions === this.#saves.deletions
  }

  async #catchUp(): Promise<boolean> {
    const isBehind = !this.#run && (await this.#isBehind())
    if (isBehind) await this.#load()
    return isBehind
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
    const restoreSteering = this.#steering.prepareRestore(stored?.snapshot, name)
    return stored && { ...stored, restore: this.#owner.prepareRestore(stored.snapshot, name), restoreSteering }
  }

  async #load(): Promise<boolean> {
    const stored = await this.#read()
    this.#scope.saveAgain = undefined
    if (!stored) {
      this.#noteDeletion()
      return false
    }
    stored.restore()
    const steering = captureList(stored.restoreSteering())
    // An older journal is not continued, since an older release may still be reading it.
    const isContinued = stored.position.journal && stored.snapshot.durable?.version === FORMAT_VERSION
    this.#moveTo(stored.position, isContinued ? { ...this.#owner.capture(), steering } : undefined)
    return true
  }

  #noteDeletion(): void {
    if (this.#hadStored) {
      for (const listener of this.onDeleted) listener()
      this.#steering.prepareRestore(undefined, '')()
      this.#owner.forget()
    } else if (this.#position) {
      // The history is kept, but another tab may have run the tools that look pending.
      this.#scope.checkpoint = new RunCheckpoint()
    }
    this.#moveTo(undefined, undefined)
  }

  #moveTo(position: Position | undefined, baseline: ScopeState | undefined): void {
    this.#position = position
    this.#baseline = baseline
    this.#unconfirmed = []
    this.#deletions = this.#saves.deletions
  }

  /** Waiting until the journal outweighs the snapshot keeps all writing within a constant factor of what is new. */
  #isSnapshotDue(): boolean {
    return this.#snapshotsEachRun || !this.#position || this.#position.size > this.#position.text.length
  }

  async #writeChanges(from = this.#owner.capture(), queue = this.#scope.steering.waiting): Promise<void> {
    const [baseline, position] = [this.#baseline, this.#position]
    if (!baseline || !position?.journal) return this.#writeSnapshot()
    const state = { ...from, steering: captureList(queue) }
    const edits = diff(baseline, state)
    if (edits.length === 0) return

    const text = JSON.stringify({ version: FORMAT_VERSION, edits } satisfies Entry)
    const next = { ...position, entries: position.entries + 1, size: position.size + text.length, lastEntry: text }
    await this.#write(this.#layout.entry(position.journal, position.entries), text, next, state)
    this.#steering.confirm(queue)
  }

  async #writeSnapshot(): Promise<void> {
    const [state, queue] = [this.#owner.capture(), this.#scope.steering.waiting]
    const durable = {
      version: FORMAT_VERSION,
      journal: randomUuid(),
      progress: state.progress,
      steering: state.steering,
    }
    const text = JSON.stringify({ ...this.#owner.snapshot(), durable })
    await this.#write(this.#layout.latest, text, { text, journal: durable.journal, entries: 0, size: 0 }, state)
    this.#steering.confirm(queue)
    await this.#sweep()
  }

  /** A write that fails may still have landed, so nothing is built on the records until a snapshot succeeds. */
  async #write(key: string, text: string, position: Position, baseline: ScopeState): Promise<void> {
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
