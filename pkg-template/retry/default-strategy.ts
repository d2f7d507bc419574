import type { LocalAgent } from '../agent/types.js'
import { classOf, ModelError } from '../errors.js'
import { AfterModelCallEvent, BeforeModelCallEvent } from '../hooks/events.js'
import { HookOrder } from '../hooks/registry.js'
import { logger } from '../logging.js'
import * as is from '../options.js'
import { rust } from '../runtime/wasm.js'
import { type BackoffStrategy, durationRule } from './backoff.js'
import { modelsThatAnswered, planFor, type RetryPlan } from './plan.js'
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
  /** What the current model call has spent. Only Rust reads it. */
  #budget: unknown
  #attemptStartedAt: number | undefined
  #callStartedAt: number | undefined

  constructor(opts: DefaultModelRetryStrategyOptions = {}) {
    super()
    is.checkOptions('DefaultModelRetryStrategy', opts, {
      maxAttempts: is.positiveInteger,
      backoff: {
        expects: 'a backoff, such as new ExponentialBackoff()',
        accepts: (backoff) => is.isObject(backoff) && typeof backoff.nextDelay === 'function',
      },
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
    if (!error) return { retry: false }
    const { retryAfterMs, url } = error as ModelError
    this.#callStartedAt ??= Date.now()
    const failed = {
      attempt,
      class: classOf(error),
      isRetryable: this.isRetryable(error),
      retryAfterMs,
      url,
      elapsedMs: Date.now() - this.#callStartedAt,
      modelHasAnswered: modelsThatAnswered.has(model),
    }
    const decision: Decision = rust().decideRetry(this.#options, failed, this.#budget)
    const { budget, maxAttempts, waitMs, ...plan } = decision
    this.#budget = budget
    Object.assign(planFor(event), plan)

    const counts = `attempt_count=<${attempt}> max_attempts=<${maxAttempts}>`
    if (waitMs === undefined) {
      if (failed.isRetryable) logger.debug(`${counts} | giving up after ${error.name}`)
      return { retry: false }
    }
    logger.debug(`retry_delay_ms=<${waitMs}> ${counts} | waiting to retry after ${error.name}: ${error.message}`)
    return { retry: true, waitMs }
  }

  override initAgent(agent: LocalAgent): void {
    super.initAgent(agent)
    // Hooks of their own, so that a subclass which overrides `onFirstModelAttempt` need not call `super`.
    const noteStart = () => {
      this.#attemptStartedAt = Date.now()
    }
    const resetForNewCall = ({ attemptCount }: AfterModelCallEvent) => {
      if (attemptCount > 1) return
      this.#budget = undefined
      this.#callStartedAt = this.#attemptStartedAt
    }
    agent.addHook(BeforeModelCallEvent, noteStart, { order: HookOrder.SDK_LAST })
    agent.addHook(AfterModelCallEvent, resetForNewCall, { order: HookOrder.SDK_FIRST })
  }
}

interface Decision extends RetryPlan {
  budget: unknown
  maxAttempts: number
}
