import type { Task as Handle, TaskOf } from '../wasm/belay.js'
import { abandon, instance } from './wasm.js'

/** Work in Rust that advances only when pulled. Dispose of it in a `finally`: that ends its request and its timers. */
export class Task<Event, Result> {
  readonly #owner = instance()
  readonly #waker: JsWaker = { wake() {} }
  readonly #wake = callbackFor(this.#waker)
  readonly #handle: Handle

  constructor(start: (wake: () => void) => TaskOf<Event, Result>) {
    this.#handle = start(this.#wake)
  }

  /** The next event, or the result. Answer each event before asking for the next. */
  async next(): Promise<IteratorResult<Event, Result>> {
    const { waiting } = this.#owner
    while (true) {
      const woken = new Promise<void>((resolve) => {
        this.#waker.wake = resolve
      })
      const step = this.#use((handle) => handle.poll())
      if (this.#owner.failure) throw this.#owner.failure
      if (step?.failed) throw step.value
      if (step) return step as IteratorResult<Event, Result>
      waiting.add(this.#wake)
      await woken
      waiting.delete(this.#wake)
    }
  }

  answer(answer?: unknown): void {
    this.#use((handle) => handle.answer(answer))
  }

  /** Answers with an error, which the Rust side unwinds with. */
  fail(error: unknown): void {
    this.#use((handle) => handle.fail(error))
  }

  dispose(): void {
    this.#use((handle) => handle.free())
  }

  /** The handle's methods never throw on purpose, so anything that they do throw has torn through Rust's stack. */
  #use<T>(call: (handle: Handle) => T): T | undefined {
    try {
      return this.#owner.failure ? undefined : call(this.#handle)
    } catch (trap) {
      abandon(this.#owner, trap)
      return undefined
    }
  }
}

interface JsWaker {
  wake(): void
}

// Whatever Rust holds is a GC root, so this must not close over the task: an abandoned one could never be collected.
function callbackFor(waker: JsWaker): () => void {
  return () => waker.wake()
}
