import { toError } from '../../base/errors.js'
import { logger } from '../../base/logging.js'
import { randomUuid } from '../../base/uuid.js'
import { waitAtMost } from '../../base/wait.js'
import { identifier } from '../../session/ids.js'
import { lock, type Release, withLock } from '../../session/lock.js'
import { attempt } from '../../session/records.js'
import { listFolders } from '../../storage/bulk.js'
import { addressOf } from '../../storage/namespace.js'
import { openChannel } from '../tabs/channel.js'
import type { Activity, ThreadRecord, ThreadRecords } from './records.js'
import { activityOfSession } from './stored-session.js'
import type { Thread, ThreadsState } from './types.js'

const LOADING: ThreadsState = { threads: [], status: { type: 'loading' } }

const RUNNING = ['streaming', 'retrying', 'offline']

/** How many sessions that have no record yet are read at a time. Each is in memory whole. */
const SESSIONS_AT_ONCE = 20

/** How long a removal waits for the thread's run to end. */
const LONGEST_STOP_MS = 1000

interface Row {
  /** Absent if it is removed, or was never there. */
  thread: Thread | undefined
  /** The number of the read that this came from. */
  read: number
}

interface Change {
  id: string
  /** Held until the change is stored. */
  lockId: string
}

/** Keeps the list as it is stored. Tabs tell each other only which thread to read again. */
export class ThreadList {
  readonly #records: ThreadRecords
  readonly #onChange: (removedId?: string) => void
  readonly #rows = new Map<string, Row>()
  readonly #repairs = new Map<string, Promise<unknown>>()
  /** What could not be stored. It is shown until something newer is. */
  readonly #unsaved = new Map<string, Activity>()
  #reads = 0
  #post: ((change: Change) => void) | undefined
  #status = LOADING.status
  #threads: readonly Thread[] | undefined = LOADING.threads
  #state = LOADING

  constructor(records: ThreadRecords, onChange: (removedId?: string) => void) {
    this.#records = records
    this.#onChange = onChange
  }

  get state(): ThreadsState {
    this.#threads ??= [...this.#rows.values()].flatMap(({ thread }) => thread ?? []).sort(newestFirst)
    const [threads, status] = [this.#threads, this.#status]
    if (threads !== this.#state.threads || status !== this.#state.status) this.#state = { threads, status }
    return this.#state
  }

  /** Held by whoever writes the thread's activity, and so for as long as it runs. */
  lock(id: string): Promise<Release> {
    return lock(this.#records.sessions, { folder: `${id}/` }, { wait: true })
  }

  withLock<T>(id: string, work: () => Promise<T>): Promise<T> {
    return withLock(this.#records.sessions, `${id}/`, work)
  }

  /** Reads every record. Resolves with the search for sessions that have none, which goes on. Neither rejects. */
  async load(): Promise<{ searched?: Promise<void> }> {
    const fail = (error: unknown) => this.#setStatus({ type: 'failed', error: toError(error) })
    try {
      this.#post ??= openChannel(`belay:threads:${addressOf(this.#records.sessions)}`, this)
      this.#unsaved.clear()
      const read = ++this.#reads
      const records = await this.#records.read()
      for (const id of new Set([...this.#rows.keys(), ...records.keys()])) {
        const record = records.get(id) ?? {}
        this.#show(id, record, read)
        if (record.removed && !record.removed.isPurged) void this.#repair(id)
      }
      const ready = () => void (this.#status.type === 'ready' || this.#setStatus({ type: 'ready' }))
      if (records.size > 0) ready()
      return { searched: this.#adoptSessions(records).then(ready, fail) }
    } catch (error) {
      fail(error)
      return {}
    }
  }

  /** The thread as it is stored now, if it is. */
  async find(id: string): Promise<Thread | undefined> {
    const { activity, removed } = await this.read(id)
    if (!activity && !removed) await this.#repair(id)
    return this.#rows.get(id)?.thread
  }

  /** Reads one record, and shows it. */
  async read(id: string): Promise<ThreadRecord> {
    const read = ++this.#reads
    const record = (await this.#records.read(id)).get(id) ?? {}
    const unsaved = this.#unsaved.get(id)
    if (unsaved && unsaved.updatedAt >= (record.activity?.updatedAt ?? 0)) record.activity = unsaved
    this.#show(id, record, read)
    return record
  }

  /** Has every tab show what `write` stores. They are told first and wait on a lock, so they see it even if this tab dies. */
  async change(id: string, write: () => Promise<unknown>): Promise<ThreadRecord> {
    const change = { id, lockId: randomUuid() }
    await this.withLock(change.lockId, () => {
      this.#post?.(change)
      return write()
    })
    return this.read(id)
  }

  async save<P extends keyof ThreadRecord>(id: string, part: P, value: ThreadRecord[P]): Promise<void> {
    const { removed } = await this.change(id, () => this.#records.write(id, part, value))
    // The purge may have been and gone.
    if (removed && part !== 'removed') await this.#records.delete(id, part)
  }

  /** Never rejects: a run does not fail for the sake of the list. */
  saveActivity(id: string, activity: Activity): Promise<unknown> {
    this.#unsaved.delete(id)
    return this.save(id, 'activity', activity).catch((error) => this.#showUnsaved(id, activity, error))
  }

  /** It counts as purged only once its run has ended, since that run's tab may die just after a last write. */
  async purge(id: string): Promise<void> {
    await this.#records.purge(id)
    await waitAtMost(LONGEST_STOP_MS, this.#repair(id))
  }

  /** Another tab is changing the thread. */
  hear({ id, lockId }: Change): void {
    this.withLock(lockId, () => this.read(id)).catch((error) => warn(id, error))
  }

  onReturn(): void {
    void this.load()
  }

  async #adoptSessions(known: Map<string, ThreadRecord>): Promise<void> {
    const folders = await attempt('list the sessions', () => listFolders(this.#records.sessions, ''))
    const ids = folders.filter((id) => identifier.accepts(id) && !known.get(id)?.activity && !known.get(id)?.removed)
    while (ids.length > 0) await Promise.all(ids.splice(0, SESSIONS_AT_ONCE).map((id) => this.#repair(id)))
  }

  /** Waits until no tab is at work on the thread. Whatever its record then says is under way was cut off. */
  #repair(id: string): Promise<unknown> {
    const repair = async () => {
      const { activity, removed } = await this.read(id)
      if (removed) return removed.isPurged || this.#finishPurge(id)
      if (!activity) return this.#adopt(id)
      return RUNNING.includes(activity.status) && this.saveActivity(id, { ...activity, status: 'unfinished' })
    }
    const repaired =
      this.#repairs.get(id) ??
      this.withLock(id, () => repair().finally(() => this.#repairs.delete(id))).catch((error) => warn(id, error))
    this.#repairs.set(id, repaired)
    return repaired
  }

  async #finishPurge(id: string): Promise<void> {
    await this.#records.purge(id)
    await this.#records.write(id, 'removed', { isPurged: true })
  }

  async #adopt(id: string): Promise<unknown> {
    try {
      const activity = await activityOfSession(this.#records.sessions, `${id}/`)
      return activity && this.saveActivity(id, activity)
    } catch (error) {
      // Listed, so that it can be exported or removed, but not recorded, so that it is tried again.
      return this.#showUnsaved(id, { title: '', updatedAt: 0, status: 'failed' }, error)
    }
  }

  #showUnsaved(id: string, activity: Activity, error: unknown): Promise<unknown> {
    warn(id, error)
    this.#unsaved.set(id, activity)
    return this.read(id).catch(() => {})
  }

  #show(id: string, { activity, generated, renamed, removed }: ThreadRecord, read: number): void {
    const row = this.#rows.get(id)
    if (row && row.read > read) return
    let thread: Thread | undefined
    if (activity && !removed) {
      const { updatedAt, status } = activity
      thread = { id, title: (renamed ?? generated ?? activity).title, updatedAt, status }
      if (RUNNING.includes(status)) void this.#repair(id)
    }
    const isSame = JSON.stringify(thread) === JSON.stringify(row?.thread)
    this.#rows.set(id, { thread: isSame ? row?.thread : thread, read })
    if (!isSame) this.#threads = undefined
    this.#onChange(removed && id)
  }

  #setStatus(status: ThreadsState['status']): void {
    this.#status = status
    this.#onChange()
  }
}

function newestFirst(first: Thread, second: Thread): number {
  return second.updatedAt - first.updatedAt || (first.id < second.id ? -1 : 1)
}

export function warn(id: string, error: unknown): void {
  logger.warn(`thread_id=<${id}> error=<${error}> | its row in the list of threads may be out of date`)
}
