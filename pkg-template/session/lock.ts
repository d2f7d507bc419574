import { reloadIfCachedWithLock } from '../base/cached-page.js'
import { ConcurrentInvocationError, FailedStorageAction } from '../base/errors.js'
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

/** Takes a conversation's lock. The browser releases it if the tab closes or crashes. */
export async function lock(storage: Storage, layout: Lockable, waiting: Waiting = {}): Promise<Release> {
  const [name, { folder }] = [lockName(storage, layout), layout]
  const release = await (isBrowser() ? takeWebLock(name, folder, waiting) : takeProcessLock(name, waiting))
  if (release) return release
  throw new ConcurrentInvocationError(`Another tab or agent is running "${folder}". Try again when it has finished.`)
}

function takeWebLock(name: string, folder: string, { wait }: Waiting): Promise<Release | undefined> {
  if (!navigator.locks) {
    const why = 'durable runs need Web Locks, which browsers give only to pages on HTTPS or localhost'
    throw new FailedStorageAction(`lock "${folder}"`, why)
  }
  const request = () =>
    new Promise<Release | undefined>((resolve, reject) => {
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
  return attempt(`lock "${folder}"`, request)
}

export async function takeProcessLock(name: string, { wait }: Waiting): Promise<Release | undefined> {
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
