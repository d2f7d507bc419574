import { Unproxied } from '../base/unproxied.js'
import type {
  AfterModelCallEvent,
  AfterToolCallEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  BeforeToolCallEvent,
} from '../contract/events.js'
import type { HookRegistry } from '../contract/hooks.js'
import { type Confirm, type Deny, type Guide, InterventionActions, type Proceed, type Transform } from './actions.js'
import { REGISTER } from './attach.js'
import { registerInterventions } from './register.js'

type Awaitable<T> = T | Promise<T>

/** What happens when a handler throws: the invocation fails, the step is denied, or it goes ahead with a warning. */
export type OnError = 'throw' | 'deny' | 'proceed'

/**
 * A guard on what an agent does. Override the methods for the steps that you care about, and return one of
 * `InterventionActions` from each. Returning anything else fails the invocation.
 */
export abstract class InterventionHandler extends Unproxied {
  /** Unique among an agent's handlers. It signs the handler's guidance. */
  abstract readonly name: string
  readonly onError: OnError = 'throw'

  beforeInvocation(_event: BeforeInvocationEvent): Awaitable<Proceed | Deny | Guide | Transform> {
    return InterventionActions.proceed()
  }

  beforeModelCall(_event: BeforeModelCallEvent): Awaitable<Proceed | Deny | Guide | Transform> {
    return InterventionActions.proceed()
  }

  afterModelCall(_event: AfterModelCallEvent): Awaitable<Proceed | Guide | Transform> {
    return InterventionActions.proceed()
  }

  beforeToolCall(_event: BeforeToolCallEvent): Awaitable<Proceed | Deny | Guide | Confirm | Transform> {
    return InterventionActions.proceed()
  }

  afterToolCall(_event: AfterToolCallEvent): Awaitable<Proceed | Transform> {
    return InterventionActions.proceed()
  }

  /** @internal */
  [REGISTER](handlers: readonly this[], hooks: HookRegistry): void {
    registerInterventions(handlers, InterventionHandler.prototype, hooks)
  }
}
