import {
  type ComputedRef,
  computed,
  getCurrentInstance,
  inject,
  type MaybeRefOrGetter,
  nextTick,
  onMounted,
  onUnmounted,
  provide,
  toRaw,
  toValue,
  type VNodeChild,
  watch,
} from 'vue'
import { Provider } from '../mount/provider.js'
import { provided, toStore } from '../mount/stores.js'
import type { ChatSource, ToolCallProps } from '../mount/types.js'
import type { AgentStore } from '../ui/types.js'

export type Render = (call: ToolCallProps) => VNodeChild

interface Provided {
  mounts: Provider<Render>
  store: ComputedRef<AgentStore | undefined>
}

const KEY = /* @__PURE__ */ Symbol()

/** `inject` does not see what the component itself has provided. */
const own = /* @__PURE__ */ new WeakMap<object, Provided>()

/**
 * Gives this component and its children an agent, and gives the agent their tools and context. The source may change,
 * and may be undefined while a thread is being opened.
 */
export function provideAgent(source: MaybeRefOrGetter<ChatSource | undefined>): void {
  const instance = getCurrentInstance()
  if (!instance) throw new TypeError("provideAgent() must be called in a component's setup")
  // A component that fails to render is reported by Vue, and must not end the run.
  const mounts = new Provider<Render>(() => nextTick().catch(() => {}))
  const value = { mounts, store: storeRef(source) }
  provide(KEY, value)
  own.set(instance, value)
  onMounted(() => watch(value.store, (store) => mounts.show(store), { immediate: true, flush: 'sync' }))
  onUnmounted(() => mounts.close())
}

export function storeRef(source: MaybeRefOrGetter<ChatSource | undefined>): ComputedRef<AgentStore | undefined> {
  return computed(() => {
    const value = toRaw(toValue(source))
    return value && toStore(value)
  })
}

export function useProvided(): Provided {
  return provided(
    own.get(getCurrentInstance() as object) ?? inject<Provided | undefined>(KEY, undefined),
    'provideAgent()',
  )
}
