import type { Agent } from '../agent/agent.js'
import { checkOptions, describe, type Rule } from '../base/options.js'
import { Actions } from './actions.js'
import { kit, type StandIn } from './ensemble.js'
import type { GraphSource, GraphStore } from './graph-types.js'
import { storeAgents } from './store-agents.js'
import type { AgentStore, AgentStoreOptions } from './types.js'
import { pricesRule } from './usage.js'

const stores = /* @__PURE__ */ new WeakMap<Agent | GraphSource, Actions>()

/** @internal */
export function storeOptionRules(): Record<keyof AgentStoreOptions, Rule> {
  return { prices: pricesRule() }
}

/**
 * The agent's store: always the same one. It does nothing until its first subscriber, its first action or the agent's
 * next run. Options replace those of an earlier call.
 */
export function getAgentStore<Output = unknown>(agent: Agent<Output>, options?: AgentStoreOptions): AgentStore<Output>
/** The store of a graph or a swarm. Its messages say which node spoke, and its state has the nodes. */
export function getAgentStore(graph: GraphSource, options?: AgentStoreOptions): GraphStore
export function getAgentStore(agent: Agent | GraphSource, options?: AgentStoreOptions): AgentStore | GraphStore {
  if (typeof agent?.stream !== 'function' || !('standIn' in agent || Array.isArray(agent.messages))) {
    throw new TypeError(`Expected an Agent, but got ${describe(agent)}`)
  }
  checkOptions('getAgentStore', options, storeOptionRules())
  const actions = stores.get(agent) ?? newActions('standIn' in agent ? (agent.standIn(kit) as StandIn) : agent, options)
  stores.set(agent, actions)
  storeAgents.set(actions.store.subscribe, agent)
  if (options && actions.chat.view.setPrices(options.prices)) actions.chat.publish()
  return actions.store
}

function newActions(agent: StandIn, options: AgentStoreOptions | undefined): Actions {
  const actions = new Actions(agent, options?.prices)
  Object.assign(actions.store, agent.refusals)
  return actions
}

/** @internal For an owner that is going away: a run that the store only follows in another tab goes on. */
export function stopOwnRun(store: AgentStore): void {
  const actions = stores.get(storeAgents.get(store.subscribe) as Agent)
  if (actions) actions.stopHere()
  else void store.stop()
}
