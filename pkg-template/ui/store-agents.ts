import type { Agent } from '../agent/agent.js'
import type { Turns } from '../base/turns.js'
import type { GraphSource } from './graph-types.js'
import type { AgentStore } from './types.js'

/** Each store's agent, under the store's `subscribe`: that stays the same when a framework wraps the store in a proxy. */
export const storeAgents = /* @__PURE__ */ new WeakMap<AgentStore['subscribe'], Agent | GraphSource>()

/** Each store's actions that its state may not show yet, as while their files are read or they cross to a worker. */
export const unshownActions = /* @__PURE__ */ new WeakMap<AgentStore['subscribe'], Turns>()
