import type { AfterModelCallEvent } from '../contract/events.js'
import { ModelRetryStrategy, type RetryDecision } from './strategy.js'

/** Lends one of an agent's strategies to a call that is made in the middle of one of the agent's own. */
export class BorrowedRetryStrategy extends ModelRetryStrategy {
  readonly name: string
  readonly #lender: ModelRetryStrategy
  #wasUsed = false

  constructor(lender: ModelRetryStrategy) {
    super()
    this.name = lender.name
    this.#lender = lender
  }

  /** The lender hears only of failures, so that a call which goes well leaves all of its state alone. */
  override async retryModel(event: AfterModelCallEvent): Promise<void> {
    if (!event.error) return
    this.#wasUsed = true
    await this.#lender.retryModel(event)
  }

  protected computeRetryDecision(): RetryDecision {
    return { retry: false }
  }

  /** A subclass may count failures in its fields, and the call that goes on must not be charged for this one's. */
  end(): void {
    if (this.#wasUsed) ModelRetryStrategy.reset(this.#lender)
  }
}
