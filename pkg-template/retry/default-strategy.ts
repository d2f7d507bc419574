import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { ORIGINAL } from '../contract/event-base.js'
import type { AfterModelCallEvent } from '../contract/events.js'
import { classOf, ModelError } from '../models/errors.js'
import { rust } from '../runtime/wasm.js'
import { type BackoffStrategy, durationRule } from './backoff.js'
import { logWait } from './log.js'
import { ModelRetryStrategy, type RetryDecision } from './strategy.js'

export interface DefaultModelRetryStrategyOptions {
  /** Attempts in all, the first included. The default is 6. */
  maxAttempts?: number
  /** Replaces both built-in schedules. A delay that the server names still comes first. */
  backoff?: BackoffStrategy
  /** How long to keep trying an endpoint that has never answered this page. The default is 12,000 ms. */
  firstContactMs?: number
  /** How long to wait for the browser to come back online, spending no attempts. The default is 300,000 ms. */
  offlineMs?: number
  /** No wait starts that would end later than this after the call began. There is no default. */
  maxElapsedMs?: number
}

/**
 * Retries network and server failures from 0.4 s, tripling, and throttling from 4 s, doubling. It keeps to a delay that
 * the server names, up to a minute.
 */
export class DefaultModelRetryStrategy extends ModelRetryStrategy {
  readonly name: string = 'strands:default-model-retry-strategy'
  readonly #options: DefaultModelRetryStrategyOptions

  constructor(opts: DefaultModelRetryStrategyOptions = {}) {
    super()
    is.checkOptions('DefaultModelRetryStrategy', opts, {
      maxAttempts: is.positiveInteger,
      backoff: is.withMethods('a backoff, such as new ExponentialBackoff()', 'nextDelay'),
      firstContactMs: durationRule,
      offlineMs: durationRule,
      maxElapsedMs: durationRule,
    })
    this.#options = { ...opts }
  }

  /** Override it to opt an error in or out. */
  protected isRetryable(error: Error): boolean {
    return error instanceof ModelError && error.isRetryable
  }

  protected computeRetryDecision(event: AfterModelCallEvent): RetryDecision {
    const { error, model, attemptCount: attempt } = event
    const { call, plan = {} } = event[ORIGINAL] ?? event
    if (!error) return { retry: false }
    const { retryAfterMs, url } = error as ModelError
    const failed = {
      attempt,
      class: classOf(error),
      isRetryable: this.isRetryable(error),
      retryAfterMs,
      url,
      callStartedAt: call?.startedAt,
      modelHasAnswered: model?._hasAnswered ?? false,
      budget: call?.budgets.retries.get(this),
    }
    const { budget, maxAttempts, waitMs, untilOnline, gaveUp } = rust().decideRetry(this.#options, failed)
    call?.budgets.retries.set(this, budget)
    Object.assign(plan, { untilOnline }, gaveUp && { gaveUp })

    if (waitMs !== undefined) {
      logWait(error, waitMs, attempt, maxAttempts)
      return { retry: true, waitMs }
    }
    if (failed.isRetryable) {
      logger.debug(`attempt_count=<${attempt}> max_attempts=<${maxAttempts}> | giving up after ${error.name}`)
    }
    return { retry: false }
  }
}
