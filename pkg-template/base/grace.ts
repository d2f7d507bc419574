import { CancelledError } from './errors.js'
import { logger } from './logging.js'

/** Long enough for a healthy hook or write to finish, and short enough that Stop is seen to work. */
const GRACE_MS = 300

/**
 * How a run waits for code that is not ours: for as long as it takes until a cancel, and only briefly after one.
 * Each wait that is given up halves the next, so that however much hangs, the waiting adds up to twice the first.
 */
export class Grace {
  #ms: number | undefined
  #hasAbandoned = false
  /** Each restarts the timer of one wait. */
  readonly #waits = new Set<() => void>()
  readonly #dependents = new Set<(error: Error) => void>()

  get hasStarted(): boolean {
    return this.#ms !== undefined
  }

  start(): void {
    if (this.hasStarted) return
    this.#ms = GRACE_MS
    this.extend()
  }

  /** Starts the grace afresh, as when a tool has returned: its result must not pay for what hung while it ran. */
  extend(): void {
    if (!this.hasStarted) return
    this.#ms = GRACE_MS
    for (const restart of this.#waits) restart()
  }

  reset(): void {
    this.#ms = undefined
    this.#waits.clear()
  }

  /** Ends as `work` does, or gives it up and ends with `otherwise()`. One that `isExempt` lasts until `extend`. */
  wait<T>(work: T | Promise<T>, otherwise: () => T | Promise<T>, isExempt?: () => boolean): Promise<T> {
    return new Promise((resolve, reject) => {
      let timer: ReturnType<typeof setTimeout> | undefined
      let fail = reject
      const giveUp = () => {
        if (isExempt?.() || !this.#waits.delete(restart)) return
        this.#ms = (this.#ms as number) / 2
        fail = (error) => {
          if (!(error instanceof CancelledError))
            logger.warn(`error=<${error}> | it failed after its run was cancelled`)
        }
        this.abandon()
        resolve(otherwise())
      }
      const restart = () => {
        clearTimeout(timer)
        timer = setTimeout(giveUp, this.#ms)
      }
      this.#waits.add(restart)
      if (this.hasStarted) restart()
      Promise.resolve(work)
        .finally(() => {
          clearTimeout(timer)
          this.#waits.delete(restart)
        })
        .then(resolve, (error) => fail(error))
    })
  }

  /** For a call that the next run would queue behind. It fails with a `CancelledError` when any wait is given up. */
  unlessAbandoned<T>(call: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#dependents.add(reject)
      call.then(resolve, reject).finally(() => this.#dependents.delete(reject))
    })
  }

  abandon(): void {
    for (const reject of this.#dependents) reject(new CancelledError())
    this.#dependents.clear()
    this.#hasAbandoned = true
  }

  /** Before new work: what a cancelled run went on to ask for in the background may be hanging too. */
  abandonLeftovers(): void {
    if (this.#hasAbandoned) this.abandon()
    this.#hasAbandoned = false
  }
}
