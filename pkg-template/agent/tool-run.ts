// One run of a tool, as Rust pulls it.
import { ToolResultBlock } from '../content/index.js'
import { toError } from '../errors.js'
import { type AgentStreamEvent, StreamEvent, ToolStreamUpdateEvent } from '../hooks/events.js'
import { InterruptError, type InterruptParams } from '../interrupts/interrupt.js'
import { raise } from '../interrupts/raise.js'
import { type ExecuteToolContext, type ExecuteToolResult, ExecuteToolStage } from '../middleware/stages.js'
import { describe } from '../options.js'
import { mapYields } from '../streams.js'
import type { Span } from '../telemetry/otel.js'
import type { RunTrace } from '../telemetry/run-trace.js'
import { errorResult, type ToolStreamEvent, type ToolStreamGenerator } from '../tools/index.js'
import { internalsOf } from './internals.js'

/** Yields batches of one event, and ends with the result, or with nothing if the call paused. */
export type ToolRun = AsyncGenerator<AgentStreamEvent[], ToolResultBlock | undefined, undefined>

export async function* runTool(call: Omit<ExecuteToolContext, 'interrupt'>, trace: RunTrace): ToolRun {
  const { agent, toolUse } = call
  const internals = internalsOf(agent)
  const scope = `${ExecuteToolStage.name}:${toolUse.toolUseId}`
  const context: ExecuteToolContext = {
    ...call,
    interrupt: (params) => ({ response: raise(agent, 'middleware', scope, params) }),
  }
  try {
    const events = internals.middleware.around(ExecuteToolStage, (inner) => callTool(inner, trace))(context)
    return toResult((yield* mapYields(events, (event) => [event])).result)
  } catch (thrown) {
    if (!(thrown instanceof InterruptError)) return failure(toolUse.toolUseId, thrown)
    internals.progress.pauseOn(thrown.interrupts, toolUse.toolUseId)
    return undefined
  }
}

async function* callTool(
  call: ExecuteToolContext,
  trace: RunTrace,
): AsyncGenerator<AgentStreamEvent, ExecuteToolResult, undefined> {
  const { tool, toolUse, agent, invocationState, cancelSignal } = call
  const { name, toolUseId } = toolUse
  const interrupt = <T>(params: InterruptParams) => raise<T>(agent, 'tool', toolUseId, params)
  // An agent that the turn is delegated to yields events of its own.
  const toEvent = (event: unknown) =>
    event instanceof StreamEvent
      ? (event as AgentStreamEvent)
      : new ToolStreamUpdateEvent({ agent, invocationState, event: event as ToolStreamEvent })

  const { span, end } = trace.startTool(toolUse)
  let result = errorResult(toolUseId, `Tool '${name}' ${tool ? 'did not return a result' : 'not found in registry'}`)
  try {
    const progress = tool?.stream({ toolUse, agent, invocationState, cancelSignal, interrupt })
    result = toResult((progress && (yield* mapYields(within(span, progress), toEvent))) || result)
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

/** Makes the tool's span the parent of those that the tool starts. */
function within(span: Span | undefined, steps: ToolStreamGenerator): AsyncIterator<ToolStreamEvent, ToolResultBlock> {
  return span ? { next: () => span.around(() => steps.next()), return: (value) => steps.return(value as never) } : steps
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
