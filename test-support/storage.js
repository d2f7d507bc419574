import { InMemoryStorage } from 'belay-agents/storage'

export const FOLDER = 'session/default-session/scopes/agent/agent/'
export const LATEST = `${FOLDER}snapshots/snapshot_latest.json`

export const readText = async (storage, key) => new TextDecoder().decode(await storage.read(key))
export const readJson = async (storage, key) => JSON.parse(await readText(storage, key))

/** Writes bytes as they are, text as UTF-8, and anything else as JSON. */
export function put(storage, key, value) {
  if (value instanceof Uint8Array) return storage.write(key, value)
  return storage.write(key, new TextEncoder().encode(typeof value === 'string' ? value : JSON.stringify(value)))
}

export async function contentsOf(storage) {
  const keys = await storage.list('')
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await storage.read(key)])))
}

export async function storageWith(contents) {
  const storage = new InMemoryStorage()
  for (const [key, value] of Object.entries(contents)) await put(storage, key, value)
  return storage
}

/** The same data under other locks, as a browser finds it after a crash. */
export const copyOf = async (storage) => storageWith(await contentsOf(storage))

/** `stuck()` hangs until `release()`, which resolves once what was waiting has run. `reached` is its first call. */
export function hang() {
  let reach, open
  const reached = new Promise((resolve) => (reach = resolve))
  const opened = new Promise((resolve) => (open = resolve))
  return { reached, stuck: () => reach() ?? opened, release: () => open() ?? new Promise(setImmediate) }
}

/** Makes a storage's method await `before` first, on the calls for which `when(key, count)` holds. */
export function hangIn(storage, method, before, when = () => true) {
  const call = storage[method].bind(storage)
  let count = 0
  storage[method] = async (key, data) => {
    if (when(key, ++count)) await before()
    return call(key, data)
  }
  return storage
}
