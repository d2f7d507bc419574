import { unlessAborted } from '../base/abort.js'
import type { ModelProgress, ProgressListener } from '../models/progress.js'

/** Long work, which stops when the signal aborts. */
export type Work<T> = (signal: AbortSignal, report: (progress: ModelProgress) => void) => Promise<T>

/** One piece of work for all who wait for it. It is stopped when the last of them leaves. */
export class SharedWork<T> {
  readonly #controller = new AbortController()
  readonly #waiting = new Set<{ hear: ProgressListener }>()
  readonly #result: Promise<T>
  #progress: ModelProgress | undefined
  #hasEnded = false

  constructor(work: Work<T>) {
    const { signal } = this.#controller
    const report = (progress: ModelProgress) => {
      this.#progress = progress
      for (const { hear } of this.#waiting) hear(progress)
    }
    this.#result = unlessAborted(work(signal, report), signal).finally(() => {
      this.#hasEnded = true
    })
  }

  get isGoing(): boolean {
    return !this.#hasEnded && !this.#controller.signal.aborted
  }

  async wait(signal: AbortSignal, hear: ProgressListener): Promise<T> {
    const waiter = { hear }
    this.#waiting.add(waiter)
    try {
      if (this.#progress) hear(this.#progress)
      return await unlessAborted(this.#result, signal)
    } finally {
      this.#waiting.delete(waiter)
      if (this.#waiting.size === 0) this.stop(signal.reason)
      hear(undefined)
    }
  }

  stop(reason: unknown): void {
    if (!this.#hasEnded) this.#controller.abort(reason)
  }
}
