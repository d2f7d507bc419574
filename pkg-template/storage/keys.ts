// Keys are paths, so that a key which works here also works in a storage made of files.
import { StorageError } from '../base/errors.js'
import { describe } from '../base/options.js'

/** Without leading or repeated slashes. */
export function cleanPrefix(prefix: string): string {
  if (typeof prefix !== 'string' || prefix.includes('\\') || prefix.split('/').includes('..')) {
    throw new StorageError(`A storage key must be a string with no backslash or ".." part, but got ${describe(prefix)}`)
  }
  return prefix.replace(/\/+/g, '/').replace(/^\//, '')
}

/** Without leading, repeated or trailing slashes. */
export function cleanKey(key: string): string {
  const clean = cleanPrefix(key).replace(/\/$/, '')
  if (!clean) throw new StorageError('A storage key must not be empty')
  return clean
}

/** A copy that holds only these bytes, even if they are a view of a larger buffer. */
export function copyBytes(key: string, data: Uint8Array): Uint8Array {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice()
  throw new StorageError(`The value for "${key}" must be a Uint8Array, but got ${describe(data, true)}`)
}
