import { ConcurrentInvocationError, FailedStorageAction } from '../base/errors.js'
import { addressOf } from '../storage/namespace.js'
import type { Storage } from '../storage/storage.js'
import type { Layout } from './layout.js'
import { attempt } from './records.js'

export type Release = () => Promise<void>

/** The locks of a runtime that has no tabs and no Web Locks, such as Node 20. */
const heldInProcess = /* @__PURE__ */ new Set<string>()

/** Takes a conversation's lock without waiting for it. The browser releases it if the tab closes or crashes. */
export async function lock(storage: Storage, { folder }: Layout): Promise<Release> {
  const name = `belay:${addressOf(storage)}${folder}`
  const isBrowser = 'isSecureContext' in globalThis
  const release = await (isBrowser ? takeWebLock(name, folder) : takeProcessLock(name))
  if (release) return release
  throw new ConcurrentInvocationError(`Another tab or agent is running "${folder}". Try again when it has finished.`)
}

function takeWebLock(name: string, folder: string): Promise<Release | undefined> {
  if (!navigator.locks) {
    const why = 'durable runs need Web Locks, which browsers give only to pages on HTTPS or localhost'
    throw new FailedStorageAction(`lock "${folder}"`, why)
  }
  const request = () =>
    new Promise<Release | undefined>((resolve, reject) => {
      // The lock is held until the callback's promise resolves.
      const released = navigator.locks.request(name, { ifAvailable: true }, (granted) => {
        if (!granted) return resolve(undefined)
        return new Promise<void>((letGo) =>
          resolve(async () => {
            letGo()
            await released
          }),
        )
      })
      released.catch(reject)
    })
  return attempt(`lock "${folder}"`, request)
}

function takeProcessLock(name: string): Release | undefined {
  if (heldInProcess.has(name)) return undefined
  heldInProcess.add(name)
  return async () => void heldInProcess.delete(name)
}
