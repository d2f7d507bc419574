import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { rust } from '../runtime/wasm.js'

export interface BackoffContext {
  /** The attempt that failed, counted from 1. */
  attempt: number
  /** The time since the first attempt began. */
  elapsedMs: number
  /** The last wait, if there was one. */
  lastDelayMs?: number
}

/** Says how long to wait before the next attempt. */
export interface BackoffStrategy {
  nextDelay(ctx: BackoffContext): number
}

/**
 * How a delay is spread, so that clients which failed together do not return together: not at all, from 0 (`full`),
 * from half of it (`equal`), or from `baseMs` to three times the last wait (`decorrelated`).
 */
export type JitterKind = 'none' | 'full' | 'equal' | 'decorrelated'

export interface ConstantBackoffOptions {
  /** The default is 1,000. */
  delayMs?: number
}

export interface LinearBackoffOptions {
  /** The first delay. The default is 1,000. */
  baseMs?: number
  /** The longest delay, before jitter. The default is 30,000. */
  maxMs?: number
  /** The default is `full`. */
  jitter?: JitterKind
}

export interface ExponentialBackoffOptions extends LinearBackoffOptions {
  /** The default is 2. */
  multiplier?: number
}

/** Waits the same time after each attempt. */
export class ConstantBackoff extends Unproxied implements BackoffStrategy {
  readonly #curve: LinearBackoffOptions

  constructor(opts: ConstantBackoffOptions = {}) {
    super()
    is.checkOptions('ConstantBackoff', opts, { delayMs: is.nonNegative })
    const { delayMs = 1000 } = opts
    this.#curve = { baseMs: delayMs, maxMs: delayMs, jitter: 'none' }
  }

  nextDelay(ctx: BackoffContext): number {
    return delayOn(this.#curve, ctx)
  }
}

/** Waits `baseMs` times the attempt's number. */
export class LinearBackoff extends Unproxied implements BackoffStrategy {
  readonly #curve: LinearBackoffOptions

  constructor(opts: LinearBackoffOptions = {}) {
    super()
    is.checkOptions('LinearBackoff', opts, curveRules())
    this.#curve = { ...opts }
  }

  nextDelay(ctx: BackoffContext): number {
    return delayOn(this.#curve, ctx)
  }
}

/** Waits `baseMs`, and then `multiplier` times longer after each attempt. */
export class ExponentialBackoff extends Unproxied implements BackoffStrategy {
  readonly #curve: ExponentialBackoffOptions

  constructor(opts: ExponentialBackoffOptions = {}) {
    super()
    is.checkOptions('ExponentialBackoff', opts, { ...curveRules(), multiplier: is.positive })
    this.#curve = { ...opts, multiplier: opts.multiplier ?? 2 }
  }

  nextDelay(ctx: BackoffContext): number {
    return delayOn(this.#curve, ctx)
  }
}

/** @internal A time limit, which may be `Infinity`. */
export const durationRule: is.Rule = {
  expects: 'a number of 0 or more',
  accepts: (value) => typeof value === 'number' && value >= 0,
}

function curveRules(): Record<string, is.Rule> {
  return { baseMs: is.nonNegative, maxMs: durationRule, jitter: is.oneOf('none', 'full', 'equal', 'decorrelated') }
}

function delayOn(curve: ExponentialBackoffOptions, { attempt, lastDelayMs }: BackoffContext): number {
  is.checkOptions('nextDelay', { attempt }, { attempt: is.required(is.positiveInteger) })
  return rust().backoffDelay(curve, attempt, lastDelayMs)
}
