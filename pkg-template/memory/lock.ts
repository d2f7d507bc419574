import { lock, lockName, takeProcessLock } from '../session/lock.js'
import type { Storage } from '../storage/storage.js'

/** Waits for a folder's lock, and holds it during `work`. A page on plain HTTP can only lock against itself. */
export async function withLock<T>(storage: Storage, folder: string, work: () => Promise<T>): Promise<T> {
  const release = await (globalThis.isSecureContext === false
    ? takeProcessLock(lockName(storage, { folder }), { wait: true })
    : lock(storage, { folder }, { wait: true }))
  return work().finally(release)
}
