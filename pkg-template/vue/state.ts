import {
  type ComputedRef,
  computed,
  getCurrentInstance,
  inject,
  type MaybeRefOrGetter,
  onMounted,
  shallowRef,
  ssrContextKey,
  toValue,
  watch,
} from 'vue'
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
import { storeRef, useProvided } from './provider.js'

type Refs<State> = { readonly [Key in keyof State]-?: ComputedRef<State[Key]> }

/** A ref for each field of the store's state, its actions, and the agent. One that runs elsewhere is undefined. */
export type UseAgentResult<Output = unknown> = Refs<ChatState<Output> & { agent: Agent | undefined }> &
  Actions<AgentStore>

/** The same for a graph or a swarm. */
export type UseGraphResult = Refs<GraphState & { agent: GraphSource }> & Actions<AgentStore>

export type UseThreadsResult<Threads extends ThreadSource> = Refs<
  ReturnType<Threads['getSnapshot']> & OpenThread<Threads>
> &
  Actions<Threads>

/** An agent's state, which changes at most once a frame. With no argument, the agent is the one that is provided. */
export function useAgent<Output = unknown>(source?: MaybeRefOrGetter<AgentSource<Output>>): UseAgentResult<Output>
/** The same for a graph or a swarm, whose state has `nodes` too. */
export function useAgent(source: MaybeRefOrGetter<GraphOrStore>): UseGraphResult
export function useAgent(source?: MaybeRefOrGetter<ChatSource>): object {
  const store = useStore(source)
  return { ...refsAndActions(() => store.value), agent: computed(() => sourceOf(store.value)) }
}

/** The list of threads and its actions. Given an `id`, it opens that thread, and `agent` is its agent. */
export function useThreads<Threads extends ThreadSource>(
  threads: Threads,
  id?: MaybeRefOrGetter<string | undefined>,
): UseThreadsResult<Threads> {
  const opened = shallowRef<OpenThread<Threads>>(NO_THREAD)
  const report = (next: OpenThread<Threads>) => {
    opened.value = next
  }
  watchInPage(
    () => toValue(id),
    (shown) => openThread(threads, shown, report),
  )
  return { ...refsAndActions(() => threads), ...refsOf(opened) } as UseThreadsResult<Threads>
}

export function useStore(source?: MaybeRefOrGetter<ChatSource>): ComputedRef<AgentStore> {
  const given = source ? storeRef(source) : useProvided().store
  // When the agent goes, a component may be read once more before it unmounts.
  return computed((last) => provided(given.value ?? last, 'provideAgent()'))
}

export function useSnapshot<State>(getStore: () => Subscribable<State>): ComputedRef<State> {
  const instance = getCurrentInstance()
  // A component that has its element before it is mounted is hydrating, and must first draw what the server drew.
  const changes = shallowRef(instance?.vnode.el ? 0 : 1)
  watchInPage(getStore, (store) => {
    changes.value++
    return store.subscribe(() => changes.value++)
  })
  const isServer = instance && inject(ssrContextKey, null)
  return computed(() => (changes.value && !isServer ? getStore().getSnapshot() : getStore().getInitialSnapshot()))
}

/** Runs `start` for each value, and ends what it started. In a component it waits for mounting, so a server never does. */
export function watchInPage<T>(read: () => T, start: (value: T) => () => void): void {
  const begin = () => watch(read, (value, _, onCleanup) => onCleanup(start(value)), { immediate: true })
  if (getCurrentInstance()) onMounted(begin)
  else begin()
}

function refsAndActions(getStore: () => Subscribable): object {
  return { ...refsOf(useSnapshot(getStore)), ...currentActions(getStore) }
}

function refsOf(state: { readonly value: object }): object {
  return Object.fromEntries(Object.keys(state.value).map((key) => [key, computed(() => state.value[key as never])]))
}
