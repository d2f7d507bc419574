// Runes need Svelte's compiler. These do their work with its plain functions.

import { onMount } from 'svelte'
import { createSubscriber } from 'svelte/reactivity'
import { toStore } from 'svelte/store'
import type { Subscribable } from '../mount/types.js'

/** A value, or a function that reads it from state. */
export type MaybeGetter<T> = T | (() => T)

export function read<T>(value: MaybeGetter<T>): T {
  return typeof value === 'function' ? (value as () => T)() : value
}

/** Calls the listener with each value while the component is mounted, and so never on a server. */
export function watch<T>(getter: () => T, listener: (value: T) => void, onUnmount?: () => void): void {
  onMount(() => {
    const unsubscribe = toStore(getter).subscribe(listener)
    return () => {
      unsubscribe()
      onUnmount?.()
    }
  })
}

const trackers = /* @__PURE__ */ new WeakMap<Subscribable['subscribe'], () => void>()

/** Has the effect that is running, if any, run again when this source changes. */
export function track({ subscribe }: Pick<Subscribable, 'subscribe'>): void {
  const tracker = trackers.get(subscribe) ?? createSubscriber(subscribe)
  trackers.set(subscribe, tracker)
  tracker()
}

export function snapshotOf<State>(store: Subscribable<State>): State {
  track(store)
  return typeof document === 'undefined' ? store.getInitialSnapshot() : store.getSnapshot()
}
