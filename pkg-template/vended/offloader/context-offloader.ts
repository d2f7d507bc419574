export * from './plugin.js'
export { InMemoryStorage, type Storage } from './storage.js'
