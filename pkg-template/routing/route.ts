import { unlessAborted } from '../base/abort.js'
import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import type { InvocationState } from '../contract/agent.js'
import type { AfterModelCallEvent } from '../contract/events.js'
import type { RetryPlan } from '../contract/retry-plan.js'
import { classOf, type ModelError } from '../models/errors.js'
import type { Model } from '../models/model.js'
import { rust } from '../runtime/wasm.js'
import type * as wasm from '../wasm/belay.js'
import { routingPart } from '../wasm/parts/routing.js'
import type { RoutingCandidate } from './candidate.js'
import { outlineRoute, type RoutingRequest } from './context.js'
import type { ModelRouterOptions, RoutingAttempt } from './strategy.js'

export interface Choice {
  candidate: RoutingCandidate
  model: Model
}

export interface RoutedModel extends wasm.RoutedModel {
  readonly model: Model
}

/** What a route needs of its router. */
interface Chooser {
  candidates: readonly RoutingCandidate[]
  models: RoutedModel[]
  open(): Promise<Choice>
  select(attempts: RoutingAttempt[]): Promise<RoutingCandidate | undefined>
  resolve(candidate: RoutingCandidate): Promise<Model>
}

/** One invocation's way through a router's candidates. */
export class Route {
  readonly invocationState: InvocationState
  /** Whether there is a model to turn to offline, other than the present one. */
  leavesWhenOffline = false
  readonly #chooser: Chooser
  readonly #options: ModelRouterOptions
  readonly #signal: AbortSignal
  /** The strategy's. It is not asked until its choice is needed, since it may need the network itself. */
  #choice: Choice | undefined
  /** The model that is used in place of that choice while the browser is offline. */
  #away: Model | undefined
  #detour: wasm.Detour
  #attempts: RoutingAttempt[] = []
  #switches = 0

  constructor(chooser: Chooser, options: ModelRouterOptions, request: RoutingRequest) {
    this.invocationState = request.invocationState
    this.#chooser = chooser
    this.#options = options
    this.#signal = request.cancelSignal
  }

  get model(): Model | undefined {
    return this.#away ?? this.#choice?.model
  }

  /** Settles which model makes the next attempt. */
  async prepare(): Promise<void> {
    this.#decideDetour()
    if (this.model) return
    this.#choice = await unlessAborted(this.#chooser.open(), this.#signal, () => undefined)
    this.#decideDetour()
  }

  /** Notes how an attempt went, and changes model if it is time to. The retry strategies have had their say. */
  async review(event: AfterModelCallEvent): Promise<void> {
    const { error, call, plan, retry } = event
    if (!call || !plan) return
    // A repair, a smaller history or a hook's wish is no reason to doubt the model.
    if (error && (this.#signal.aborted || (retry && plan.waitMs === undefined))) return

    const away = this.#away
    this.#decideDetour({ class: error && classOf(error), willRetry: !!retry, untilOnline: !!plan.untilOnline })
    if (!error) {
      call.budgets.failingSince = undefined
      if (!away && this.#choice) this.#attempts.push({ candidate: this.#choice.candidate })
    } else if (this.#away !== away) {
      logger.info(`from=<${event.model.modelId}> | changing model after ${error}`)
      changeModel(event, plan)
    } else if (away) {
      plan.untilOnline = true
    } else if (this.#choice) {
      await this.#failOver(this.#choice, event, error)
    }
  }

  #decideDetour(ending?: wasm.AttemptEnding): void {
    const { models } = this.#chooser
    const home = this.#choice && models.findIndex(({ model }) => model === this.#choice?.model)
    const outline = { models, home, switches: this.#switches, detour: this.#detour, ending }
    const { away, leavesWhenOffline, detour } = rust(routingPart).decideDetour(this.#options, outline)
    this.#away = models[away ?? -1]?.model
    this.#detour = detour
    this.leavesWhenOffline = leavesWhenOffline
  }

  async #failOver(choice: Choice, event: AfterModelCallEvent, error: Error): Promise<void> {
    const { call, plan } = event as Required<AfterModelCallEvent>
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
    if (await unlessAborted(this.#leave(choice, error), this.#signal, () => false)) changeModel(event, plan)
    // The loop then ends as cancelled, and not with the error.
    if (this.#signal.aborted) event.retry = true
  }

  /** Whether another candidate has taken over. If not, nothing is noted, since this one may have retries left. */
  async #leave(left: Choice, error: Error): Promise<boolean> {
    const { candidates, resolve } = this.#chooser
    const attempts = [...this.#attempts, { candidate: left.candidate, exception: error }]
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
        logger.info(`from=<${left.model.modelId}> to=<${model.modelId}> | changing model after ${error}`)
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

function changeModel(event: AfterModelCallEvent, plan: RetryPlan): void {
  Object.assign(plan, { changesModel: true, waitMs: 0, untilOnline: false })
  event.retry = true
}
