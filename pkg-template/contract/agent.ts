import type { ContentBlock, ContentBlockData, Message, MessageData, SystemPrompt } from '../content/message.js'
import type { ContextManager } from '../context/manager.js'
import type { Model } from '../models/model.js'
import type { Sandbox } from '../sandbox/sandbox.js'
import type { SessionManager } from '../session/manager.js'
import type { CheckpointResumeContent } from '../state/cycle-checkpoint.js'
import type { Interrupt, InterruptResponseContent, InterruptResponseContentData } from '../state/interrupt.js'
import type { RunScope } from '../state/scope.js'
import type { Snapshot, TakeSnapshotOptions } from '../state/snapshot-format.js'
import type { StateStore } from '../state/state-store.js'
import type { Storage } from '../storage/storage.js'
import type { HookableEvent } from './event-base.js'
import type { AgentStreamEvent } from './events.js'
import type { HookableEventConstructor, HookCallback, HookCallbackOptions, HookCleanup } from './hooks.js'
import type { AgentMetrics } from './metrics.js'
import type { AddMiddleware } from './middleware.js'
import type { AgentResult } from './result.js'
import type { StandardSchema } from './schema.js'
import type { Tool } from './tool.js'
import type { ToolRegistry } from './tool-registry.js'

/**
 * An invocation's input. Text or blocks become one user message, and messages are appended as they are.
 * An empty list calls the model on the history as it stands, and answers to interrupts carry on a paused run.
 */
export type InvokeArgs =
  | string
  | ContentBlock[]
  | ContentBlockData[]
  | Message[]
  | MessageData[]
  | InterruptResponseContent[]
  | InterruptResponseContentData[]
  | CheckpointResumeContent

/** One object that an invocation's hooks, tools and result all share. The model never sees it. */
export type InvocationState = Record<string, unknown>

export interface InvokeOptions<Output = unknown> {
  /** Makes the model answer with data that fits this schema, which becomes `result.structuredOutput`. */
  structuredOutputSchema?: StandardSchema<unknown, Output>
  /** Shared by reference with hooks, tools and the result. It need not be JSON. The default is `{}`. */
  invocationState?: InvocationState
  /** Aborting it cancels the invocation, as `agent.cancel()` does. */
  cancelSignal?: AbortSignal
  /** Budgets for this invocation, checked after each cycle. Reaching one is a normal result, not an error. */
  limits?: {
    /** Model calls, each with the tools that it asks for. Ends with `limitTurns`. */
    turns?: number
    /** Ends with `limitOutputTokens`. */
    outputTokens?: number
    /** Input and output together. Ends with `limitTotalTokens`. */
    totalTokens?: number
  }
}

/** The agent, as its hooks, tools and plugins see it. */
export interface LocalAgent {
  readonly id: string
  /** Tells this agent's conversation from others. */
  readonly sessionId: string
  /** The history. You may change it: it is read afresh before each model call. */
  messages: Message[]
  /** Your own data, which the model never sees. */
  appState: StateStore
  /** Data that the model provider keeps between calls. */
  modelState: StateStore
  systemPrompt?: SystemPrompt | undefined
  readonly model: Model
  readonly toolRegistry: ToolRegistry
  readonly metrics: AgentMetrics
  /** Aborts when the current invocation is cancelled. */
  readonly cancelSignal: AbortSignal
  readonly sessionManager?: SessionManager | undefined
  readonly contextManager?: ContextManager | undefined
  readonly storage?: Storage | undefined
  /** Throws a `DefaultNotConfiguredError` if the agent was given none. */
  readonly sandbox: Sandbox
  readonly addMiddleware: AddMiddleware
  /** @internal */
  readonly runScope?: RunScope
  takeSnapshot(options: TakeSnapshotOptions): Snapshot
  loadSnapshot(snapshot: Snapshot): void
  /** Adds a hook for one class of event, and returns a function that removes it. */
  addHook<T extends HookableEvent>(
    eventType: HookableEventConstructor<T>,
    callback: HookCallback<T>,
    options?: HookCallbackOptions,
  ): HookCleanup
}

/** @internal An `Agent`, for the code that `Agent` itself imports. */
export interface RunnableAgent extends LocalAgent {
  readonly name: string
  readonly description?: string
  readonly tools: Tool[]
  readonly toolExecutor: { readonly strategy: string }
  readonly isInvoking: boolean
  readonly pendingInterrupts: Interrupt[]
  initialize(): Promise<void>
  stream(args: InvokeArgs, options?: InvokeOptions): AsyncGenerator<AgentStreamEvent, AgentResult, undefined>
  resumeStream(options?: InvokeOptions): AsyncGenerator<AgentStreamEvent, AgentResult, undefined>
}

/** Something that is shown the agent once, before its first invocation. */
export interface LifecycleObserver {
  readonly name: string
  observeAgent?(agent: LocalAgent): void | Promise<void>
}

/** A bundle of hooks and tools. */
export interface Plugin {
  /** Unique among an agent's plugins. */
  readonly name: string
  /** Called once, before the agent's first invocation. */
  initAgent(agent: LocalAgent): void | Promise<void>
  getTools?(): Tool[]
}
