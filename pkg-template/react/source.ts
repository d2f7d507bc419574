import { useEffect, useRef } from 'react'
import { toStore } from '../mount/stores.js'
import type { ChatSource } from '../mount/types.js'
import { stopOwnRun } from '../ui/store.js'
import type { AgentStore } from '../ui/types.js'

/** The source's store. A function is called once, and the run of what it made is stopped when the component unmounts. */
export function useSource(source: ChatSource | (() => ChatSource) | undefined): AgentStore | undefined {
  const made = useRef<AgentStore>(undefined)
  if (typeof source === 'function') made.current ??= toStore(source())
  const own = made.current
  const isMounted = useRef(false)
  useEffect(() => {
    isMounted.current = true
    return () => {
      isMounted.current = false
      // StrictMode and hot reloading mount again at once, and the run must not notice.
      queueMicrotask(() => isMounted.current || (own && stopOwnRun(own)))
    }
  }, [own])
  return typeof source === 'function' ? own : source && toStore(source)
}
