import type { JSONValue } from '../content/json.js'
import type { Message, SystemPrompt } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { ToolChoice, ToolSpec } from '../content/tool-spec.js'
import type { Model } from '../models/model.js'
import type { StreamAggregatedResult } from '../models/reply.js'
import type { InterruptParams } from '../state/interrupt.js'
import type { InvocationState, LocalAgent } from './agent.js'
import type { AgentStreamEvent, ToolUseData } from './events.js'
import type { MiddlewareStage } from './middleware.js'
import type { Tool } from './tool.js'

/** One attempt's request. It is a copy: changing it leaves the agent as it is. */
export interface InvokeModelContext {
  readonly agent: LocalAgent
  readonly model: Model
  readonly messages: readonly Message[]
  readonly systemPrompt?: SystemPrompt
  readonly toolSpecs: readonly ToolSpec[]
  readonly toolChoice?: ToolChoice
  readonly invocationState: InvocationState
  readonly projectedInputTokens?: number
  /** How many blocks at the end of the last message change from call to call, and so should not be cached. */
  readonly dynamicTrailingBlocks?: number
  /** @internal The changes to try, while the loop looks for what the model refuses. */
  readonly trial?: string[]
}

export interface InvokeModelResult {
  readonly result: StreamAggregatedResult
}

export interface MiddlewareInterruptResult<T = JSONValue> {
  response: T
}

export interface MiddlewareInterruptible {
  /** Pauses the run by throwing. When it is resumed the call starts again, and this returns the answer. */
  interrupt<T = JSONValue>(params: InterruptParams): MiddlewareInterruptResult<T>
}

export interface ExecuteToolContext extends MiddlewareInterruptible {
  readonly agent: LocalAgent
  /** Undefined if no tool has that name. */
  readonly tool: Tool | undefined
  readonly toolUse: ToolUseData
  readonly invocationState: InvocationState
  readonly cancelSignal: AbortSignal
}

export interface ExecuteToolResult {
  readonly result: ToolResultBlock
}

/** Each attempt at a model call, between its `BeforeModelCallEvent` and its `AfterModelCallEvent`. */
export const InvokeModelStage = /* @__PURE__ */ newStage<InvokeModelContext, InvokeModelResult>('invokeModel')

/** Each run of a tool, between its `BeforeToolCallEvent` and its `AfterToolCallEvent`. */
export const ExecuteToolStage = /* @__PURE__ */ newStage<ExecuteToolContext, ExecuteToolResult>('executeTool')

function newStage<TContext, TResult>(name: string): MiddlewareStage<TContext, TResult, AgentStreamEvent> {
  const _stage = { name } as MiddlewareStage<TContext, TResult, AgentStreamEvent>
  const phase = (_phase: string) => ({ _phase, _stage })
  return Object.assign(_stage, { Input: phase('input'), Output: phase('output'), Wrap: phase('wrap') })
}
