import * as is from '../base/options.js'
import { ORIGINAL } from '../contract/event-base.js'
import type { AfterModelCallEvent } from '../contract/events.js'
import { ModelError, type RetryHistory } from '../models/errors.js'
import { rust } from '../runtime/wasm.js'
import { vercelRetryPart } from '../wasm/parts/vercel-retry.js'
import { logWait } from './log.js'
import { ModelRetryStrategy, type RetryDecision } from './strategy.js'

export type RetryErrorReason = RetryHistory['reason'] | 'abort'

/** The `ai` package knows its errors by these, and not by `instanceof`. */
const SDK_MARKER = 'vercel.ai.error'
const RETRY_MARKER = 'vercel.ai.error.AI_RetryError'

/** What `VercelRetryStrategy` throws when it gives up. The `ai` package's `RetryError.isInstance` accepts it. */
export class RetryError extends Error {
  override name = 'AI_RetryError'
  readonly reason: RetryErrorReason
  /** Oldest first. */
  readonly errors: unknown[]
  readonly lastError: unknown

  constructor({ message, reason, errors }: { message: string; reason: RetryErrorReason; errors: unknown[] }) {
    super(message)
    this.reason = reason
    this.errors = errors
    this.lastError = errors.at(-1)
    Object.assign(this, { [Symbol.for(SDK_MARKER)]: true, [Symbol.for(RETRY_MARKER)]: true })
  }

  /** True for this class's errors, and for the `ai` package's own. */
  static isInstance(error: unknown): error is RetryError {
    return is.isObject(error) && Reflect.get(error, Symbol.for(RETRY_MARKER)) === true
  }
}

export interface VercelRetryStrategyOptions {
  /** Attempts after the first. The default is 2. */
  maxRetries?: number
}

/**
 * The AI SDK's policy, for code that comes from there: it waits 2 s and then doubles, and gives up with a `RetryError`.
 * Unlike the AI SDK, it also retries a browser's network failures.
 */
export class VercelRetryStrategy extends ModelRetryStrategy {
  readonly name: string = 'belay:vercel-retry-strategy'
  readonly #maxRetries: number | undefined

  constructor(opts: VercelRetryStrategyOptions = {}) {
    super()
    is.checkOptions('VercelRetryStrategy', opts, { maxRetries: is.count })
    this.#maxRetries = opts.maxRetries
  }

  /** Override it to opt an error in or out. */
  protected isRetryable(error: Error): boolean {
    return error instanceof ModelError && error.isRetryable
  }

  protected computeRetryDecision(event: AfterModelCallEvent): RetryDecision {
    const { error, attemptCount } = event
    const { call, plan = {} } = event[ORIGINAL] ?? event
    if (!error) return { retry: false }
    const decision = rust(vercelRetryPart).decideVercelRetry(
      this.#maxRetries,
      attemptCount,
      error as ModelError,
      this.isRetryable(error),
    )
    if (decision.waitMs !== undefined) {
      logWait(error, decision.waitMs, attemptCount, decision.maxAttempts)
      return { retry: true, waitMs: decision.waitMs }
    }
    const { gaveUp } = decision
    if (gaveUp) {
      const errors = call?.errors ?? [error]
      const throws = () => new RetryError({ message: explain(gaveUp, attemptCount, error), reason: gaveUp, errors })
      Object.assign(plan, { gaveUp, throws })
    }
    return { retry: false }
  }
}

function explain(reason: RetryHistory['reason'], attempts: number, { message }: Error): string {
  return reason === 'maxRetriesExceeded'
    ? `Failed after ${attempts} attempts. Last error: ${message}`
    : `Failed after ${attempts} attempts with non-retryable error: '${message}'`
}
