import { describe } from '../base/options.js'
import { oncePerFrame } from './frames.js'
import { reuse } from './parts.js'

/** A channel holds its listener weakly, and a page that only watches may hold nothing but its subscription. */
const keptAlive = /* @__PURE__ */ new Set<object>()

/** Gives out a state as snapshots, and tells listeners of a new one at most once a frame. */
export class Publisher<State extends object> {
  readonly initial: State
  readonly #read: () => State
  readonly #listeners = new Set<() => void>()
  readonly #hearsOtherTabs: boolean
  #snapshot: State
  #announced: State
  #isStale = false

  constructor(read: () => State, hearsOtherTabs = false) {
    this.#read = read
    this.#hearsOtherTabs = hearsOtherTabs
    this.initial = this.#snapshot = this.#announced = read()
  }

  get snapshot(): State {
    if (this.#isStale) this.#snapshot = reuse(this.#snapshot, this.#read())
    this.#isStale = false
    return this.#snapshot
  }

  subscribe(listener: () => void): () => void {
    if (typeof listener !== 'function') {
      throw new TypeError(`subscribe: the listener must be a function, but got ${describe(listener)}`)
    }
    // Wrapped, so that one function can hold two subscriptions.
    const notify = () => this.#listeners.has(notify) && listener()
    this.#listeners.add(notify)
    if (this.#hearsOtherTabs) keptAlive.add(notify)
    return () => {
      this.#listeners.delete(notify)
      keptAlive.delete(notify)
    }
  }

  /** What a caller has just done, or awaited, shows in `snapshot` at once. Listeners still wait for the frame. */
  publish(): void {
    this.#isStale = true
    this.publishNextFrame()
  }

  readonly publishNextFrame = oncePerFrame(() => {
    this.#isStale = true
    // With no listener, the state is read only if someone asks for it.
    if (this.#listeners.size === 0 || this.snapshot === this.#announced) return
    this.#announced = this.#snapshot
    // Each by itself, so that one which throws is reported and the others still hear.
    for (const notify of this.#listeners) queueMicrotask(notify)
  })
}
