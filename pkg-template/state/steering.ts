import type { Message } from '../content/message.js'

/** Input that waits for the model's next call. It outlives runs, and loading a snapshot leaves it alone. */
export class Steering {
  /** Oldest first. Each change makes a new list. */
  waiting: readonly Message[] = []
  /** Whether anything has ever waited in it. */
  wasUsed = false
  readonly listeners = new Set<() => void>()
  /** By `trackingId`, so that a stored queue cannot bring them back. */
  readonly withdrawn = new Set<string>()
  /** Those that came after the latest invocation began, and so go after its input. */
  readonly #later = new Set<string>()

  /** Those that have entered the history. */
  readonly delivered = new WeakSet<Message>()

  beginInvocation(): void {
    this.#later.clear()
  }

  add(messages: Message[]): void {
    for (const { trackingId } of messages) {
      this.#later.add(trackingId)
      this.withdrawn.delete(trackingId)
    }
    this.replace([...this.waiting, ...messages])
  }

  take(onlyEarlier: boolean): Message | undefined {
    const [first, ...rest] = this.waiting
    if (!first || (onlyEarlier && this.#later.has(first.trackingId))) return undefined
    this.delivered.add(first)
    this.replace(rest)
    return first
  }

  /** Gives false if it no longer waits. */
  withdraw(trackingId: string): boolean {
    const rest = this.waiting.filter((message) => message.trackingId !== trackingId)
    if (rest.length === this.waiting.length) return false
    this.withdrawn.add(trackingId)
    this.replace(rest)
    return true
  }

  replace(waiting: readonly Message[]): void {
    this.waiting = waiting
    this.wasUsed ||= waiting.length > 0
    for (const listener of this.listeners) listener()
  }
}
