// All that the root exports, but for the wasm and the McpClient class: see webpack.ts.

export { Agent, type AgentConfig, type ToolList } from './agent/agent.js'
export type { AgentAsToolOptions } from './agent/agent-tool.js'
export type { ToolExecutorStrategy } from './agent/config.js'
export type { DirectToolCallOptions, ToolCallerProxy, ToolHandle } from './agent/tool-caller.js'
export type { BackgroundTasksConfig } from './background/config.js'
export {
  ConcurrentInvocationError,
  DefaultNotConfiguredError,
  JsonValidationError,
  StorageError,
  StructuredOutputError,
  ToolNotFoundError,
  ToolValidationError,
} from './base/errors.js'
export { configureLogging, type Logger } from './base/logging.js'
export * from './composed/classifier-strategy.js'
export * from './composed/summarizing.js'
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
  type Redaction,
  type Role,
  type StopReason,
  type SystemContentBlock,
  type SystemPrompt,
  type SystemPromptData,
} from './content/message.js'
export * from './content/tool-result.js'
export type { ToolChoice, ToolSpec } from './content/tool-spec.js'
export type * from './content/usage.js'
export type { ContextManagerStrategy } from './context/manager.js'
export { Offload } from './context/offload.js'
export type * from './context/types.js'
export type {
  InvocationState,
  InvokeArgs,
  InvokeOptions,
  LifecycleObserver,
  LocalAgent,
  Plugin,
} from './contract/agent.js'
export { AgentTrace } from './contract/agent-trace.js'
export * from './contract/events.js'
export * from './contract/hooks.js'
export { AgentMetrics } from './contract/metrics.js'
export type {
  MiddlewareHandler,
  MiddlewareHandlerOf,
  MiddlewareInputHandler,
  MiddlewareNext,
  MiddlewareNextOf,
  MiddlewareOutputHandler,
  MiddlewareStage,
} from './contract/middleware.js'
export { AgentResult } from './contract/result.js'
export * from './contract/stages.js'
export {
  type InvokableTool,
  Tool,
  type ToolContext,
  ToolStreamEvent,
  type ToolStreamEventData,
  type ToolStreamGenerator,
  type ToolUse,
} from './contract/tool.js'
export {
  ConversationManager,
  type ConversationManagerOptions,
  type ConversationManagerReduceOptions,
  NullConversationManager,
  type ProactiveCompressionConfig,
} from './conversation/manager.js'
export * from './conversation/sliding-window.js'
export { InterventionActions } from './interventions/actions.js'
export { InterventionHandler, type OnError } from './interventions/handler.js'
export type { McpClient } from './mcp/client.js'
export type {
  ElicitationCallback,
  ElicitationContext,
  McpClientConfig,
  McpClientCredentials,
  McpClientOptions,
  McpConnectionState,
  TasksConfig,
} from './mcp/config.js'
export type { McpListToolsOptions } from './mcp/listing.js'
export type { McpTransport } from './mcp/sdk.js'
export type {
  McpCallToolOptions,
  McpProgress,
  McpToolFilterCallback,
  McpToolFilters,
  McpToolMatcher,
} from './mcp/tool.js'
export type { InjectionConfig, InjectionContext, InjectionTrigger } from './memory/injection.js'
export { MemoryManager } from './memory/manager.js'
export { ModelExtractor, type ModelExtractorOptions } from './memory/model-extractor.js'
export * from './memory/triggers.js'
export type * from './memory/types.js'
export * from './models/bedrock.js'
export {
  ContextWindowOverflowError,
  type Diagnosis,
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
} from './models/errors.js'
export * from './models/model.js'
export type { StreamAggregatedResult } from './models/reply.js'
export * from './models/stream-events.js'
export { Graph } from './multiagent/graph.js'
export { Swarm } from './multiagent/swarm.js'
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
export * from './routing/candidate.js'
export * from './routing/fallback-strategy.js'
export * from './routing/router.js'
export type * from './routing/strategy.js'
export * from './sandbox/errors.js'
export { PosixShellSandbox } from './sandbox/posix-shell.js'
export { Sandbox } from './sandbox/sandbox.js'
export type * from './sandbox/types.js'
export { SessionManager } from './session/manager.js'
export type {
  MultiAgentSaveLatestStrategy,
  SaveLatestStrategy,
  SessionManagerConfig,
  SessionStorage,
  SnapshotLocation,
  SnapshotManifest,
  SnapshotStorage,
  SnapshotTriggerCallback,
  SnapshotTriggerParams,
} from './session/types.js'
export {
  type Interrupt,
  type InterruptParams,
  type InterruptResponse,
  InterruptResponseContent,
  type InterruptResponseContentData,
  type InterruptSource,
} from './state/interrupt.js'
export {
  type Scope,
  SNAPSHOT_SCHEMA_VERSION,
  type Snapshot,
  type SnapshotField,
  type SnapshotPreset,
  type TakeSnapshotOptions,
} from './state/snapshot-format.js'
export { StateStore } from './state/state-store.js'
export type { Storage } from './storage/storage.js'
export * from './tools/executors.js'
export * from './tools/factory.js'
export * from './tools/function-tool.js'
export * from './tools/zod-tool.js'
