import type { Agent } from '../agent/agent.js'
import type { GraphSource } from '../ui/graph-types.js'
import { storeAgents, unshownActions } from '../ui/store-agents.js'
import type { AgentStore } from '../ui/types.js'
import { attach } from './attach.js'
import { Mounts } from './mounts.js'
import type { Mounted } from './types.js'

/** A store with no agent in this page enters its own way of attaching here, under its `subscribe`. */
export const remoteStores = /* @__PURE__ */ new WeakMap<AgentStore['subscribe'], (mounted: Mounted) => () => void>()

/** What the store was made from, if that is in this page. */
export function sourceOf(store: AgentStore): Agent | GraphSource | undefined {
  return storeAgents.get(store.subscribe)
}

/** Undefined for a graph too, which has no tools or context of its own. */
export function agentOf(store: AgentStore): Agent | undefined {
  const source = sourceOf(store)
  return source && 'nodes' in source ? undefined : source
}

/** Keeps what is mounted attached to the store that is shown, and to those that it has left with a run unfinished. */
export class Provider<Render> extends Mounts<Render> {
  readonly #detachers = new Map<AgentStore['subscribe'], () => void>()
  #shown: AgentStore | undefined

  /** Attaches to this store. The one before is let go once it has nothing left to run. */
  show(store: AgentStore | undefined): void {
    const left = this.#shown
    this.#shown = store
    if (left) this.#releaseIfDone(left)
    if (!store || this.#detachers.has(store.subscribe)) return
    const agent = agentOf(store)
    const detach = agent ? attach(agent, this) : remoteStores.get(store.subscribe)?.(this)
    const unsubscribe = store.subscribe(() => this.#releaseIfDone(store))
    this.#detachers.set(store.subscribe, () => {
      this.#detachers.delete(store.subscribe)
      unsubscribe()
      detach?.()
    })
  }

  close(): void {
    for (const detach of this.#detachers.values()) detach()
  }

  #releaseIfDone(store: AgentStore): void {
    const isDone = store.getSnapshot().status.type === 'idle' && !agentOf(store)?.isInvoking
    if (!isDone || store.subscribe === this.#shown?.subscribe) return
    const unshown = unshownActions.get(store.subscribe)
    if (unshown?.pending) void unshown.last.then(() => this.#releaseIfDone(store))
    else this.#detachers.get(store.subscribe)?.()
  }
}
