export { InMemoryStorage } from './in-memory.js'
export { IndexedDbStorage, type IndexedDbStorageConfig } from './indexed-db.js'
export type { Storage, StorageSearchResult } from './storage.js'
