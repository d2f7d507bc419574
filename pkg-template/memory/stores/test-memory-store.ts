export type { StoredMemory } from './stored.js'
export { type TestMemoryAddResult, TestMemoryStore, type TestMemoryStoreConfig } from './test.js'
