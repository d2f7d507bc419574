export type { SearchStrategy, StorageSearchResult } from '../storage/storage.js'
export { KeywordSearchStrategy } from './keyword-strategy.js'
