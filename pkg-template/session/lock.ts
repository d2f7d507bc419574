import { reloadIfCachedWithLock } from '../base/cached-page.js'
import { ConcurrentInvocationError } from '../base/errors.js'
import { addressOf } from '../storage/namespace.js'
import type { Storage } from '../storage/storage.js'
import type { Layout } from './layout.js'
import { attempt } from './records.js'

export type Release = () => Promise<void>

type Lockable = Pick<Layout, 'folder'>

export interface Waiting {
  wait?: boolean | undefined
}

/** The locks of a runtime that has no tabs and no Web Locks, such as Node 20. Each resolves when it is released. */
const heldInProcess = /* @__PURE__ */ new Map<string, Promise<void>>()

const isBrowser = () => 'isSecureContext' in globalThis

export function lockName(storage: Storage, { folder }: Lockable): string {
  return `belay:${addressOf(storage)}${folder}`
}

/** Takes a conversation's lock, which has to hold against every other tab. */
export async function lock(storage: Storage, layout: Lockable, { wait }: Waiting = {}): Promise<Release> {
  const { folder } = layout
  const release = await attempt(`lock "${folder}"`, () => {
    if (!isBrowser() || navigator.locks) return takeLock(lockName(storage, layout), wait)
    throw new Error('durable runs need Web Locks, which browsers give only to pages on HTTPS or localhost')
  })
  if (release) return release
  throw new ConcurrentInvocationError(`Another tab or agent is running "${folder}". Try again when it has finished.`)
}

/** Waits for a folder's lock, and holds it during `work`. */
export async function withLock<T>(storage: Storage, folder: string, work: () => Promise<T>): Promise<T> {
  const release = await attempt(`lock "${folder}"`, () => takeLock(lockName(storage, { folder }), true))
  return work().finally(release)
}

/**
 * Gives nothing if someone has the lock, unless it is to `wait`. The browser releases it if the tab closes or crashes.
 * A page on plain HTTP can only lock against itself.
 */
export function takeLock(name: string, wait = false): Promise<Release | undefined> {
  return isBrowser() && navigator.locks ? takeWebLock(name, wait) : takeProcessLock(name, wait)
}

function takeWebLock(name: string, wait: boolean): Promise<Release | undefined> {
  return new Promise((resolve, reject) => {
    // The lock is held until the callback's promise resolves.
    const released = navigator.locks.request(name, { ifAvailable: !wait }, (granted) => {
      if (!granted) return resolve(undefined)
      const stopWatching = reloadIfCachedWithLock()
      return new Promise<void>((letGo) =>
        resolve(async () => {
          stopWatching()
          letGo()
          await released
        }),
      )
    })
    released.catch(reject)
  })
}

async function takeProcessLock(name: string, wait: boolean): Promise<Release | undefined> {
  for (let held = heldInProcess.get(name); held; held = heldInProcess.get(name)) {
    if (!wait) return undefined
    await held
  }
  let letGo: () => void
  heldInProcess.set(name, new Promise((resolve) => (letGo = resolve)))
  return async () => {
    heldInProcess.delete(name)
    letGo()
  }
}
