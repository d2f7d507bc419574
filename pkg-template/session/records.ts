import { lostLock } from '../base/cached-page.js'
import { FailedStorageAction, toError } from '../base/errors.js'
import type { Storage } from '../storage/storage.js'
import { landedWrite, type Write, writeInOrder } from './write-order.js'

/** Stands between each call to the storage and its caller. */
export type Wait = <T>(call: Promise<T>) => Promise<T>

/** Text under keys. Whatever the storage throws becomes a `StorageError` that names the key. */
export class Records {
  readonly #storage: Storage
  readonly #wait: Wait
  /** The writes under way, with those that nobody waits for any more. None rejects. */
  readonly writing = new Set<Promise<unknown>>()

  constructor(storage: Storage, wait: Wait = (call) => call) {
    this.#storage = storage
    this.#wait = wait
  }

  async read(key: string): Promise<string | undefined> {
    const landed = landedWrite(this.#storage, key)
    if (landed) return landed.text
    const bytes = await this.#wait(attempt(`read "${key}"`, () => this.#storage.read(key)))
    return bytes ? opening(`"${key}"`, () => new TextDecoder('utf-8', { fatal: true }).decode(bytes)) : undefined
  }

  write(key: string, text: string): Promise<void> {
    const send = () => attempt(`write "${key}"`, () => this.#storage.write(key, new TextEncoder().encode(text)))
    return this.#change(key, { send, text })
  }

  delete(key: string): Promise<void> {
    return this.#change(key, { send: () => attempt(`delete "${key}"`, () => this.#storage.delete(key)) })
  }

  async list(prefix: string): Promise<string[]> {
    return this.#wait(attempt(`list "${prefix}"`, async () => [...(await this.#storage.list(prefix))].sort()))
  }

  #change(key: string, write: Write): Promise<void> {
    const written = writeInOrder(this.#storage, key, write)
    const forget = () => this.writing.delete(ended)
    const ended: Promise<unknown> = written.then(forget, forget)
    this.writing.add(ended)
    return this.#wait(written)
  }
}

/** Runs a call to a storage. `action` completes the sentence "Could not …". */
export async function attempt<T>(action: string, call: () => Promise<T>): Promise<T> {
  try {
    return await (lostLock ?? call())
  } catch (cause) {
    if (cause instanceof FailedStorageAction) throw cause
    throw new FailedStorageAction(action, toError(cause).message, { cause })
  }
}

/** Runs code that makes sense of stored data, and blames that data if it throws. */
export function opening<T>(name: string, open: () => T): T {
  try {
    return open()
  } catch (cause) {
    throw new FailedStorageAction(`open ${name}, and left it as it is`, toError(cause).message, { cause })
  }
}
