import type { Message } from '../../content/message.js'
import type { InvocationState, RunnableAgent } from '../../contract/agent.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import type { Meter } from '../../contract/metrics.js'
import type { InvokeModelContext } from '../../contract/stages.js'
import type { Tool, ToolUse } from '../../contract/tool.js'
import type { ModelRouter } from '../../routing/router.js'
import type { RunCheckpoint } from '../../state/checkpoint.js'
import type { Checkpoint } from '../../state/cycle-checkpoint.js'
import type { RunScope } from '../../state/scope.js'
import type { Attributes } from '../../telemetry/otel.js'
import type { RunTrace } from '../../telemetry/run-trace.js'
import type { OutputTool } from '../../tools/output-tool.js'
import type { GivenInput } from '../input.js'
import type { MiddlewareRegistry } from '../middleware-registry.js'
import type { ToolRun } from '../tool-run.js'

/** What an agent lends each of its runs, and does not show to users. */
export interface AgentParts {
  readonly meter: Meter
  readonly middleware: MiddlewareRegistry
  readonly router: ModelRouter | undefined
  readonly traceAttributes: Attributes | undefined
  stops?: CycleStops
  background?: Background
}

/** The option `checkpointing`, as a run sees it. */
export interface CycleStops {
  /** Set from when a pass stops at a checkpoint until the next begins. */
  readonly reached: Checkpoint | undefined
  /** Is shown each pass's input, and replaces a `checkpointResume`. */
  read(args: GivenInput, run: RunCheckpoint): GivenInput
  stopsAt(isAfterTools: boolean): boolean
}

/** The option `backgroundTasks`, as a run sees it. */
export interface Background {
  /** Set to whether the pass has no input of its own, and carries a run on. */
  carriesOn: boolean
  /** Takes the place of a call that has passed its guards, if that is to become a task. */
  divert(tool: Tool | undefined, toolUse: ToolUse, invocationState: InvocationState): ToolRun | undefined
  /** A task's `AfterToolCallEvent` comes with its real result, and not with its receipt. */
  hides(event: AgentStreamEvent): boolean
  /** The next of the messages that give the model the tasks' outcomes. */
  takeMessage(): Message | undefined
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
