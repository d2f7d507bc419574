import { fromStore, writable } from 'svelte/store'
import type { Agent } from '../agent/agent.js'
import { sourceOf } from '../mount/provider.js'
import { currentActions, NO_THREAD, openThread, provided } from '../mount/stores.js'
import type {
  Actions,
  AgentSource,
  ChatSource,
  GraphOrStore,
  OpenThread,
  Subscribable,
  ThreadSource,
} from '../mount/types.js'
import type { GraphSource, GraphState } from '../ui/graph-types.js'
import type { AgentStore, ChatState } from '../ui/types.js'
import { storeOf, useProvided } from './provider.js'
import { type MaybeGetter, read, snapshotOf, watch } from './reactivity.js'

/** The store's state, as getters, its actions, and the agent. One that runs elsewhere is undefined. */
export interface UseAgentResult<Output = unknown> extends ChatState<Output>, Actions<AgentStore> {
  readonly agent: Agent | undefined
}

/** The same for a graph or a swarm. */
export interface UseGraphResult extends GraphState, Actions<AgentStore> {
  readonly agent: GraphSource
}

export type UseThreadsResult<Threads extends ThreadSource> = ReturnType<Threads['getSnapshot']> &
  Actions<Threads> &
  OpenThread<Threads>

/** An agent's state, which changes at most once a frame. With no argument, the agent is the one that is provided. */
export function useAgent<Output = unknown>(source?: MaybeGetter<AgentSource<Output>>): UseAgentResult<Output>
/** The same for a graph or a swarm, whose state has `nodes` too. */
export function useAgent(source: MaybeGetter<GraphOrStore>): UseGraphResult
export function useAgent(source?: MaybeGetter<ChatSource>): object {
  const getStore = useStore(source)
  return addGetters(stateAndActions(getStore), () => ({ agent: sourceOf(getStore()) }))
}

/** The list of threads and its actions. Given an `id`, it opens that thread, and `agent` is its agent. */
export function useThreads<Threads extends ThreadSource>(
  threads: Threads,
  id?: MaybeGetter<string | undefined>,
): UseThreadsResult<Threads> {
  const opened = fromStore(writable<OpenThread<Threads>>(NO_THREAD))
  let cancel: (() => void) | undefined
  const open = (shown: string | undefined) => {
    cancel?.()
    cancel = openThread(threads, shown, (next) => {
      opened.current = next
    })
  }
  watch(
    () => read(id),
    open,
    () => cancel?.(),
  )
  const result = stateAndActions(() => threads)
  return addGetters(result, () => opened.current) as UseThreadsResult<Threads>
}

export function useStore(source?: MaybeGetter<ChatSource>): () => AgentStore {
  const getStore = source ? () => storeOf(source) : useProvided().getStore
  let last: AgentStore | undefined
  // When the agent goes, a component may be read once more before it unmounts.
  return () => (last = provided(getStore() ?? last, 'provideAgent()'))
}

function stateAndActions(getStore: () => Subscribable): object {
  return addGetters(currentActions(getStore), () => snapshotOf(getStore()))
}

function addGetters(target: object, getState: () => object): object {
  for (const key of Object.keys(getState())) {
    Object.defineProperty(target, key, { get: () => getState()[key as never], enumerable: true })
  }
  return target
}
