// What strategies and the loop tell each other, beside the public fields of an `AfterModelCallEvent`.

import type { RetryHistory } from '../models/errors.js'
import type * as wasm from '../wasm/belay.js'

/** What has been spent on one model. Rust's `ModelCall` keeps it from one attempt to the next. */
export interface Budgets {
  /** By strategy. */
  readonly retries: Map<object, wasm.Budget>
  /** When a router's candidate began to fail. */
  failingSince?: number | undefined
}

export interface RetryPlan {
  waitMs?: number | undefined
  /** End the wait early if the browser comes back online. */
  untilOnline?: boolean
  gaveUp?: RetryHistory['reason'] | undefined
  /** With `event.retry`: the next attempt goes to another model, so it is number 1, with fresh budgets and repairs. */
  changesModel?: boolean
  /** Makes what is thrown in place of the last error, once that is diagnosed, if the call is not repeated. */
  throws?: () => Error
}
