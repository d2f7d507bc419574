import { copyJson } from '../content/json.js'
import { cloneSystemPrompt, type Message } from '../content/message.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { InvocationState, LocalAgent } from '../contract/agent.js'
import type { RoutingCandidate } from './candidate.js'
import type { RoutingAttempt, RoutingContext } from './strategy.js'

/** An invocation that needs a model. */
export interface RoutingRequest {
  agent: LocalAgent
  invocationState: InvocationState
  cancelSignal: AbortSignal
}

/** What a strategy is shown. It gets copies, so that it cannot change the request. */
export function contextFor(
  { agent, invocationState, cancelSignal }: RoutingRequest,
  candidates: readonly RoutingCandidate[],
  attempts: readonly RoutingAttempt[],
): RoutingContext {
  const history = [...agent.messages]
  let messages: Message[] | undefined
  return Object.freeze({
    // Copied on demand: a history can hold megabytes of images, and most strategies never look at it.
    get messages() {
      messages ??= history.map((message) => message.clone())
      return messages
    },
    ...(agent.systemPrompt !== undefined && { systemPrompt: cloneSystemPrompt(agent.systemPrompt) }),
    toolSpecs: copyJson(agent.toolRegistry.list().map((tool) => tool.toolSpec)) as unknown as ToolSpec[],
    candidates,
    invocationState,
    attempts: Object.freeze([...attempts]),
    cancelSignal,
  })
}

/** An invocation's attempts, in the form that Rust reads. */
export function outlineRoute(candidates: readonly RoutingCandidate[], attempts: readonly RoutingAttempt[]) {
  const visits = attempts.map(({ candidate, exception }) => ({
    candidate: candidates.indexOf(candidate),
    failed: exception !== undefined,
  }))
  return { candidates: candidates.length, visits }
}
