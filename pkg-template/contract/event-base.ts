import { Unproxied } from '../base/unproxied.js'
import type { InvocationState, LocalAgent } from './agent.js'

/** Anything that an agent streams. */
export abstract class StreamEvent extends Unproxied {}

/** An event that hooks can be added for. */
export abstract class HookableEvent extends StreamEvent {
  /** Whether hooks of equal order run last-added first, so that they unwind like nested scopes. */
  _shouldReverseCallbacks(): boolean {
    return false
  }
}

export interface InvocationEventData {
  agent: LocalAgent
  invocationState: InvocationState
}

/** An event within an invocation. Its JSON form leaves out these two fields, which need not be JSON. */
export abstract class InvocationEvent extends HookableEvent {
  readonly agent: LocalAgent
  readonly invocationState: InvocationState

  constructor(data: InvocationEventData) {
    super()
    this.agent = data.agent
    this.invocationState = data.invocationState
  }
}

/** @internal The key under which a copy such as `{ ...event, error }`, which a strategy may give `super`, has the event. */
export const ORIGINAL = /* @__PURE__ */ Symbol()

export interface ErrorJson {
  error?: { message?: string }
}

export function errorToJson(error: Error | undefined): ErrorJson {
  return error ? { error: { message: error.message } } : {}
}
