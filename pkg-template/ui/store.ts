import type { Agent } from '../agent/agent.js'
import { describe } from '../base/options.js'
import { Chat } from './chat.js'
import { storeAgents } from './store-agents.js'
import type { AgentStore } from './types.js'

const stores = /* @__PURE__ */ new WeakMap<Agent, AgentStore>()

/** The agent's store: always the same one. It does nothing until its first subscriber or action. */
export function getAgentStore(agent: Agent): AgentStore {
  if (typeof agent?.stream !== 'function' || !Array.isArray(agent.messages)) {
    throw new TypeError(`Expected an Agent, but got ${describe(agent)}`)
  }
  const store = stores.get(agent) ?? new Chat(agent)
  stores.set(agent, store)
  storeAgents.set(store.subscribe, agent)
  return store
}
