import type { LocalAgent } from '../contract/agent.js'
import { AfterModelCallEvent, BeforeModelCallEvent } from '../contract/events.js'
import { HookOrder } from '../contract/hooks.js'

/** The attempts at one model call. Strategies key their state by it, so that one call can be made inside another. */
export interface ModelCall {
  readonly startedAt: number
  /** Oldest first. */
  readonly errors: Error[]
}

const calls = /* @__PURE__ */ new WeakMap<LocalAgent, ModelCall | undefined>()

/** Keeps `callOf` true for this agent. */
export function trackCalls(agent: LocalAgent): void {
  if (calls.has(agent)) return
  calls.set(agent, undefined)
  let startedAt: number | undefined
  const noteStart = () => {
    startedAt = Date.now()
  }
  const noteEnd = (event: AfterModelCallEvent) => {
    if (event.attemptCount === 1) calls.set(agent, { startedAt: startedAt ?? Date.now(), errors: [] })
    if (event.error) calls.get(agent)?.errors.push(event.error)
  }
  agent.addHook(BeforeModelCallEvent, noteStart, { order: HookOrder.SDK_LAST })
  agent.addHook(AfterModelCallEvent, noteEnd, { order: HookOrder.SDK_FIRST })
}

/** The call that `event` ends an attempt at. An event that no agent sent, as in a user's test, is a call of its own. */
export function callOf({ agent, error }: AfterModelCallEvent): ModelCall {
  return calls.get(agent) ?? { startedAt: Date.now(), errors: error ? [error] : [] }
}
