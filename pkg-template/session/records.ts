import { StorageError, toError } from '../errors.js'
import type { Storage } from '../storage/storage.js'

/** Text under keys. Whatever the storage throws becomes a `StorageError` that names the key. */
export class Records {
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
  }

  async read(key: string): Promise<string | undefined> {
    const bytes = await attempt(`read "${key}"`, () => this.#storage.read(key))
    return bytes ? opening(`"${key}"`, () => new TextDecoder('utf-8', { fatal: true }).decode(bytes)) : undefined
  }

  write(key: string, text: string): Promise<void> {
    return attempt(`write "${key}"`, () => this.#storage.write(key, new TextEncoder().encode(text)))
  }

  delete(key: string): Promise<void> {
    return attempt(`delete "${key}"`, () => this.#storage.delete(key))
  }

  async list(prefix: string): Promise<string[]> {
    return attempt(`list "${prefix}"`, async () => [...(await this.#storage.list(prefix))].sort())
  }
}

/** Runs a call to a storage. `action` completes the sentence "Could not …". */
export async function attempt<T>(action: string, call: () => Promise<T>): Promise<T> {
  try {
    return await call()
  } catch (cause) {
    if (cause instanceof StorageError && cause.message.startsWith('Could not ')) throw cause
    throw new StorageError(`Could not ${action}: ${toError(cause).message}`, { cause })
  }
}

/** Runs code that makes sense of stored data, and blames that data if it throws. */
export function opening<T>(name: string, open: () => T): T {
  try {
    return open()
  } catch (cause) {
    throw new StorageError(`Could not open ${name}, and left it as it is: ${toError(cause).message}`, { cause })
  }
}
