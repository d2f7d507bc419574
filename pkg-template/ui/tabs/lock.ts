import type { Release } from '../../session/lock.js'

/** Gives nothing if another tab has the lock, unless it is to `wait`. */
type Take = (wait: boolean) => Promise<Release | undefined>

/** A lock between tabs, which any number of tasks in one tab hold together. */
export class TabLock {
  readonly #take: Take
  readonly #onRelease: () => void
  #holders = 0
  #taken: { isFree: Promise<unknown> | true; release: Promise<Release | undefined> } | undefined

  constructor(take: Take, onRelease: () => void) {
    // Where the browser denies a page its locks, it denies it storage too, and that is the error to show.
    this.#take = (wait) => take(wait).catch(() => async () => {})
    this.#onRelease = onRelease
  }

  /** Waits for the lock. If that is because another tab has it, `onWait` is called first. */
  async hold(onWait?: () => void): Promise<() => void> {
    this.#holders++
    if (!this.#taken) {
      const atOnce = this.#take(false)
      this.#taken = { isFree: atOnce, release: atOnce.then((release) => release ?? this.#take(true)) }
    }
    const taken = this.#taken
    if (!(await taken.isFree)) onWait?.()
    const release = await taken.release
    taken.isFree = true
    return () => {
      if (--this.#holders > 0) return
      this.#taken = undefined
      this.#onRelease()
      void release?.()
    }
  }
}
