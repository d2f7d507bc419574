import { readAll } from '../storage/bulk.js'
import type { SearchStrategy, Storage } from '../storage/storage.js'
import { KeywordIndex } from './keyword-index.js'

const indexes = /* @__PURE__ */ new WeakMap<Storage, KeywordIndex>()

/** Ranks a storage's keys and texts by their words, with BM25. It reads every value at each search. */
export const KeywordSearchStrategy: SearchStrategy = {
  async search(storage, query) {
    const values = new Map(await readAll(storage, ''))
    const index = indexes.get(storage) ?? new KeywordIndex()
    indexes.set(storage, index)
    index.keepOnly(values)
    const decoder = new TextDecoder()
    for (const [key, data] of values) index.set(key, `${key} ${decoder.decode(data)}`)
    return index.search(query)
  },
}
