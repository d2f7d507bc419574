// One run of a tool, as Rust pulls it.

import { CancelledError, toError } from '../base/errors.js'
import { describe } from '../base/options.js'
import { mapYields } from '../base/streams.js'
import { copyJson } from '../content/json.js'
import { ToolResultBlock } from '../content/tool-result.js'
import { StreamEvent } from '../contract/event-base.js'
import { type AgentStreamEvent, ToolStreamUpdateEvent } from '../contract/events.js'
import { raise } from '../contract/raise.js'
import { type ExecuteToolContext, type ExecuteToolResult, ExecuteToolStage } from '../contract/stages.js'
import { errorResult, type ToolStreamEvent, type ToolUse } from '../contract/tool.js'
import { noteCall } from '../state/asked-call.js'
import { InterruptError, type InterruptParams } from '../state/interrupt.js'
import type { RunScope } from '../state/scope.js'
import type { RunTrace } from '../telemetry/run-trace.js'
import type { MiddlewareRegistry } from './middleware-registry.js'

/** Yields batches of one event, and ends with the result, or with nothing if the call paused. */
export type ToolRun = AsyncGenerator<AgentStreamEvent[], ToolResultBlock | undefined, undefined>

/** Is handed each wait for the tool's own code. */
type Watch = <T>(step: Promise<T>) => Promise<T>

/** What a call needs of its run. */
interface Caller {
  scope: RunScope
  middleware: MiddlewareRegistry
  trace: RunTrace
}

export async function* runTool(
  call: Omit<ExecuteToolContext, 'interrupt'>,
  { scope, middleware, trace }: Caller,
  watch: Watch,
): ToolRun {
  const { agent, toolUse } = call
  const place = `${ExecuteToolStage.name}:${toolUse.toolUseId}`
  // What middleware or the tool adds to the input may be a secret, so they get a copy and the trace does not.
  const startTrace = (used: ToolUse) => trace.startTool({ ...used, input: toolUse.input })
  try {
    const context: ExecuteToolContext = {
      ...call,
      toolUse: copyJson(toolUse, 'tool input') as unknown as ToolUse,
      interrupt: (params) => ({ response: raise(agent, 'middleware', place, params) }),
    }
    const events = middleware.around(ExecuteToolStage, (inner) =>
      callTool(inner, toolUse.toolUseId, scope, startTrace, watch),
    )(context)
    return toResult((yield* mapYields(events, (event) => [event])).result)
  } catch (thrown) {
    if (thrown instanceof CancelledError) return cancelledResult(toolUse.toolUseId)
    if (!(thrown instanceof InterruptError)) return failure(toolUse.toolUseId, thrown)
    noteCall(thrown.interrupts, { name: call.tool?.name ?? toolUse.name, input: toolUse.input }, scope.checkpoint)
    scope.checkpoint.pauseOn(thrown.interrupts, toolUse.toolUseId)
    return undefined
  }
}

async function* callTool(
  call: ExecuteToolContext,
  askedId: string,
  runScope: RunScope,
  startTrace: RunTrace['startTool'],
  watch: Watch,
): AsyncGenerator<AgentStreamEvent, ExecuteToolResult, undefined> {
  const { tool, toolUse, agent, invocationState, cancelSignal } = call
  const { name, toolUseId } = toolUse
  const interrupt = <T>(params: InterruptParams) => raise<T>(agent, 'tool', toolUseId, params)
  // An agent that the turn is delegated to yields events of its own.
  const toEvent = (event: unknown) =>
    event instanceof StreamEvent
      ? (event as AgentStreamEvent)
      : new ToolStreamUpdateEvent({ agent, invocationState, toolUseId: askedId, event: event as ToolStreamEvent })

  const { span, end } = startTrace(toolUse)
  let result = errorResult(toolUseId, `Tool '${name}' ${tool ? 'did not return a result' : 'not found in registry'}`)
  try {
    const progress = tool?.stream({ toolUse, agent, invocationState, cancelSignal, runScope, interrupt })
    const steps = progress && {
      // The tool's span is the parent of those that the tool starts.
      next: () => watch(span ? span.around(() => progress.next()) : progress.next()),
      return: () => progress.return?.(undefined as never),
    }
    result = toResult((steps && (yield* mapYields(steps, toEvent))) || result)
  } catch (thrown) {
    if (thrown instanceof InterruptError) {
      end()
      throw thrown
    }
    result = failure(toolUseId, thrown)
  }
  end(result)
  return { result }
}

export function cancelledResult(toolUseId: string): ToolResultBlock {
  return errorResult(toolUseId, 'Tool execution cancelled')
}

export function unknownOutcome(toolUseId: string): ToolResultBlock {
  return errorResult(toolUseId, 'The run was cancelled before this result was ready, so its outcome is unknown.')
}

function failure(toolUseId: string, thrown: unknown): ToolResultBlock {
  const error = toError(thrown)
  return errorResult(toolUseId, error.message, error)
}

export function toResult(value: ToolResultBlock): ToolResultBlock {
  if (value instanceof ToolResultBlock) return value
  if (typeof value === 'object') return new ToolResultBlock(value)
  throw new TypeError(`A tool's result must be a ToolResultBlock, but got ${describe(value)}`)
}
