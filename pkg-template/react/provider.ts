import {
  createContext,
  createElement,
  type ReactElement,
  type ReactNode,
  startTransition,
  useContext,
  useEffect,
  useLayoutEffect,
  useMemo,
  useState,
} from 'react'
import { waitAtMost } from '../base/wait.js'
import { Provider } from '../mount/provider.js'
import { provided } from '../mount/stores.js'
import type { ChatSource, ToolCallProps } from '../mount/types.js'
import type { AgentStore } from '../ui/types.js'
import { useSource } from './source.js'

export type Render = (call: ToolCallProps) => ReactNode

/** React commits nothing while an update is suspended, or inside a test's `act`. */
const COMMIT_WAIT_MS = 1000

/** A transition cannot end during an async action, and that action may be awaiting this very run. */
const TRANSITION_WAIT_MS = 250

/** On a server, React 18 warns of a layout effect. */
const useCommitEffect = typeof document === 'undefined' ? useEffect : useLayoutEffect

export const Provided = /* @__PURE__ */ createContext<
  { mounts: Provider<Render>; store: AgentStore | undefined } | undefined
>(undefined)

export interface AgentProviderProps {
  /** As for `useAgent`. It may change, and may be undefined while a thread is being opened. */
  agent: ChatSource | (() => ChatSource) | undefined
  children?: ReactNode
}

/** Gives its children an agent, and gives the agent their tools and context. */
export function AgentProvider({ agent, children }: AgentProviderProps): ReactElement {
  const store = useSource(agent)
  // React commits updates of one priority together, so once this one's effect has run, so have those of earlier ones.
  const [waiting, setWaiting] = useState<(() => void)[]>([])
  useEffect(() => {
    for (const done of waiting.splice(0)) done()
  }, [waiting])
  const [mounts] = useState(() => {
    const update = (done: () => void) => setWaiting((others) => [...others, done])
    return new Provider<Render>(async (hasToolRun) => {
      await waitAtMost(COMMIT_WAIT_MS, new Promise<void>(update))
      // A tool may have navigated, or set state that an effect passes on. A transition comes after both.
      if (hasToolRun)
        await waitAtMost(TRANSITION_WAIT_MS, new Promise<void>((done) => startTransition(() => update(done))))
    })
  })
  // A click can come between the commit and its passive effects, and the run that it starts has to wait for those.
  useCommitEffect(() => mounts.show(store), [mounts, store])
  useEffect(() => () => mounts.close(), [mounts])
  const value = useMemo(() => ({ mounts, store }), [mounts, store])
  return createElement(Provided.Provider, { value }, children)
}

export function useProvided() {
  return provided(useContext(Provided), '<AgentProvider>')
}
