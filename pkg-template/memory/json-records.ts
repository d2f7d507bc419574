import { StorageError } from '../base/errors.js'
import { isObject } from '../base/options.js'
import type { Storage } from '../storage/storage.js'

const VERSION = 1

export function recordText(record: object): string {
  return JSON.stringify({ version: VERSION, ...record })
}

export async function writeRecord(storage: Storage, key: string, record: object): Promise<void> {
  await storage.write(key, new TextEncoder().encode(recordText(record)))
}

export async function readRecord<T>(storage: Storage, key: string): Promise<T | undefined> {
  const data = await storage.read(key)
  return data ? parseRecord(key, new TextDecoder().decode(data)) : undefined
}

/** Gives nothing for a damaged record. One from a later release is refused, so that it is not taken for damaged. */
export function parseRecord<T>(key: string, text: string): T | undefined {
  let record: unknown
  try {
    record = JSON.parse(text)
  } catch {
    return undefined
  }
  if (!isObject(record) || typeof record.version !== 'number') return undefined
  if (record.version === VERSION) return record as T
  throw new StorageError(`"${key}" is from a newer version of Belay, and was left untouched. Reload the page`)
}

/** A name as one part of a key, so that no store's folder is inside another's. */
export function asKeyPart(name: string): string {
  return name.replace(/[/\\%]|^\.(?=\.?$)/g, (character) => `%${character.charCodeAt(0).toString(16)}`)
}
