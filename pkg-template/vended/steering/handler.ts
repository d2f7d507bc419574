import * as is from '../../base/options.js'
import type { JSONValue } from '../../content/json.js'
import type { LifecycleObserver, LocalAgent } from '../../contract/agent.js'
import type { AfterModelCallEvent, BeforeToolCallEvent } from '../../contract/events.js'
import { type Confirm, type Guide, InterventionActions, type Proceed } from '../../interventions/actions.js'
import { InterventionHandler } from '../../interventions/handler.js'

type Awaitable<T> = T | Promise<T>

export interface SteeringContextData {
  /** Says which provider it is from. */
  readonly type: string
  [key: string]: JSONValue
}

/** Watches an agent through hooks, and sums up what it has seen for a handler. */
export interface SteeringContextProvider extends LifecycleObserver {
  observeAgent(agent: LocalAgent): void | Promise<void>
  get context(): SteeringContextData
}

export interface SteeringHandlerConfig {
  contextProviders?: SteeringContextProvider[]
}

/** A guard that only advises or asks. Override `beforeToolCall` or `afterModelCall`, and pass it in `interventions`. */
export abstract class SteeringHandler extends InterventionHandler implements LifecycleObserver {
  readonly #providers: SteeringContextProvider[]

  constructor({ contextProviders = [] }: SteeringHandlerConfig = {}) {
    super()
    // Only this option, since a subclass may pass on a config that has its own.
    const rule = is.listOf(is.withMethods('a context provider, with observeAgent', 'observeAgent'))
    is.checkOptions('SteeringHandler', { contextProviders }, { contextProviders: rule })
    this.#providers = [...contextProviders]
  }

  override beforeToolCall(_event: BeforeToolCallEvent): Awaitable<Proceed | Guide | Confirm> {
    return InterventionActions.proceed()
  }

  override afterModelCall(_event: AfterModelCallEvent): Awaitable<Proceed | Guide> {
    return InterventionActions.proceed()
  }

  async observeAgent(agent: LocalAgent): Promise<void> {
    for (const provider of this.#providers) await provider.observeAgent(agent)
  }

  /** What each provider has now. */
  getSteeringContext(): SteeringContextData[] {
    return this.#providers.map(({ context }) => context)
  }
}
