import { lostLock } from '../base/cached-page.js'
import { FailedStorageAction, toError } from '../base/errors.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { type Entry, setBulkReader } from './bulk.js'
import { cleanKey, cleanPrefix, copyBytes } from './keys.js'
import { namespace, setAddress } from './namespace.js'
import type { Storage } from './storage.js'

export interface IndexedDbStorageConfig {
  /** The database's name, which nothing else on the origin may use. The default is `belay`. */
  name?: string
}

const DATABASE_VERSION = 1
const STORE = 'values'
const KEYS_PER_PAGE = 100

/** What IndexedDB's errors mean to a user, by name. */
const MEANINGS: Record<string, string> = {
  QuotaExceededError: "the site's storage quota is full. Delete old sessions, or free some disk space",
  VersionError: 'the database is from a newer version of Belay, and was left untouched. Reload the page',
  SecurityError: 'the browser denies this page storage, as it does in a sandboxed frame or when site data is blocked',
  NotFoundError: 'something else made a database of that name. Pass another "name" to IndexedDbStorage',
}

/** How a connection fails once the browser has closed it, as iOS does to a page in the background. */
const LOST_CONNECTION = ['InvalidStateError', 'UnknownError', 'AbortError', 'TransactionInactiveError']

/** A write of one key, or with no bytes its deletion. */
interface Change {
  path: string
  bytes?: Uint8Array
  /** The outcome of the key's next change, if one was asked for before this one had ended. */
  next?: Promise<void>
  /** It was not tried again, since that could undo the next. */
  isSkipped?: boolean
}

type Ask<T> = (store: IDBObjectStore, isRepeat: boolean) => { result: T } | undefined

/** A storage in the browser's IndexedDB, shared by the origin's tabs and workers. It connects when first used. */
export class IndexedDbStorage extends Unproxied implements Storage {
  readonly #name: string
  #connection: Promise<IDBDatabase> | undefined
  /** The deletes of a transaction that has not begun. */
  #deleting: { changes: Change[]; done: Promise<unknown> } | undefined
  /** Each key's latest change, until it has ended. */
  readonly #changing = new Map<string, Change>()

  constructor(config?: IndexedDbStorageConfig) {
    super()
    is.checkOptions('IndexedDbStorage', config, { name: is.text })
    this.#name = config?.name ?? 'belay'
    setAddress(this, `indexeddb:${this.#name}/`)
    setBulkReader(this, IndexedDbStorage.prototype, {
      readAll: (prefix) => this.#readAll(cleanPrefix(prefix)),
      listFolders: (folder) => this.#listFolders(cleanPrefix(folder)),
    })
  }

  /** Resolves once the browser has flushed the value to disk. */
  async write(key: string, data: Uint8Array): Promise<void> {
    const change = { path: cleanKey(key), bytes: copyBytes(key, data) }
    const ask: Ask<unknown> = (store, isRepeat) => void apply(change, store, isRepeat)
    await this.#follow(change, this.#transact(`write "${change.path}"`, 'readwrite', ask))
  }

  async read(key: string): Promise<Uint8Array | null> {
    const path = cleanKey(key)
    return (await this.#transact(`read "${path}"`, 'readonly', (store) => store.get(path))) ?? null
  }

  /** Deletes that are asked for together share a transaction, and so one flush to disk. */
  async delete(key: string): Promise<void> {
    const path = cleanKey(key)
    if (!this.#deleting) {
      const changes: Change[] = []
      const done = this.#transact(`delete "${path}"`, 'readwrite', (store, isRepeat): undefined => {
        this.#deleting = undefined
        for (const change of changes) apply(change, store, isRepeat)
      })
      this.#deleting = { changes, done }
    }
    const change = { path }
    this.#deleting.changes.push(change)
    await this.#follow(change, this.#deleting.done)
  }

  async list(prefix: string): Promise<string[]> {
    const start = cleanPrefix(prefix)
    const request = (store: IDBObjectStore) => store.getAllKeys(startingWith(start))
    return (await this.#transact(`list "${start}"`, 'readonly', request)) as string[]
  }

  namespace(prefix: string): Storage {
    return namespace(this, prefix)
  }

  /** A change that was skipped ends as the one that took its place does. */
  #follow(change: Change, transaction: Promise<unknown>): Promise<void> {
    const { path } = change
    const outcome = transaction
      .then(() => (change.isSkipped ? change.next : undefined))
      .finally(() => this.#changing.get(path) === change && this.#changing.delete(path))
    const earlier = this.#changing.get(path)
    if (earlier) earlier.next = outcome
    this.#changing.set(path, change)
    return outcome
  }

  async #readAll(start: string): Promise<Entry[]> {
    let keys: IDBRequest<IDBValidKey[]>
    const values = await this.#transact(`read "${start}"`, 'readonly', (store) => {
      keys = store.getAllKeys(startingWith(start))
      return store.getAll(startingWith(start))
    })
    return values.map((value, index) => [keys.result[index] as string, value])
  }

  /** Skips the rest of a large folder. Each page of keys has its own transaction, so that no write waits for long. */
  async #listFolders(folder: string): Promise<string[]> {
    const names = new Set<string>()
    for (let from = folder; ; ) {
      const ask = (store: IDBObjectStore) => store.getAllKeys(IDBKeyRange.bound(from, `${folder}\uffff`), KEYS_PER_PAGE)
      const keys = (await this.#transact(`list "${folder}"`, 'readonly', ask)) as string[]
      for (const key of keys) {
        const [name, inner] = key.slice(folder.length).split('/') as [string, string?]
        if (inner) names.add(name)
        from = inner ? `${folder}${name}/\uffff` : `${key}\0`
      }
      if (keys.length < KEYS_PER_PAGE) return [...names]
    }
  }

  async #transact<T>(action: string, mode: IDBTransactionMode, ask: Ask<T>) {
    // A later delete must not overtake this call.
    this.#deleting = undefined
    for (let isRepeat = false; ; isRepeat = true) {
      this.#connection ??= this.#connect()
      const connection = this.#connection
      try {
        const transaction = (await connection).transaction(STORE, mode, { durability: 'strict' })
        const request = ask(transaction.objectStore(STORE), isRepeat)
        // A request succeeds before its transaction commits, and a full quota shows only then.
        return await new Promise<T>((resolve, reject) => {
          transaction.oncomplete = () => resolve(request?.result as T)
          transaction.onabort = () =>
            reject(transaction.error ?? new DOMException('the browser aborted the transaction', 'AbortError'))
        })
      } catch (cause) {
        // Browsers lose connections without a word. Another call may have replaced this one already.
        if (this.#connection === connection) this.#disconnect()
        const { name, message } = toError(cause)
        if (!isRepeat && LOST_CONNECTION.includes(name) && !lostLock) continue
        this.#deleting = undefined
        const why = MEANINGS[name] ?? message
        throw new FailedStorageAction(`${action} in the IndexedDB database "${this.#name}"`, why, { cause })
      }
    }
  }

  async #connect(): Promise<IDBDatabase> {
    if (!globalThis.indexedDB) throw new Error('IndexedDB is not available here. Use another storage')
    const request = indexedDB.open(this.#name, DATABASE_VERSION)
    request.onupgradeneeded = () => request.result.createObjectStore(STORE)
    const database = await new Promise<IDBDatabase>((resolve, reject) => {
      request.onsuccess = () => resolve(request.result)
      request.onerror = () => reject(request.error)
    })
    // An open connection would block another tab that deletes or upgrades the database.
    database.onversionchange = () => this.#disconnect()
    database.onclose = () => this.#disconnect()
    return database
  }

  #disconnect(): void {
    this.#connection?.then((database) => database.close()).catch(() => {})
    this.#connection = undefined
  }
}

function apply(change: Change, store: IDBObjectStore, isRepeat: boolean): void {
  if (isRepeat && change.next) change.isSkipped = true
  else if (change.bytes) store.put(change.bytes, change.path)
  else store.delete(change.path)
}

function startingWith(prefix: string): IDBKeyRange {
  return IDBKeyRange.bound(prefix, `${prefix}\uffff`)
}
