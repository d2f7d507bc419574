export { getAgentStore } from './store.js'
export { createThreads } from './threads/threads.js'
export type * from './threads/types.js'
export type * from './types.js'
