import { Unproxied } from '../base/unproxied.js'
import { listFolders, readAll, setBulkReader } from './bulk.js'
import { cleanKey, cleanPrefix } from './keys.js'
import type { Storage } from './storage.js'

/** Strands' mark on a view, so that each SDK finds its sessions in a view that the other made. */
const NAMESPACED = /* @__PURE__ */ Symbol.for('strands.storage.namespaced')

const addresses = /* @__PURE__ */ new WeakMap<Storage, string>()

/** Says which data a storage reaches: the same address in any tab means the same data. */
export function setAddress(storage: Storage, address: string): void {
  addresses.set(storage, address)
}

/** Storages of users' own all have the same address, since any two of them may reach the same data. */
export function addressOf(storage: Storage): string {
  return addresses.get(storage) ?? ''
}

export function isNamespaced(storage: Storage): boolean {
  return NAMESPACED in storage
}

/** Searches that only count words, which a ranked search does better. */
export const wordCounts = /* @__PURE__ */ new WeakSet<object>()

export function hasOwnSearch({ search }: Storage): boolean {
  return !!search && !wordCounts.has(search)
}

export function namespace(storage: Storage, prefix: string): Storage {
  const folder = cleanPrefix(`${cleanPrefix(prefix)}/`)
  const methods: Storage = {
    write: async (key, data) => storage.write(folder + cleanKey(key), data),
    read: async (key) => storage.read(folder + cleanKey(key)),
    delete: async (key) => storage.delete(folder + cleanKey(key)),
    list: async (start) => (await storage.list(folder + cleanPrefix(start))).map((key) => key.slice(folder.length)),
    namespace: (inner) => namespace(view, inner),
  }
  // A proxy of it would have no address.
  const view = Object.assign(new Unproxied(), methods)
  const search = storage.search?.bind(storage)
  if (search) {
    view.search = async (query) =>
      (await search(query))
        .filter(({ key }) => key.startsWith(folder))
        .map((result) => ({ ...result, key: result.key.slice(folder.length) }))
    if (!hasOwnSearch(storage)) wordCounts.add(view.search)
  }
  setAddress(view, addressOf(storage) + folder)
  setBulkReader(view, view, {
    readAll: async (start) =>
      (await readAll(storage, folder + cleanPrefix(start))).map(([key, data]) => [key.slice(folder.length), data]),
    listFolders: (inner) => listFolders(storage, folder + cleanPrefix(inner)),
  })
  return Object.assign(view, { [NAMESPACED]: true })
}
