export { type AgentStore, getAgentStore, type SendOptions } from './store.js'
export type * from './types.js'
