import type { Message } from '../content/message.js'
import type { BeforeModelCallEvent } from '../contract/events.js'
import { type CountTokensOptions, estimateTokens, type Model } from '../models/model.js'
import { NativeModel } from '../models/native.js'

/** The `projectedInputTokens` of an invocation's model calls. */
export class InputTokenEstimate {
  #deferred: (() => number | undefined) | undefined
  #event: BeforeModelCallEvent | undefined

  get tokens(): number | undefined {
    return this.#event?.projectedInputTokens
  }

  /** Estimating a whole history costs more than sending it, so where it can, that waits until someone reads the figure. */
  countWhole(model: Model, messages: Message[], options: CountTokensOptions): Promise<number> | undefined {
    if (!NativeModel.onlyEstimates(model)) return model.countTokens(messages, options)
    const history = [...messages]
    this.#deferred = () => {
      try {
        return estimateTokens(history, options)
      } catch {
        // The request reports what is wrong with the history.
        return undefined
      }
    }
    return undefined
  }

  attachTo(event: BeforeModelCallEvent): void {
    const estimate = this.#deferred
    this.#deferred = undefined
    this.#event = event
    if (!estimate) return
    let tokens: number | undefined
    Object.defineProperty(event, 'projectedInputTokens', { get: () => (tokens ??= estimate()), enumerable: true })
  }
}
