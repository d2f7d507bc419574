export { getAgentStore } from './store.js'
export type * from './types.js'
