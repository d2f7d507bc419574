export { type FileMemoryExtractionConfig, FileMemoryStore, type FileMemoryStoreConfig } from './file.js'
export type { StoredMemory } from './stored.js'
