import type { MiddlewareRegistry } from '../agent/middleware-registry.js'
import type { Grace } from '../base/grace.js'
import { copyJson, type JSONValue } from '../content/json.js'
import type { RetryStrategy } from '../retry/strategy.js'
import type { ModelRouter } from '../routing/router.js'
import { type CheckpointData, RunCheckpoint } from '../state/checkpoint.js'
import type { Attributes } from '../telemetry/otel.js'
import type { LocalAgent } from './agent.js'
import type { Meter } from './metrics.js'

/** A point that a run can be carried on from, or its end. */
export type Step =
  { type: 'input' | 'reply' | 'end' } | { type: 'toolStarted' | 'toolPaused' | 'toolFinished'; call: number }

/** Where a durable run is written ahead. */
export interface Journal {
  /** Before each run, and before any state is read. */
  open(): Promise<void>
  /** The run goes no further until this resolves. Calls overlap when tools do. */
  record(step: Step): Promise<void>
  /** After the last hook of each run that called `open`, whatever came of that. */
  close(): Promise<void>
}

/** What an agent keeps for its runs and the package's own plugins, and does not show to users. */
export interface AgentInternals {
  readonly meter: Meter
  readonly grace: Grace
  readonly middleware: MiddlewareRegistry
  readonly retryStrategies: RetryStrategy[]
  readonly traceAttributes: Attributes | undefined
  readonly router: ModelRouter | undefined
  /** Aborts the current invocation. */
  controller: AbortController
  progress: RunCheckpoint
  journal?: Journal
  /** Set while the session's last save has not succeeded. */
  saveAgain?: (() => Promise<void>) | undefined
}

export const allInternals = /* @__PURE__ */ new WeakMap<LocalAgent, AgentInternals>()

export function internalsOf(agent: LocalAgent): AgentInternals {
  const internals = allInternals.get(agent)
  if (!internals) throw new TypeError("This needs one of Belay's own Agents")
  return internals
}

export function saveProgress(agent: LocalAgent): JSONValue {
  return copyJson(internalsOf(agent).progress)
}

/** Throws, and changes nothing, if the data is malformed. */
export function loadProgress(agent: LocalAgent, data: unknown): void {
  internalsOf(agent).progress = RunCheckpoint.fromJSON(data as CheckpointData)
}
