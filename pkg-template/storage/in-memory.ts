import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { randomUuid } from '../base/uuid.js'
import { cleanKey, cleanPrefix, copyBytes } from './keys.js'
import { namespace, setAddress, wordCounts } from './namespace.js'
import type { SearchStrategy, Storage, StorageSearchResult } from './storage.js'

/** A storage that lasts as long as the object does. Bytes are copied on the way in and out. */
export class InMemoryStorage extends Unproxied implements Storage {
  readonly #values = new Map<string, Uint8Array>()
  readonly #strategy: SearchStrategy | undefined

  /** A strategy replaces `search`, and is told of each write. */
  constructor(searchStrategy?: SearchStrategy) {
    super()
    is.checkOptions(
      'InMemoryStorage',
      { searchStrategy },
      { searchStrategy: is.withMethods('a SearchStrategy', 'search') },
    )
    this.#strategy = searchStrategy
    wordCounts.add(InMemoryStorage.prototype.search)
    // Its own copy is not among the `wordCounts`.
    if (searchStrategy) this.search = this.search.bind(this)
    setAddress(this, `memory:${randomUuid()}/`)
  }

  async write(key: string, data: Uint8Array): Promise<void> {
    this.#values.set(cleanKey(key), copyBytes(key, data))
    if (this.#strategy?.index) await this.#strategy.index(this, cleanKey(key), data)
  }

  async read(key: string): Promise<Uint8Array | null> {
    return this.#values.get(cleanKey(key))?.slice() ?? null
  }

  async delete(key: string): Promise<void> {
    this.#values.delete(cleanKey(key))
  }

  async list(prefix: string): Promise<string[]> {
    const start = cleanPrefix(prefix)
    return [...this.#values.keys()].filter((key) => key.startsWith(start)).sort()
  }

  namespace(prefix: string): Storage {
    return namespace(this, prefix)
  }

  /** Scores each entry by how many of the query's words are in its key or its text, in any letter case. */
  async search(query: string): Promise<StorageSearchResult[]> {
    if (this.#strategy) return this.#strategy.search(this, query)
    const wanted = [...wordsOf(query)]
    const decoder = new TextDecoder()
    const results = (await this.list('')).map((key) => {
      const words = wordsOf(`${key} ${decoder.decode(this.#values.get(key))}`)
      return { key, score: wanted.filter((word) => words.has(word)).length }
    })
    return results.filter(({ score }) => score > 0).sort((first, second) => second.score - first.score)
  }

  /** Deletes everything. */
  clear(): void {
    this.#values.clear()
  }
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}_]+/gu))
}
