/** Runs tasks one at a time, in the order in which they were given. One that fails holds up no other. */
export class Turns {
  /** Resolves when all that were given so far have ended. Each task replaces it. */
  last: Promise<unknown> = Promise.resolve()
  /** How many are running or waiting. */
  pending = 0

  run<T>(task: () => Promise<T>): Promise<T> {
    const done = this.last.then(task)
    const end = () => this.pending--
    this.pending++
    this.last = done.then(end, end)
    return done
  }
}
