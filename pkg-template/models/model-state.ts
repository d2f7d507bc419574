import type { StateStore } from '../state/state-store.js'

/** Puts in `modelState` the members of an object that Rust has written as JSON text. */
export function remember(modelState: StateStore | undefined, members: string): void {
  for (const [key, value] of Object.entries(JSON.parse(members))) modelState?.set(key, value)
}
