import * as is from '../base/options.js'

export interface StorageSearchResult {
  key: string
  /** Higher is more relevant. */
  score: number
  data?: Uint8Array
}

/** Bytes under string keys. Implement the four required methods to keep sessions anywhere. */
export interface Storage<ListQuery = string, SearchQuery = string> {
  /** Replaces the key's value, wholly or not at all, and resolves only once the value is safe. */
  write(key: string, data: Uint8Array): Promise<void>
  /** Gives `null` if the key has no value. */
  read(key: string): Promise<Uint8Array | null>
  /** Does nothing if the key has no value. */
  delete(key: string): Promise<void>
  /** The whole keys that start with a prefix, sorted. */
  list(query: ListQuery): Promise<string[]>
  /** A view of the keys under `prefix/`, which it leaves out of the keys that it takes and gives. */
  namespace?(prefix: string): Storage
  /** The keys that match, best first. */
  search?(query: SearchQuery): Promise<StorageSearchResult[]>
}

/** A way to search a storage. */
export interface SearchStrategy<S extends Storage = Storage, SearchQuery = string> {
  /** Called after each write, for a strategy that keeps an index. */
  index?: (storage: S, key: string, data: Uint8Array) => Promise<void>
  /** The keys that match, best first. */
  search(storage: S, query: SearchQuery): Promise<StorageSearchResult[]>
}

/** @internal */
export const storageRule = /* @__PURE__ */ is.withMethods(
  'a Storage, with write, read, delete and list',
  'write',
  'read',
  'delete',
  'list',
)
