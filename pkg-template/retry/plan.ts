// What strategies leave for the loop, and what the loop leaves for them, beside the public fields of an event.

import type { AfterModelCallEvent } from '../contract/events.js'
import type { RetryHistory } from '../models/errors.js'
import type { Model } from '../models/model.js'

export interface RetryPlan {
  /** The loop itself means to repeat the call, with a request that it has changed. */
  isRepair?: boolean
  waitMs?: number | undefined
  /** End the wait early if the browser comes back online. */
  untilOnline?: boolean
  gaveUp?: RetryHistory['reason'] | undefined
  /** With `event.retry`: the next attempt is number 1 again, and has fresh one-off repairs. */
  restart?: boolean
  /** Makes what is thrown in place of the last error, once that is diagnosed, if the call is not repeated. */
  throws?: () => Error
}

const plans = /* @__PURE__ */ new WeakMap<AfterModelCallEvent, RetryPlan>()

/** The plan for the attempt that `event` ends. Write to it. */
export function planFor(event: AfterModelCallEvent): RetryPlan {
  const plan = plans.get(event) ?? {}
  plans.set(event, plan)
  return plan
}

/** For a model whose URL is unknown, this stands in for "its endpoint has answered this page". */
export const modelsThatAnswered = /* @__PURE__ */ new WeakSet<Model>()
