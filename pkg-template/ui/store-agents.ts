import type { Agent } from '../agent/agent.js'
import type { GraphSource } from './graph-types.js'
import type { AgentStore } from './types.js'

/** Each store's agent, under the store's `subscribe`: that stays the same when a framework wraps the store in a proxy. */
export const storeAgents = /* @__PURE__ */ new WeakMap<AgentStore['subscribe'], Agent | GraphSource>()
