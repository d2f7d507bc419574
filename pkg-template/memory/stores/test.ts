import * as is from '../../base/options.js'
import type { JSONValue } from '../../content/json.js'
import { fingerprint } from '../../search/keyword-index.js'
import { InMemoryStorage } from '../../storage/in-memory.js'
import type { Storage } from '../../storage/storage.js'
import { extractionRule } from '../config.js'
import { parseRecord, recordText } from '../json-records.js'
import type { MemoryEntry, MemoryStore, MemoryStoreConfig, SearchOptions } from '../types.js'
import { Folder } from './folder.js'
import { checkText, folderIn, StoredMemories, type StoredMemory, saidAtOf, storeRules } from './stored.js'

export interface TestMemoryStoreConfig extends MemoryStoreConfig {
  /** With false and no `storage`, entries last as long as the store object does. The default is true. */
  persist?: boolean
  /** The default is `new IndexedDbStorage()`. Entries go under `test-memory/<name>/`, unless it is a namespace. */
  storage?: Storage
}

export interface TestMemoryAddResult {
  id: string
}

interface Fact extends StoredMemory {
  createdAt: number
}

const keyOf = (id: string) => `${id}.json`

/** Memories as separate entries, each with its metadata. The same text is kept only once. */
export class TestMemoryStore extends StoredMemories implements MemoryStore {
  readonly #folder: Folder<Fact>
  #lastCreatedAt = 0

  constructor(config: TestMemoryStoreConfig) {
    is.checkOptions('TestMemoryStore', config, {
      ...storeRules(),
      extraction: extractionRule(),
      persist: is.boolean,
      path: is.refused('a page has no files. Pass "storage"'),
    })
    const { name, storage = config.persist === false ? new InMemoryStorage() : undefined } = config
    const folder = new Folder<Fact>(folderIn(storage, 'test-memory', name), {
      keys: /^\w+\.json$/,
      parse(key, text) {
        const fact = parseRecord<Fact>(key, text)
        return typeof fact?.content === 'string' ? fact : undefined
      },
      searchedText: ({ content }) => content,
      compare: (first, second) => second.createdAt - first.createdAt,
    })
    super(config, folder)
    this.#folder = folder
  }

  /** Each result's metadata has its `_relevanceScore`. Of equals, the newest is first. */
  async search(query: string, options?: SearchOptions): Promise<MemoryEntry[]> {
    const found = await this.#folder.search(query, this.mostResults(options, is.positiveInteger))
    return found.map(([{ content, metadata }, score]) => ({
      content,
      metadata: { ...structuredClone(metadata), _relevanceScore: score },
    }))
  }

  async add(content: string, metadata?: Record<string, JSONValue>): Promise<TestMemoryAddResult> {
    if (!this.writable) throw new TypeError(`add: the store "${this.name}" is not writable`)
    checkText('add', 'content', content)
    const id = fingerprint(content.trim().normalize())
    // A fraction keeps the order of those that are added in one millisecond.
    this.#lastCreatedAt = Math.max(Date.now(), this.#lastCreatedAt + 0.001)
    const hasMetadata = Object.keys(metadata ?? {}).length > 0
    const text = recordText({ id, content, ...(hasMetadata && { metadata }), createdAt: this.#lastCreatedAt })
    await this.#folder.update(keyOf(id), (known) => (known ? undefined : text), saidAtOf(metadata))
    return { id }
  }

  /** Every entry, newest first. */
  async list(): Promise<StoredMemory[]> {
    const facts = await this.#folder.list()
    return facts.map(({ id, content, metadata }) => ({
      id,
      content,
      ...(metadata && { metadata: structuredClone(metadata) }),
    }))
  }

  async delete(id: string): Promise<void> {
    checkText('delete', 'id', id)
    await this.#folder.delete(keyOf(id))
  }
}
