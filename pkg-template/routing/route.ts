import { unlessAborted } from '../base/abort.js'
import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import type { InvocationState } from '../contract/agent.js'
import type { AfterModelCallEvent } from '../contract/events.js'
import { classOf, type ModelError } from '../models/errors.js'
import type { Model } from '../models/model.js'
import { rust } from '../runtime/wasm.js'
import { routingPart } from '../wasm/parts/routing.js'
import type { RoutingCandidate } from './candidate.js'
import { outlineRoute, type RoutingRequest } from './context.js'
import type { ModelRouterOptions, RoutingAttempt } from './strategy.js'

export interface Choice {
  candidate: RoutingCandidate
  model: Model
}

/** What a route needs of its router. */
interface Chooser {
  candidates: readonly RoutingCandidate[]
  select(attempts: RoutingAttempt[]): Promise<RoutingCandidate | undefined>
  resolve(candidate: RoutingCandidate): Promise<Model>
}

/** One invocation's way through a router's candidates. */
export class Route {
  readonly invocationState: InvocationState
  readonly #chooser: Chooser
  readonly #options: ModelRouterOptions
  readonly #signal: AbortSignal
  #choice: Choice
  #attempts: RoutingAttempt[] = []
  #switches = 0

  constructor(chooser: Chooser, options: ModelRouterOptions, request: RoutingRequest, opening: Choice) {
    this.invocationState = request.invocationState
    this.#chooser = chooser
    this.#options = options
    this.#signal = request.cancelSignal
    this.#choice = opening
  }

  get model(): Model {
    return this.#choice.model
  }

  /** Notes how an attempt went, and changes model if it is time to. The retry strategies have had their say. */
  async review(event: AfterModelCallEvent): Promise<void> {
    const { error, call, plan } = event
    if (!call || !plan) return
    if (!error) {
      call.budgets.failingSince = undefined
      this.#attempts.push({ candidate: this.#choice.candidate })
      return
    }
    // A repair, a smaller history or a hook's wish is no reason to doubt the model.
    if (this.#signal.aborted || (event.retry && plan.waitMs === undefined)) return

    const route = outlineRoute(this.#chooser.candidates, this.#attempts)
    const { leave, lastWaitMs, failingSince } = rust(routingPart).decideFailover(this.#options, route, this.#switches, {
      class: classOf(error),
      startedAt: call.attemptStartedAt,
      failingSince: call.budgets.failingSince,
      waitMs: event.retry ? plan.waitMs : undefined,
      retryAfterMs: (error as ModelError).retryAfterMs,
    })
    call.budgets.failingSince = failingSince
    plan.waitMs = lastWaitMs ?? plan.waitMs
    if (!leave) return
    if (await unlessAborted(this.#leave(error), this.#signal, () => false)) {
      Object.assign(plan, { changesModel: true, waitMs: 0, untilOnline: false })
      event.retry = true
    }
    // The loop then ends as cancelled, and not with the error.
    if (this.#signal.aborted) event.retry = true
  }

  /** Whether another candidate has taken over. If not, nothing is noted, since this one may have retries left. */
  async #leave(error: Error): Promise<boolean> {
    const { candidates, resolve } = this.#chooser
    const attempts = [...this.#attempts, { candidate: this.#choice.candidate, exception: error }]
    while (true) {
      const candidate = await this.#select(attempts)
      if (
        !candidate ||
        !rust(routingPart).isCandidateOpen(outlineRoute(candidates, attempts), candidates.indexOf(candidate))
      ) {
        return false
      }
      try {
        const model = await resolve(candidate)
        logger.info(`from=<${this.model.modelId}> to=<${model.modelId}> | changing model after ${error}`)
        this.#choice = { candidate, model }
        this.#attempts = attempts
        this.#switches++
        return true
      } catch (thrown) {
        this.#warn(thrown, 'a nested router chose no model, so it counts as failed')
        attempts.push({ candidate, exception: toError(thrown) })
      }
    }
  }

  async #select(attempts: RoutingAttempt[]): Promise<RoutingCandidate | undefined> {
    try {
      return await this.#chooser.select(attempts)
    } catch (thrown) {
      this.#warn(thrown, "the routing strategy failed, so the model's own error stands")
      return undefined
    }
  }

  #warn(thrown: unknown, consequence: string): void {
    if (!this.#signal.aborted) logger.warn(`error=<${thrown}> | ${consequence}`)
  }
}
