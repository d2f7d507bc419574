import type { Task as Handle, TaskOf } from '../wasm/belay.js'
import { abandon, type Instance, instance } from './wasm.js'

/** A task's owner once it is disposed of. Like an instance that has failed, it lets nothing touch the handle. */
const GONE = { failure: /* @__PURE__ */ new Error('disposed') } as Instance

/** Work in Rust that advances only when pulled. Dispose of it in a `finally`: that ends its request and its timers. */
export class Task<Event, Result> {
  #owner = instance()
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

  /** A `next` that is pending, or comes later, rejects. */
  dispose(): void {
    this.#use((handle) => handle.free())
    this.#owner = GONE
    this.#wake()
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
