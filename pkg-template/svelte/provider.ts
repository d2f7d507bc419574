import { getContext, type Snippet, setContext, tick } from 'svelte'
import { Provider } from '../mount/provider.js'
import { provided, toStore } from '../mount/stores.js'
import type { ChatSource, ToolCallProps } from '../mount/types.js'
import type { AgentStore } from '../ui/types.js'
import { type MaybeGetter, read, watch } from './reactivity.js'

export type Render = Snippet<[ToolCallProps]>

interface Provided {
  mounts: Provider<Render>
  getStore(): AgentStore | undefined
}

const KEY = /* @__PURE__ */ Symbol()

/**
 * Gives this component and its children an agent, and gives the agent their tools and context. Pass a getter if the
 * agent changes. It may be undefined while a thread is being opened.
 */
export function provideAgent(source: MaybeGetter<ChatSource | undefined>): void {
  // A component that fails to render is reported by Svelte, and must not end the run.
  const mounts = new Provider<Render>(() => tick().catch(reportError))
  const getStore = () => storeOf(source)
  setContext<Provided>(KEY, { mounts, getStore })
  watch(
    getStore,
    (store) => mounts.show(store),
    () => mounts.close(),
  )
}

export function storeOf(source: MaybeGetter<ChatSource | undefined>): AgentStore | undefined {
  const value = read(source)
  return value && toStore(value)
}

export function useProvided(): Provided {
  return provided(getContext<Provided | undefined>(KEY), 'provideAgent()')
}
