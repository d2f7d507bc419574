import { CancelledError } from '../base/errors.js'
import { Unproxied } from '../base/unproxied.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import { AfterModelCallEvent } from '../contract/events.js'

export type RetryDecision = { retry: false } | { retry: true; waitMs: number }

export type RetryStrategy = ModelRetryStrategy

/** Decides whether a failed model call is made again. It never waits: the agent does, after its `ModelRetryEvent`. */
export abstract class ModelRetryStrategy extends Unproxied implements Plugin {
  /** Unique among an agent's plugins. */
  abstract readonly name: string
  #agent: WeakRef<LocalAgent> | undefined

  /** Called after each failed attempt that nobody has yet chosen to repeat. */
  protected abstract computeRetryDecision(event: AfterModelCallEvent): RetryDecision | Promise<RetryDecision>

  /** Called as a model call's first attempt ends. Reset here what you keep for one call. */
  protected onFirstModelAttempt(): void {}

  async retryModel(event: AfterModelCallEvent): Promise<void> {
    if (event.attemptCount === 1) this.onFirstModelAttempt()
    if (event.retry || !event.error || event.error instanceof CancelledError) return
    const decision = await this.computeRetryDecision(event)
    if (!decision.retry) return
    event.retry = true
    if (event.plan) event.plan.waitMs = decision.waitMs
  }

  initAgent(agent: LocalAgent): void {
    if (this.#agent && this.#agent.deref() !== agent) {
      throw new Error(
        `${this.constructor.name}: this instance is already attached to another agent. Make one for each.`,
      )
    }
    this.#agent = new WeakRef(agent)
    agent.addHook(AfterModelCallEvent, (event) => this.retryModel(event))
  }

  /** @internal */
  static reset(strategy: ModelRetryStrategy): void {
    strategy.onFirstModelAttempt()
  }
}
