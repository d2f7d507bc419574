import type { Task as Handle } from '../wasm/belay.js'

/** Work in Rust that advances only when pulled. Dispose of it in a `finally`: that ends its request and its timers. */
export class Task<Event, Result> {
  readonly #handle: Handle
  readonly #bell: Bell = { ring() {} }

  constructor(start: (wake: () => void) => Handle) {
    this.#handle = start(ringer(this.#bell))
  }

  /** The next event, or the result. Answer each event before asking for the next. */
  async next(): Promise<IteratorResult<Event, Result>> {
    while (true) {
      const woken = new Promise<void>((resolve) => {
        this.#bell.ring = resolve
      })
      const step = this.#handle.poll()
      if (step) return step
      await woken
    }
  }

  answer(answer?: unknown): void {
    this.#handle.answer(answer)
  }

  /** Answers with an error, which the Rust side unwinds with. */
  fail(error: unknown): void {
    this.#handle.fail(error)
  }

  dispose(): void {
    this.#handle.free()
  }
}

interface Bell {
  ring(): void
}

// Whatever Rust holds is a GC root, so this must not close over the task: an abandoned one could never be collected.
function ringer(bell: Bell): () => void {
  return () => bell.ring()
}
