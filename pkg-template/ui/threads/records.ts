// What is stored about each thread beside its session. docs/stored-formats.md describes it.
import { StorageError } from '../../base/errors.js'
import { attempt } from '../../session/records.js'
import { listFolders, readAll, setBulkReader } from '../../storage/bulk.js'
import { isNamespaced, namespace } from '../../storage/namespace.js'
import type { Storage } from '../../storage/storage.js'
import type { Thread } from './types.js'

/** No session can have this name, so it is safe beside them in a namespace. */
const FOLDER = 'belay.threads/'
const VERSION = 1

export type Activity = Omit<Thread, 'id'>

/** Each part has a key of its own, so that tabs which change different parts cannot undo each other's change. */
export interface ThreadRecord {
  /** Its title is the first prompt. Written only under the thread's lock. */
  activity?: Activity
  generated?: { title: string }
  renamed?: { title: string }
  /** Outweighs the others. Until `isPurged`, some of the thread may still be stored. */
  removed?: { isPurged: boolean }
}

type Part = keyof ThreadRecord

export class ThreadRecords {
  readonly #storage: Storage
  /** A folder for each session. */
  readonly sessions: Storage

  constructor(storage: Storage) {
    this.#storage = storage
    this.sessions = namespace(storage, isNamespaced(storage) ? '' : 'session')
  }

  /** One thread's record, or with no id all of them. */
  async read(id?: string): Promise<Map<string, ThreadRecord>> {
    const records = new Map<string, ThreadRecord>()
    const decoder = new TextDecoder()
    const prefix = id ? `${FOLDER}${id}/` : FOLDER
    for (const [key, data] of await attempt(`read "${prefix}"`, () => readAll(this.#storage, prefix))) {
      const [, owner = '', part = ''] = key.split('/')
      const value = parse(decoder.decode(data))
      if (value?.version > VERSION) throw new StorageError(`A newer version of Belay wrote "${key}". Reload the page`)
      // What is lost with a damaged part is read from the session again, but a removal has to stand.
      if (value?.version === VERSION || part === 'removed')
        records.set(owner, { ...records.get(owner), [part]: value ?? {} })
    }
    return records
  }

  write<P extends Part>(id: string, part: P, value: ThreadRecord[P]): Promise<void> {
    const key = keyOf(id, part)
    const data = new TextEncoder().encode(JSON.stringify({ ...value, version: VERSION }))
    return attempt(`write "${key}"`, () => this.#storage.write(key, data))
  }

  delete(id: string, part: Part): Promise<void> {
    const key = keyOf(id, part)
    return attempt(`delete "${key}"`, () => this.#storage.delete(key))
  }

  async isRemoved(id: string): Promise<boolean> {
    const key = keyOf(id, 'removed')
    return !!(await attempt(`read "${key}"`, () => this.#storage.read(key)))
  }

  /** Deletes all of a thread but the mark of its removal. */
  purge(id: string): Promise<unknown> {
    return attempt(`delete the thread "${id}"`, async () => {
      const keys = await this.sessions.list(`${id}/`)
      const parts = ['activity', 'generated', 'renamed'] as const
      return Promise.all([
        ...keys.map((key) => this.sessions.delete(key)),
        ...parts.map((part) => this.delete(id, part)),
      ])
    })
  }

  /**
   * The sessions, as one thread's agent writes to them. A removal marks and then purges, and this writes and then
   * looks for the mark. So whichever order two tabs act in, one of them deletes what was written.
   * In the same way it lists and then looks, so that what a purge has half deleted is not taken for damage.
   */
  sessionsFor(id: string, removal: AbortController): Storage {
    const view = namespace(this.sessions, '')
    const isRemoved = async () => {
      if (await this.isRemoved(id)) removal.abort()
      return removal.signal.aborted
    }
    const unlessRemoved = async <T>(found: T[]) => ((await isRemoved()) ? [] : found)
    view.list = (prefix) => this.sessions.list(prefix).then(unlessRemoved)
    view.read = async (key) => (removal.signal.aborted ? null : this.sessions.read(key))
    setBulkReader(view, view, {
      readAll: (prefix) => readAll(this.sessions, prefix).then(unlessRemoved),
      listFolders: (folder) => listFolders(this.sessions, folder),
    })
    view.write = async (key, data) => {
      if (removal.signal.aborted) return
      try {
        await this.sessions.write(key, data)
      } finally {
        if (await isRemoved()) await view.delete(key)
      }
    }
    return view
  }
}

function keyOf(id: string, part: Part): string {
  return `${FOLDER}${id}/${part}`
}

function parse(text: string) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
