import { useContext, useEffect, useMemo, useState, useSyncExternalStore } from 'react'
import type { Agent } from '../agent/agent.js'
import { sourceOf } from '../mount/provider.js'
import { actionsOf, NO_THREAD, openThread, provided } from '../mount/stores.js'
import type { Actions, ChatSource, GraphOrStore, OpenThread, Subscribable, ThreadSource } from '../mount/types.js'
import type { GraphSource, GraphState } from '../ui/graph-types.js'
import type { AgentStore, ChatState } from '../ui/types.js'
import { Provided } from './provider.js'
import { useSource } from './source.js'

/** The state of the agent's store, its actions, and the agent. One that runs elsewhere is undefined. */
export interface UseAgentResult<Found = Agent, Output = unknown> extends ChatState<Output>, Actions<AgentStore> {
  readonly agent: Found
}

/** The same for a graph or a swarm. */
export interface UseGraphResult extends GraphState, Actions<AgentStore> {
  readonly agent: GraphSource
}

export type UseThreadsResult<Threads extends ThreadSource> = ReturnType<Threads['getSnapshot']> &
  Actions<Threads> &
  OpenThread<Threads>

/** Draws a component from a store's state, at most once a frame. With no argument, the store is the provider's. */
export function useAgent<Output = unknown>(
  source?: AgentStore<Output> | (() => AgentStore<Output>),
): UseAgentResult<Agent | undefined, Output>
/**
 * Draws a component from an agent's state, at most once a frame.
 *
 * Given a function, it makes the agent once, and stops its run when the component unmounts. Given an agent, it shares
 * that agent's state with every other component, and a run outlives them.
 */
export function useAgent<Output = unknown>(
  source: Agent<Output> | (() => Agent<Output>),
): UseAgentResult<Agent<Output>, Output>
/** The same for a graph or a swarm, whose state has `nodes` too. */
export function useAgent(source: GraphOrStore | (() => GraphOrStore)): UseGraphResult
export function useAgent(source?: ChatSource | (() => ChatSource)): object {
  const inherited = useContext(Provided)?.store
  const store = provided(useSource(source) ?? inherited, '<AgentProvider>')
  const state = useSnapshot(store)
  return useMemo(() => ({ ...state, ...actionsOf(store), agent: sourceOf(store) }), [state, store])
}

/** The list of threads and its actions. Given an `id`, it opens that thread, and `agent` is its agent. */
export function useThreads<Threads extends ThreadSource>(threads: Threads, id?: string): UseThreadsResult<Threads> {
  const state = useSnapshot(threads)
  const [opened, setOpened] = useState<OpenThread<Threads>>(NO_THREAD)
  useEffect(() => openThread(threads, id, setOpened), [threads, id])
  return useMemo(
    () => ({ ...state, ...actionsOf(threads), ...opened }) as UseThreadsResult<Threads>,
    [state, threads, opened],
  )
}

function useSnapshot<State>(store: Subscribable<State>): State {
  return useSyncExternalStore(store.subscribe, store.getSnapshot, store.getInitialSnapshot)
}
