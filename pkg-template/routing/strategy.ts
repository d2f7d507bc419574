import type { Message, SystemPrompt } from '../content/message.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { InvocationState } from '../contract/agent.js'
import type { RoutingCandidate } from './candidate.js'

/** How one model call ended on one candidate, its retries included. */
export interface RoutingAttempt {
  readonly candidate: RoutingCandidate
  /** Absent if the call succeeded. */
  readonly exception?: Error
}

/** The request that needs a model. The messages, the prompt and the tools are copies. */
export interface RoutingContext {
  readonly messages: Message[]
  readonly systemPrompt?: SystemPrompt
  readonly toolSpecs: ToolSpec[]
  readonly candidates: readonly RoutingCandidate[]
  readonly invocationState: Readonly<InvocationState>
  /** This invocation's calls so far, oldest first. It is empty for the opening choice. */
  readonly attempts: readonly RoutingAttempt[]
  /** Aborts when the invocation is cancelled. A router always gives it. */
  readonly cancelSignal?: AbortSignal
}

/** Chooses a candidate: once before an invocation's first model call, and again whenever the chosen one has failed. */
export interface RoutingStrategy {
  /** Gives one of `context.candidates`. `undefined` means the first at the opening, and giving up after a failure. */
  select(context: RoutingContext): Promise<RoutingCandidate | undefined>
}

export interface ModelRouterOptions {
  /** The default is `FallbackStrategy`. */
  readonly strategy?: RoutingStrategy
  /** How often one invocation may change model. There is no default limit. */
  readonly maxSwitches?: number
  /**
   * Moves on from a candidate that has been failing for this long, though it has retries left. By default the router
   * waits until the retry strategy gives up.
   */
  readonly failoverAfterMs?: number
}
