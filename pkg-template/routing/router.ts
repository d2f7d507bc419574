import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { InvocationState, LocalAgent, Plugin } from '../contract/agent.js'
import {
  AfterInvocationEvent,
  AfterModelCallEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
} from '../contract/events.js'
import { HookOrder } from '../contract/hooks.js'
import { Model } from '../models/model.js'
import { NativeModel } from '../models/native.js'
import { durationRule } from '../retry/backoff.js'
import { RoutingCandidate } from './candidate.js'
import { contextFor, type RoutingRequest } from './context.js'
import { FallbackStrategy } from './fallback-strategy.js'
import { type Choice, Route, type RoutedModel } from './route.js'
import type { ModelRouterOptions, RoutingAttempt, RoutingStrategy } from './strategy.js'

export type CandidateInput = Model | ModelRouter | RoutingCandidate

/**
 * Chooses a model for each invocation, and another if that one fails. Many agents can share one router.
 *
 * ```ts
 * const agent = new Agent({ model: new ModelRouter([primary, backup], { failoverAfterMs: 3000 }) })
 * ```
 */
export class ModelRouter extends Unproxied implements Plugin {
  readonly name = 'strands:model-router'
  readonly #candidates: readonly RoutingCandidate[]
  readonly #strategy: RoutingStrategy
  readonly #options: ModelRouterOptions
  readonly #agents = new WeakSet<LocalAgent>()
  readonly #routes = new WeakMap<LocalAgent, Route>()

  constructor(models: readonly CandidateInput[], options: ModelRouterOptions = {}) {
    super()
    const routable: is.Rule = {
      expects: 'a Model, a ModelRouter or a RoutingCandidate of either',
      accepts(input) {
        const model = input instanceof RoutingCandidate ? input.model : input
        return model instanceof Model || model instanceof ModelRouter
      },
    }
    is.checkOptions('ModelRouter', { models }, { models: is.required(is.listOf(routable)) })
    is.checkOptions('ModelRouter', options, {
      strategy: is.withMethods('a routing strategy, with a select method', 'select'),
      maxSwitches: is.count,
      failoverAfterMs: durationRule,
    })
    const candidates = models.map((model) =>
      model instanceof RoutingCandidate ? model : new RoutingCandidate({ model }),
    )
    checkCandidates(candidates)
    this.#candidates = Object.freeze(candidates)
    this.#strategy = options.strategy ?? new FallbackStrategy()
    this.#options = { ...options }
  }

  get candidates(): readonly RoutingCandidate[] {
    return this.#candidates
  }

  /** The first model, which is also `agent.model`. */
  get defaultModel(): Model {
    return (routedModels(this)[0] as RoutedModel).model
  }

  /** The agent's constructor calls it. */
  attachToAgent(agent: LocalAgent): void {
    this.#agents.add(agent)
  }

  initAgent(agent: LocalAgent): void {
    if (!this.#agents.has(agent)) throw new TypeError('ModelRouter: pass it as the agent\'s "model", not as a plugin')
    const forget = () => void this.#routes.delete(agent)
    agent.addHook(BeforeInvocationEvent, forget, { order: Number.NEGATIVE_INFINITY })
    agent.addHook(AfterInvocationEvent, forget, { order: HookOrder.SDK_LAST })
    // After every guard, since a strategy may send the request to a model of its own.
    agent.addHook(BeforeModelCallEvent, (event) => this.#prepare(event), { order: Number.POSITIVE_INFINITY })
    agent.addHook(AfterModelCallEvent, (event) => this.#routes.get(agent)?.review(event), {
      order: HookOrder.MODEL_ROUTING,
    })
  }

  /** The model that a running invocation is using, once one has been chosen. */
  getRoutedModel(agent: LocalAgent, invocationState: InvocationState): Model | undefined {
    const route = this.#routes.get(agent)
    return route?.invocationState === invocationState ? route.model : undefined
  }

  /** @internal Whether the loop should stop waiting for the present model once the browser is offline. */
  leavesWhenOffline(agent: LocalAgent): boolean | undefined {
    return this.#routes.get(agent)?.leavesWhenOffline
  }

  async #prepare({ agent, invocationState, cancel }: BeforeModelCallEvent): Promise<void> {
    if (cancel) return
    const route =
      this.#routes.get(agent) ?? this.#newRoute({ agent, invocationState, cancelSignal: agent.cancelSignal })
    this.#routes.set(agent, route)
    await route.prepare()
  }

  #newRoute(request: RoutingRequest): Route {
    const chooser = {
      candidates: this.#candidates,
      models: routedModels(this),
      open: () => this.#choose(request),
      select: (attempts: RoutingAttempt[]) => this.#select(request, attempts),
      resolve: (candidate: RoutingCandidate) => ModelRouter.#resolve(request, candidate),
    }
    return new Route(chooser, this.#options, request)
  }

  async #choose(request: RoutingRequest): Promise<Choice> {
    const candidate = (await this.#select(request, [])) ?? (this.#candidates[0] as RoutingCandidate)
    return { candidate, model: await ModelRouter.#resolve(request, candidate) }
  }

  async #select(request: RoutingRequest, attempts: RoutingAttempt[]): Promise<RoutingCandidate | undefined> {
    request.cancelSignal.throwIfAborted()
    const chosen = await this.#strategy.select(contextFor(request, this.#candidates, attempts))
    if (chosen === undefined || this.#candidates.includes(chosen)) return chosen
    const got = is.describe(chosen)
    throw new TypeError(`ModelRouter: a strategy must select one of context.candidates or undefined, but gave ${got}`)
  }

  /** A nested router makes only its opening choice: to the outer one, it is a single candidate. */
  static async #resolve(request: RoutingRequest, { model }: RoutingCandidate): Promise<Model> {
    return model instanceof ModelRouter ? (await model.#choose(request)).model : model
  }
}

/** With those of nested routers. Of the candidates that say whether a model works offline, the outermost counts. */
function routedModels(model: Model | ModelRouter, stated?: boolean): RoutedModel[] {
  return model instanceof ModelRouter
    ? model.candidates.flatMap((candidate) => routedModels(candidate.model, stated ?? candidate.worksOffline))
    : [{ model, worksOffline: stated ?? model.worksOffline, endpoint: NativeModel.endpointOf(model) }]
}

function checkCandidates(candidates: RoutingCandidate[]): void {
  if (candidates.length === 0) throw new TypeError('ModelRouter: option "models" must hold at least one model')
  const seen = new Set<Model | string>()
  for (const [index, { name, model: routed }] of candidates.entries()) {
    const refusal = (complaint: string) => new TypeError(`ModelRouter: option "models[${index}]" ${complaint}`)
    if (name !== undefined && seen.has(name)) throw refusal(`repeats the name ${is.describe(name)}`)
    if (name !== undefined) seen.add(name)
    for (const { model } of routedModels(routed)) {
      if (seen.has(model)) throw refusal('repeats a model. Make an instance for each candidate')
      if (model.stateful) throw refusal('is a stateful model, whose conversation no other model could take over')
      seen.add(model)
    }
  }
}
