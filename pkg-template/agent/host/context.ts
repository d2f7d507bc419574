import type { InvocationState, RunnableAgent } from '../../contract/agent.js'
import type { Meter } from '../../contract/metrics.js'
import type { InvokeModelContext } from '../../contract/stages.js'
import type { ModelRouter } from '../../routing/router.js'
import type { RunScope } from '../../state/scope.js'
import type { Attributes } from '../../telemetry/otel.js'
import type { RunTrace } from '../../telemetry/run-trace.js'
import type { OutputTool } from '../../tools/output-tool.js'
import type { MiddlewareRegistry } from '../middleware-registry.js'

/** What an agent lends each of its runs, and does not show to users. */
export interface AgentParts {
  readonly meter: Meter
  readonly middleware: MiddlewareRegistry
  readonly router: ModelRouter | undefined
  readonly traceAttributes: Attributes | undefined
}

/** What the parts of a run's host share. */
export interface RunContext {
  readonly agent: RunnableAgent & { amendRequest?(request: InvokeModelContext): InvokeModelContext }
  readonly invocationState: InvocationState
  readonly outputTool: OutputTool | undefined
  readonly scope: RunScope
  readonly parts: AgentParts
  readonly trace: RunTrace
}
