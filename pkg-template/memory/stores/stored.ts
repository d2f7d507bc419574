import * as is from '../../base/options.js'
import { Unproxied } from '../../base/unproxied.js'
import type { JSONValue } from '../../content/json.js'
import { IndexedDbStorage } from '../../storage/indexed-db.js'
import { isNamespaced, namespace } from '../../storage/namespace.js'
import { type Storage, storageRule } from '../../storage/storage.js'
import { asKeyPart } from '../json-records.js'
import { MemoryManager } from '../manager.js'
import { ownStores } from '../own-store.js'
import type { ExtractionConfig, MemoryEntry, MemoryManagerConfig, MemoryStoreConfig, SearchOptions } from '../types.js'
import type { Folder } from './folder.js'

/** A memory as `list` gives it. */
export interface StoredMemory extends MemoryEntry {
  /** What `delete` takes. */
  id: string
}

type AnyFolder = Pick<Folder<unknown>, 'backlog' | 'warm' | 'clear' | 'deletions'>

const DEFAULT_RESULTS = 10

export function storeRules(): Record<string, is.Rule> {
  const name = is.required(is.text)
  return {
    name,
    description: is.string,
    maxSearchResults: is.positiveInteger,
    writable: is.boolean,
    storage: storageRule,
  }
}

/** A view that the user made is used as it is. */
export function folderIn(storage: Storage = new IndexedDbStorage(), root: string, name: string): Storage {
  return isNamespaced(storage) ? storage : namespace(storage, `${root}/${asKeyPart(name)}`)
}

/** When an extracted entry was said, by its metadata object, which passes through any subclass's `add`. */
const saidAts = /* @__PURE__ */ new WeakMap<object, number>()

export function saidAtOf(metadata: object | undefined): number | undefined {
  return metadata && saidAts.get(metadata)
}

/** What the stores on a `Storage` share. */
export abstract class StoredMemories extends Unproxied {
  readonly name: string
  readonly writable: boolean
  declare readonly description?: string
  declare readonly maxSearchResults?: number
  declare readonly extraction?: boolean | ExtractionConfig
  readonly #folder: AnyFolder

  /** @internal */
  constructor(config: MemoryStoreConfig, folder: AnyFolder) {
    super()
    const { name, writable = true, description, maxSearchResults, extraction } = config
    this.name = name
    this.writable = writable
    if (description !== undefined) this.description = description
    if (maxSearchResults !== undefined) this.maxSearchResults = maxSearchResults
    if (extraction !== undefined) this.extraction = extraction
    this.#folder = folder
    ownStores.set(this, {
      backlog: folder.backlog,
      attended: new Set(),
      deletions: () => folder.deletions(),
      addExtracted: (content, given, saidAt) => {
        const metadata = { ...given }
        saidAts.set(metadata, saidAt)
        return this.add(content, metadata)
      },
    })
  }

  abstract search(query: string, options?: SearchOptions): Promise<MemoryEntry[]>
  abstract add(content: string, metadata?: Record<string, JSONValue>): Promise<unknown>
  abstract list(): Promise<StoredMemory[]>
  /** Deletes one memory. No extraction from what was said before brings it back. */
  abstract delete(id: string): Promise<void>

  /** Starts to read the index, and does not wait for it. */
  async initialize(): Promise<void> {
    // The first search meets the same failure, and reports it.
    this.#folder.warm().catch(() => {})
  }

  /** Deletes every memory, and the messages that wait for extraction. */
  clear(): Promise<void> {
    return this.#folder.clear()
  }

  /** @internal Lets `Agent` take a plain config without importing the manager. */
  newManager(config: MemoryManagerConfig): MemoryManager {
    return new MemoryManager(config)
  }

  /** @internal */
  protected mostResults(options: SearchOptions | undefined, rule: is.Rule): number {
    const { maxSearchResults } = options ?? {}
    is.checkOptions('search', { maxSearchResults }, { maxSearchResults: rule })
    return maxSearchResults ?? this.maxSearchResults ?? DEFAULT_RESULTS
  }
}

export function checkText(method: string, name: string, value: unknown): void {
  if (!is.text.accepts(value)) throw new TypeError(`${method}: the ${name} must be text, but got ${is.describe(value)}`)
}
