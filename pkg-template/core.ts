// All that the root exports, but for the wasm and the McpClient class: see webpack.ts.
export { Agent } from './agent/agent.js'
export type { AgentConfig, ToolExecutorStrategy, ToolList } from './agent/config.js'
export { AgentMetrics } from './agent/metrics.js'
export { AgentResult } from './agent/result.js'
export {
  type Scope,
  SNAPSHOT_SCHEMA_VERSION,
  type Snapshot,
  type SnapshotField,
  type SnapshotPreset,
  type TakeSnapshotOptions,
} from './agent/snapshot.js'
export { StateStore } from './agent/state-store.js'
export type { DirectToolCallOptions, ToolCallerProxy, ToolHandle } from './agent/tool-caller.js'
export type {
  InvocationState,
  InvokeArgs,
  InvokeOptions,
  LifecycleObserver,
  LocalAgent,
  Plugin,
} from './agent/types.js'
export * from './content/blocks.js'
export * from './content/citations.js'
export type { JSONSchema, JSONValue } from './content/json.js'
export * from './content/media.js'
export {
  type ContentBlock,
  type ContentBlockData,
  contentBlockFromData,
  Message,
  type MessageData,
  type MessageMetadata,
  type Role,
  type StopReason,
  type SystemContentBlock,
  type SystemPrompt,
  type SystemPromptData,
} from './content/message.js'
export * from './content/tool-result.js'
export * from './conversation/index.js'
export {
  ConcurrentInvocationError,
  ContextWindowOverflowError,
  type Diagnosis,
  JsonValidationError,
  MaxTokensError,
  ModelAuthError,
  ModelError,
  type ModelErrorOptions,
  ModelNetworkError,
  type ModelNetworkErrorKind,
  ModelQuotaError,
  ModelServerError,
  ModelThrottledError,
  type RetryHistory,
  StorageError,
  StructuredOutputError,
  ToolNotFoundError,
  ToolValidationError,
} from './errors.js'
export * from './hooks/events.js'
export * from './hooks/registry.js'
export {
  type Interrupt,
  type InterruptParams,
  type InterruptResponse,
  InterruptResponseContent,
  type InterruptResponseContentData,
  type InterruptSource,
} from './interrupts/interrupt.js'
export { InterventionActions, InterventionHandler, type OnError } from './interventions/index.js'
export { configureLogging, type Logger } from './logging.js'
export type * from './mcp/index.js'
export * from './middleware/stages.js'
export type {
  MiddlewareHandler,
  MiddlewareHandlerOf,
  MiddlewareInputHandler,
  MiddlewareNext,
  MiddlewareNextOf,
  MiddlewareOutputHandler,
  MiddlewareStage,
} from './middleware/types.js'
export * from './models/bedrock.js'
export * from './models/model.js'
export * from './models/routing/index.js'
export * from './models/stream-events.js'
export {
  type BackoffContext,
  type BackoffStrategy,
  ConstantBackoff,
  type ConstantBackoffOptions,
  ExponentialBackoff,
  type ExponentialBackoffOptions,
  type JitterKind,
  LinearBackoff,
  type LinearBackoffOptions,
} from './retry/backoff.js'
export * from './retry/default-strategy.js'
export * from './retry/strategy.js'
export * from './retry/vercel-strategy.js'
export * from './session/index.js'
export type { Storage } from './storage/index.js'
export { AgentTrace } from './telemetry/agent-trace.js'
export type { AgentAsToolOptions } from './tools/agent-tool.js'
export * from './tools/executors.js'
export * from './tools/factory.js'
export * from './tools/function-tool.js'
export {
  type InvokableTool,
  Tool,
  type ToolChoice,
  type ToolContext,
  type ToolSpec,
  ToolStreamEvent,
  type ToolStreamEventData,
  type ToolStreamGenerator,
  type ToolUse,
} from './tools/tool.js'
export * from './tools/zod-tool.js'
