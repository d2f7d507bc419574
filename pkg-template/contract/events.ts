import type { JSONValue } from '../content/json.js'
import type { ContentBlock, Message, Redaction, StopReason } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { Model } from '../models/model.js'
import type { ModelStreamEvent } from '../models/stream-events.js'
import type { Interrupt, InterruptParams } from '../state/interrupt.js'
import type * as wasm from '../wasm/belay.js'
import type { InvocationState, InvokeArgs, LocalAgent } from './agent.js'
import {
  type ErrorJson,
  errorToJson,
  HookableEvent,
  InvocationEvent,
  type InvocationEventData,
  ORIGINAL,
} from './event-base.js'
import { raiseOn } from './raise.js'
import type { AgentResult } from './result.js'
import type { RetryPlan } from './retry-plan.js'
import type { Tool, ToolStreamEvent, ToolUse } from './tool.js'

export { HookableEvent, StreamEvent } from './event-base.js'

export type ToolUseData = ToolUse

/** A model's complete reply. */
export interface ModelStopData {
  readonly message: Message
  readonly stopReason: StopReason
  readonly redaction?: Redaction
}

/** The agent is ready for its first invocation. Only hooks see this event: it is never streamed. */
export class InitializedEvent extends HookableEvent {
  readonly type = 'initializedEvent'
  readonly agent: LocalAgent

  constructor(data: { agent: LocalAgent }) {
    super()
    this.agent = data.agent
  }

  toJSON(): Pick<InitializedEvent, 'type'> {
    return { type: this.type }
  }
}

/** An invocation is about to start. Its input is not in the history yet. */
export class BeforeInvocationEvent extends InvocationEvent {
  readonly type = 'beforeInvocationEvent'
  /** Set it to refuse the invocation. A string becomes the reply. */
  cancel: boolean | string = false

  toJSON(): Pick<BeforeInvocationEvent, 'type'> {
    return { type: this.type }
  }
}

/** An invocation has ended, whether it succeeded, failed or was cancelled. */
export class AfterInvocationEvent extends InvocationEvent {
  readonly type = 'afterInvocationEvent'
  /** Set it to run again on this input, within the same invocation. */
  resume: InvokeArgs | undefined

  override _shouldReverseCallbacks(): boolean {
    return true
  }

  toJSON(): Pick<AfterInvocationEvent, 'type'> {
    return { type: this.type }
  }
}

/** The agent has appended a message to its history. */
export class MessageAddedEvent extends InvocationEvent {
  readonly type = 'messageAddedEvent'
  readonly message: Message

  constructor(data: InvocationEventData & { message: Message }) {
    super(data)
    this.message = data.message
  }

  toJSON(): Pick<MessageAddedEvent, 'type' | 'message'> {
    return { type: this.type, message: this.message }
  }
}

/** The model is about to be called. It fires for every attempt. */
export class BeforeModelCallEvent extends InvocationEvent {
  readonly type = 'beforeModelCallEvent'
  readonly model: Model
  /** An estimate of the size of the request. */
  readonly projectedInputTokens?: number
  /** Set it to skip the call and end the invocation. A string becomes the reply. */
  cancel: boolean | string = false

  constructor(data: InvocationEventData & { model: Model; projectedInputTokens?: number | undefined }) {
    super(data)
    this.model = data.model
    if (data.projectedInputTokens !== undefined) this.projectedInputTokens = data.projectedInputTokens
  }

  toJSON(): Pick<BeforeModelCallEvent, 'type' | 'projectedInputTokens'> {
    return {
      type: this.type,
      ...(this.projectedInputTokens !== undefined && { projectedInputTokens: this.projectedInputTokens }),
    }
  }
}

/** The model has streamed an event, such as a piece of text. */
export class ModelStreamUpdateEvent extends HookableEvent {
  // A long reply makes tens of thousands of these, and plain assignment is cheaper than class fields.
  declare readonly type: 'modelStreamUpdateEvent'
  declare readonly agent: LocalAgent
  declare readonly event: ModelStreamEvent
  declare readonly invocationState: InvocationState

  constructor(data: InvocationEventData & { event: ModelStreamEvent }) {
    super()
    this.type = 'modelStreamUpdateEvent'
    this.agent = data.agent
    this.event = data.event
    this.invocationState = data.invocationState
  }

  toJSON(): Pick<ModelStreamUpdateEvent, 'type' | 'event'> {
    return { type: this.type, event: this.event }
  }
}

/** One block of the reply is complete. */
export class ContentBlockEvent extends InvocationEvent {
  readonly type = 'contentBlockEvent'
  readonly contentBlock: ContentBlock

  constructor(data: InvocationEventData & { contentBlock: ContentBlock }) {
    super(data)
    this.contentBlock = data.contentBlock
  }

  toJSON(): Pick<ContentBlockEvent, 'type' | 'contentBlock'> {
    return { type: this.type, contentBlock: this.contentBlock }
  }
}

/** The whole reply has arrived. */
export class ModelMessageEvent extends InvocationEvent {
  readonly type = 'modelMessageEvent'
  readonly message: Message
  readonly stopReason: StopReason

  constructor(data: InvocationEventData & { message: Message; stopReason: StopReason }) {
    super(data)
    this.message = data.message
    this.stopReason = data.stopReason
  }

  toJSON(): Pick<ModelMessageEvent, 'type' | 'message' | 'stopReason'> {
    return { type: this.type, message: this.message, stopReason: this.stopReason }
  }
}

/** One attempt at a model call has ended, with `stopData` or with `error`. */
export class AfterModelCallEvent extends InvocationEvent {
  readonly type = 'afterModelCallEvent'
  readonly model: Model
  /** Counts from 1, afresh for each model call, and when a router changes model. */
  readonly attemptCount: number
  readonly stopData?: ModelStopData
  readonly error?: Error
  /** Set it to call the model again. A reply that did arrive is dropped. */
  retry?: boolean
  /** @internal Absent from an event that no agent sent, as in a user's test. */
  declare readonly call?: wasm.CallSoFar
  /** @internal Strategies write to it. A user's stand-in for an event has none. */
  declare readonly plan?: RetryPlan
  /** @internal */
  declare readonly [ORIGINAL]?: AfterModelCallEvent

  constructor(
    data: InvocationEventData & {
      model: Model
      attemptCount: number
      stopData?: ModelStopData | undefined
      error?: Error | undefined
      /** @internal */
      call?: wasm.CallSoFar
    },
  ) {
    super(data)
    this.model = data.model
    this.attemptCount = data.attemptCount
    if (data.stopData !== undefined) this.stopData = data.stopData
    if (data.error !== undefined) this.error = data.error
    if (data.call?.hasChangedRequest) this.retry = true
    // Not enumerable, so that the event shows only its public fields.
    Object.defineProperties(this, { call: { value: data.call, writable: true }, plan: { value: {}, writable: true } })
    Object.assign(this, { [ORIGINAL]: this })
  }

  override _shouldReverseCallbacks(): boolean {
    return true
  }

  toJSON(): Pick<AfterModelCallEvent, 'type' | 'attemptCount' | 'stopData'> & ErrorJson {
    return {
      type: this.type,
      attemptCount: this.attemptCount,
      ...(this.stopData !== undefined && { stopData: this.stopData }),
      ...errorToJson(this.error),
    }
  }
}

/** A model call will be repeated. It comes before the wait, so that a page can say what is going on. */
export class ModelRetryEvent extends InvocationEvent {
  readonly type = 'modelRetryEvent'
  /** The attempt that failed, counting from 1. */
  readonly attempt: number
  /** How long the agent will wait first. */
  readonly delayMs: number
  /** Absent when a hook asked to repeat a call that succeeded. */
  readonly error?: Error
  /** Whether to drop what the failed attempt streamed. */
  readonly discard: boolean
  /** The browser is offline, and the wait ends early when it comes back. */
  readonly offline: boolean

  constructor(
    data: InvocationEventData & {
      attempt: number
      delayMs: number
      error?: Error | undefined
      discard: boolean
      offline?: boolean
    },
  ) {
    super(data)
    this.attempt = data.attempt
    this.delayMs = data.delayMs
    if (data.error !== undefined) this.error = data.error
    this.discard = data.discard
    this.offline = data.offline ?? false
  }

  toJSON(): Pick<ModelRetryEvent, 'type' | 'attempt' | 'delayMs' | 'discard'> & { offline?: true } & ErrorJson {
    return {
      type: this.type,
      attempt: this.attempt,
      delayMs: this.delayMs,
      discard: this.discard,
      ...(this.offline && { offline: true }),
      ...errorToJson(this.error),
    }
  }
}

/** The tools that a reply asks for are about to run. */
export class BeforeToolsEvent extends InvocationEvent {
  readonly type = 'beforeToolsEvent'
  /** The model's reply. It enters the history only once the tools have finished. */
  readonly message: Message
  /** Set it to run none of them. A string becomes each call's error result. */
  cancel: boolean | string = false

  constructor(data: InvocationEventData & { message: Message }) {
    super(data)
    this.message = data.message
  }

  /** Pauses the run by throwing. When it is resumed the hook runs again, and this returns the answer. */
  interrupt<T = JSONValue>(params: InterruptParams): T {
    return raiseOn(this, 'beforeTools', params)
  }

  toJSON(): Pick<BeforeToolsEvent, 'type' | 'message'> {
    return { type: this.type, message: this.message }
  }
}

/** One tool is about to run. */
export class BeforeToolCallEvent extends InvocationEvent {
  readonly type = 'beforeToolCallEvent'
  /** You may change its input, or its name to call another tool. The id is fixed. */
  toolUse: ToolUseData
  /** Undefined if no tool has that name. */
  readonly tool: Tool | undefined
  /** Set it to keep the tool from running. A string becomes the call's error result. */
  cancel: boolean | string = false
  /** Set it to run this tool instead, whatever the name says. */
  selectedTool: Tool | undefined
  /** Kept apart from `toolUse`, so that a hook which rewrites that cannot reach another call's answers. */
  readonly #toolUseId: string

  constructor(data: InvocationEventData & { toolUse: ToolUseData; tool: Tool | undefined }) {
    super(data)
    this.toolUse = data.toolUse
    this.tool = data.tool
    this.#toolUseId = data.toolUse.toolUseId
  }

  /** @internal */
  get askedId(): string {
    return this.#toolUseId
  }

  /** Pauses the run by throwing. When it is resumed the hook runs again, and this returns the answer. */
  interrupt<T = JSONValue>(params: InterruptParams): T {
    return raiseOn(this, `beforeToolCall:${this.#toolUseId}`, params)
  }

  toJSON(): Pick<BeforeToolCallEvent, 'type' | 'toolUse'> {
    return { type: this.type, toolUse: this.toolUse }
  }
}

/** A running tool has reported progress, which is in `event.data`. */
export class ToolStreamUpdateEvent extends InvocationEvent {
  readonly type = 'toolStreamUpdateEvent'
  readonly event: ToolStreamEvent
  /** The call that reported it. It is not in the event's JSON, which is that of Strands. */
  readonly toolUseId: string

  constructor(data: InvocationEventData & { event: ToolStreamEvent; toolUseId?: string }) {
    super(data)
    this.event = data.event
    this.toolUseId = data.toolUseId ?? ''
  }

  toJSON(): Pick<ToolStreamUpdateEvent, 'type' | 'event'> {
    return { type: this.type, event: this.event }
  }
}

/** One tool call has ended, even if it failed or was cancelled. */
export class AfterToolCallEvent extends InvocationEvent {
  readonly type = 'afterToolCallEvent'
  readonly toolUse: ToolUseData
  readonly tool: Tool | undefined
  /** Replace it to change what the model is told. */
  result: ToolResultBlock
  /** What the tool threw. */
  readonly error?: Error
  /** Set it to run the tool again. */
  retry?: boolean

  constructor(
    data: InvocationEventData & {
      toolUse: ToolUseData
      tool: Tool | undefined
      result: ToolResultBlock
      error?: Error | undefined
    },
  ) {
    super(data)
    this.toolUse = data.toolUse
    this.tool = data.tool
    this.result = data.result
    if (data.error !== undefined) this.error = data.error
  }

  override _shouldReverseCallbacks(): boolean {
    return true
  }

  toJSON(): Pick<AfterToolCallEvent, 'type' | 'toolUse' | 'result'> & ErrorJson {
    return { type: this.type, toolUse: this.toolUse, result: this.result, ...errorToJson(this.error) }
  }
}

/** A tool call's final result, after every hook and retry. */
export class ToolResultEvent extends InvocationEvent {
  readonly type = 'toolResultEvent'
  readonly result: ToolResultBlock

  constructor(data: InvocationEventData & { result: ToolResultBlock }) {
    super(data)
    this.result = data.result
  }

  toJSON(): Pick<ToolResultEvent, 'type' | 'result'> {
    return { type: this.type, result: this.result }
  }
}

/** All the tools that a reply asked for have ended. */
export class AfterToolsEvent extends InvocationEvent {
  readonly type = 'afterToolsEvent'
  /** The message that holds their results. */
  readonly message: Message
  /** Set it to finish without another model call. Text or blocks become the last reply. */
  endTurn: boolean | string | ContentBlock[] = false

  constructor(data: InvocationEventData & { message: Message }) {
    super(data)
    this.message = data.message
  }

  override _shouldReverseCallbacks(): boolean {
    return true
  }

  toJSON(): Pick<AfterToolsEvent, 'type' | 'message'> {
    return { type: this.type, message: this.message }
  }
}

/** The run is pausing on this interrupt. There is one event for each that is open. */
export class InterruptEvent extends InvocationEvent {
  readonly type = 'interruptEvent'
  readonly interrupt: Interrupt

  constructor(data: InvocationEventData & { interrupt: Interrupt }) {
    super(data)
    this.interrupt = data.interrupt
  }

  toJSON(): Pick<InterruptEvent, 'type'> & { interrupt: ReturnType<Interrupt['toJSON']> } {
    return { type: this.type, interrupt: this.interrupt.toJSON() }
  }
}

/** The last event of an invocation that did not throw. */
export class AgentResultEvent extends InvocationEvent {
  readonly type = 'agentResultEvent'
  readonly result: AgentResult

  constructor(data: InvocationEventData & { result: AgentResult }) {
    super(data)
    this.result = data.result
  }

  toJSON(): Pick<AgentResultEvent, 'type' | 'result'> {
    return { type: this.type, result: this.result }
  }
}

/** What `agent.stream` yields. Narrow it on `type`. */
export type AgentStreamEvent =
  | BeforeInvocationEvent
  | AfterInvocationEvent
  | MessageAddedEvent
  | BeforeModelCallEvent
  | ModelStreamUpdateEvent
  | ContentBlockEvent
  | ModelMessageEvent
  | AfterModelCallEvent
  | ModelRetryEvent
  | BeforeToolsEvent
  | BeforeToolCallEvent
  | ToolStreamUpdateEvent
  | AfterToolCallEvent
  | ToolResultEvent
  | AfterToolsEvent
  | InterruptEvent
  | AgentResultEvent
