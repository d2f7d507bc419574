import type { InvocationState } from '../../agent/types.js'
import type { Message, SystemPrompt } from '../../content/index.js'
import type { ToolSpec } from '../../tools/tool.js'
import type { Model } from '../model.js'
import type { RoutingCandidate } from './candidate.js'
import type { ModelRouter } from './router.js'

export type CandidateInput = Model | ModelRouter | RoutingCandidate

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
