'use client'

import { useEffect, useMemo, useRef, useSyncExternalStore } from 'react'
import type { Agent } from '../agent/agent.js'
import { getAgentStore } from '../ui/store.js'
import type { AgentStore, ChatState } from '../ui/types.js'

/** The state of the agent's store, its actions, and the agent. */
export interface UseAgentResult
  extends ChatState,
    Omit<AgentStore, 'subscribe' | 'getSnapshot' | 'getInitialSnapshot'> {
  readonly agent: Agent
}

/**
 * Draws a component from an agent's state, at most once a frame.
 *
 * Given a function, it makes the agent once, and stops its run when the component unmounts. Given an agent, it shares
 * that agent's state with every other component, and a run outlives them.
 */
export function useAgent(source: Agent | (() => Agent)): UseAgentResult {
  const made = useRef<Agent>(undefined)
  if (typeof source === 'function') made.current ??= source()
  const agent = typeof source === 'function' ? (made.current as Agent) : source
  const store = getAgentStore(agent)
  const state = useSyncExternalStore(store.subscribe, store.getSnapshot, store.getInitialSnapshot)
  useStopOnUnmount(made.current)

  return useMemo(() => {
    const { send, stop, retry, resume, approve, deny, respond } = store
    return { ...state, send, stop, retry, resume, approve, deny, respond, agent }
  }, [state, store, agent])
}

function useStopOnUnmount(agent: Agent | undefined): void {
  const isMounted = useRef(false)
  useEffect(() => {
    isMounted.current = true
    return () => {
      isMounted.current = false
      // StrictMode and hot reloading mount again at once, and the run must not notice.
      queueMicrotask(() => agent && !isMounted.current && getAgentStore(agent).stop())
    }
  }, [agent])
}
