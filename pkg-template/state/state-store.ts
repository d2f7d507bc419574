import { describe, isObject } from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { copyJson, copyJsonStrictly, type JSONValue } from '../content/json.js'

/** JSON values by key. They are copied on the way in and out, so only `set` changes what is stored. */
export class StateStore extends Unproxied {
  readonly #values: Map<string, JSONValue>

  constructor(initialState: Record<string, JSONValue> = {}) {
    super()
    const state = copyJsonStrictly(initialState, 'initialState')
    if (!isObject(state)) throw new TypeError(`StateStore: the state must be an object, but got ${describe(state)}`)
    this.#values = new Map(Object.entries(state))
  }

  get<TState, K extends keyof TState = keyof TState>(key: K): TState[K] | undefined
  get(key: string): JSONValue | undefined
  get(key: string): JSONValue | undefined {
    const value = this.#values.get(String(key))
    return value === undefined ? undefined : copyJson(value)
  }

  /** Throws `JsonValidationError`, and stores nothing, if JSON cannot hold all of the value. */
  set<TState, K extends keyof TState = keyof TState>(key: K, value: TState[K]): void
  set(key: string, value: unknown): void
  set(key: string, value: unknown): void {
    this.#values.set(String(key), copyJsonStrictly(value, `value for key "${key}"`))
  }

  delete<TState, K extends keyof TState = keyof TState>(key: K): void
  delete(key: string): void
  delete(key: string): void {
    this.#values.delete(String(key))
  }

  clear(): void {
    this.#values.clear()
  }

  getAll(): Record<string, JSONValue> {
    return copyJson(Object.fromEntries(this.#values)) as Record<string, JSONValue>
  }

  /** @internal Not copied, and so not to be changed. A value stays the same object until it is set. */
  get shared(): Record<string, JSONValue> {
    return Object.fromEntries(this.#values)
  }

  keys(): string[] {
    return [...this.#values.keys()]
  }
}

/** @internal */
export function replaceState(store: StateStore, values: Record<string, JSONValue>): void {
  store.clear()
  for (const [key, value] of Object.entries(values)) store.set(key, value)
}
