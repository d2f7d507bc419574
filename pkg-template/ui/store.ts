import type { Agent } from '../agent/agent.js'
import { checkOptions, describe, type Rule } from '../base/options.js'
import { Actions } from './actions.js'
import { storeAgents } from './store-agents.js'
import type { AgentStore, AgentStoreOptions } from './types.js'
import { pricesRule } from './usage.js'

const stores = /* @__PURE__ */ new WeakMap<Agent, Actions>()

/** @internal */
export function storeOptionRules(): Record<keyof AgentStoreOptions, Rule> {
  return { prices: pricesRule() }
}

/**
 * The agent's store: always the same one. It does nothing until its first subscriber, its first action or the agent's
 * next run. Options replace those of an earlier call.
 */
export function getAgentStore<Output = unknown>(agent: Agent<Output>, options?: AgentStoreOptions): AgentStore<Output> {
  if (typeof agent?.stream !== 'function' || !Array.isArray(agent.messages)) {
    throw new TypeError(`Expected an Agent, but got ${describe(agent)}`)
  }
  checkOptions('getAgentStore', options, storeOptionRules())
  const actions = stores.get(agent) ?? new Actions(agent, options?.prices)
  stores.set(agent, actions)
  storeAgents.set(actions.store.subscribe, agent)
  if (options && actions.chat.view.setPrices(options.prices)) actions.chat.publish()
  return actions.store as AgentStore<Output>
}

/** @internal For an owner that is going away: a run that the store only follows in another tab goes on. */
export function stopOwnRun(store: AgentStore): void {
  const actions = stores.get(storeAgents.get(store.subscribe) as Agent)
  if (actions) actions.stopHere()
  else void store.stop()
}
