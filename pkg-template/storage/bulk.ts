// Reading many keys at once. Any storage can do it through `list` and `read`, and ours have a quicker way.
import type { Storage } from './storage.js'

export type Entry = [key: string, data: Uint8Array]

interface BulkReader {
  readAll(prefix: string): Promise<Entry[]>
  listFolders(folder: string): Promise<string[]>
}

/** The quicker way, and the methods that it stands for. */
type Shortcut = BulkReader & Pick<Storage, 'read' | 'list'>

const MOST_TRIES = 3

const shortcuts = /* @__PURE__ */ new WeakMap<Storage, Shortcut>()

export function setBulkReader(storage: Storage, { read, list }: Storage, reader: BulkReader): void {
  shortcuts.set(storage, { ...reader, read, list })
}

/** A `read` or `list` that was overridden, perhaps to decrypt, has to be called. */
function bulkReaderOf(storage: Storage): BulkReader | undefined {
  const shortcut = shortcuts.get(storage)
  return shortcut?.read === storage.read && shortcut.list === storage.list ? shortcut : undefined
}

/** Every key that starts with the prefix, and its value, sorted by key. */
export async function readAll(storage: Storage, prefix: string): Promise<Entry[]> {
  const reader = bulkReaderOf(storage)
  if (reader) return reader.readAll(prefix)
  for (let tries = 1; ; tries++) {
    const keys = [...(await storage.list(prefix))].sort()
    const read = await Promise.all(keys.map(async (key) => [key, await storage.read(key)]))
    const entries = read.filter((entry): entry is Entry => !!entry[1])
    // A key that has gone since it was listed may have been replaced by one that was not.
    if (entries.length === keys.length || tries === MOST_TRIES) return entries
  }
}

/** The names of the folders directly inside one, which is `''` or ends in a slash. */
export async function listFolders(storage: Storage, folder: string): Promise<string[]> {
  const reader = bulkReaderOf(storage)
  if (reader) return reader.listFolders(folder)
  const keys = await storage.list(folder)
  return [...new Set(keys.flatMap((key) => key.slice(folder.length).split('/', 2).slice(0, -1)))]
}
