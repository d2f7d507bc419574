import { anySignal, LONGEST_TIMER_MS, unlessAborted } from '../base/abort.js'
import type { ToolContext } from '../contract/tool.js'

/** A call's `timeoutMs`. Only time spent in the callback counts, and not time waiting for a slow consumer. */
export class Deadline {
  /** As the caller's, but its signal also aborts at the deadline. */
  readonly context: ToolContext | undefined
  readonly #timedOut = new AbortController()
  readonly #timeoutMs: number
  #leftMs: number

  constructor(timeoutMs: number, context: ToolContext | undefined) {
    this.#timeoutMs = this.#leftMs = timeoutMs
    this.context = context && { ...context, cancelSignal: anySignal(this.#timedOut.signal, context.cancelSignal) }
  }

  get hasPassed(): boolean {
    return this.#timedOut.signal.aborted
  }

  /** Settles as `work` does, or rejects at the deadline without waiting for it. */
  async race<T>(work: () => T | Promise<T>): Promise<T> {
    const startedAt = performance.now()
    const message = `The tool timed out after ${this.#timeoutMs} ms, and may have done some of its work`
    const expire = () => this.#timedOut.abort(new DOMException(message, 'TimeoutError'))
    const timer = setTimeout(expire, Math.min(this.#leftMs, LONGEST_TIMER_MS))
    try {
      return await unlessAborted(work(), this.#timedOut.signal)
    } finally {
      clearTimeout(timer)
      this.#leftMs -= performance.now() - startedAt
    }
  }
}
