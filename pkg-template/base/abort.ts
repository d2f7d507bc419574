/** The longest delay that a timer can hold. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

/** Ends as `work` does. If the signal aborts first, it ends with `otherwise()`, or else fails with the signal's reason. */
export function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal, otherwise?: () => T): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => (otherwise ? resolve(otherwise()) : reject(signal.reason))
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
  })
}

/** Aborts with the first of those that are given. */
export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  return AbortSignal.any(signals.flatMap((signal) => signal ?? []))
}
