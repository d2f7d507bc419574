// Ties the contract that Rust declares to the package's own types. Nothing imports it: `tsc` checks it.
import type { EVENT_CLASSES } from './agent/events.js'
import type { JSONValue } from './content/json.js'
import type { ContentBlock, Message, MessageMetadata } from './content/message.js'
import type { ToolResultBlock, ToolResultContent } from './content/tool-result.js'
import type { Metrics, Usage } from './content/usage.js'
import type { InvokeOptions } from './contract/agent.js'
import type { AgentStreamEvent } from './contract/events.js'
import type { AgentResult } from './contract/result.js'
import type { Budgets, RetryPlan } from './contract/retry-plan.js'
import type { Tool, ToolUse } from './contract/tool.js'
import type { AnthropicModelConfig } from './models/anthropic.js'
import type { BedrockGuardrailConfig, BedrockGuardrailRedactionConfig, BedrockModelConfig } from './models/bedrock.js'
import type { Connection, Credentials, Fetch } from './models/connection.js'
import type { ModelError, ModelErrorOptions, RetryHints } from './models/errors.js'
import type { GoogleModelConfig } from './models/google.js'
import type { CacheConfig, StreamOptions } from './models/model.js'
import type { OpenAIModelConfig } from './models/openai.js'
import type { Secrets } from './models/redact.js'
import type { ReplyItem, StreamAggregatedResult } from './models/reply.js'
import type { ExponentialBackoffOptions } from './retry/backoff.js'
import type { DefaultModelRetryStrategyOptions } from './retry/default-strategy.js'
import type { ModelRouterOptions } from './routing/strategy.js'
import type { Interrupt } from './state/interrupt.js'
import type { CallState, ToolTurn } from './state/tool-turn.js'
import type * as wasm from './wasm/belay.js'

/** The type behind each of Rust's `borrowed!` declarations. */
interface OwnTypes {
  AbortSignal: AbortSignal
  AgentResult: AgentResult
  BackoffOptions: ExponentialBackoffOptions
  Batch: (ReplyItem | AgentStreamEvent)[]
  Block: ContentBlock | ToolResultContent
  Budgets: Budgets
  ErrorMaker: () => Error
  Fetch: Fetch
  HeldCall: CallState
  HeldTurn: ToolTurn
  InputRedaction: NonNullable<StreamAggregatedResult['redaction']>
  Interrupt: Interrupt
  InvocationLimits: NonNullable<InvokeOptions['limits']>
  Message: Message
  MessageMetadata: MessageMetadata
  Metrics: Metrics
  ModelError: ModelError
  ModelReply: StreamAggregatedResult
  RetryHints: RetryHints
  RetryOptions: DefaultModelRetryStrategyOptions
  RetryPlan: RetryPlan
  RouterOptions: ModelRouterOptions
  Tool: Tool
  ToolInput: JSONValue
  ToolResult: ToolResultBlock
  ToolUseBlock: ToolUse
  Usage: Usage
}

declare module './wasm/belay.js' {
  interface Own extends OwnTypes {}
}

// The MCP client's declarations name Node's type, and they are checked along with the generated ones.
declare global {
  interface Buffer extends Uint8Array {}
}

/** Fails to compile unless it is given nothing, and the error names what it was given. */
type None<Mismatch extends never> = Mismatch

type KeyOf<T> = T extends unknown ? keyof T : never
type Member<T, Key> = T extends unknown ? (Key extends keyof T ? NonNullable<T[Key]> : never) : never
type Missing<Key, T> = Exclude<Key, KeyOf<T>>

/** The members of `Wanted` that `Given` lacks, optional or not, or has with another type. */
type Unmet<Wanted, Given> = {
  [Key in keyof Wanted]-?: Key extends KeyOf<Given> ? (Member<Given, Key> extends Wanted[Key] ? never : Key) : Key
}[keyof Wanted]

type EventFields<Name extends keyof wasm.Events> = InstanceType<(typeof EVENT_CLASSES)[Name]>

export type Checks = [
  None<Missing<keyof wasm.Borrowed, OwnTypes>>,
  None<{ [Name in keyof wasm.Borrowed]: Unmet<wasm.Borrowed[Name], OwnTypes[Name]> }[keyof wasm.Borrowed]>,
  // What is spread into a constructor, where an extra member would pass.
  None<{ [Name in keyof wasm.Events]: Missing<keyof wasm.Events[Name]['data'], EventFields<Name>> }[keyof wasm.Events]>,
  None<Missing<keyof wasm.StopData, NonNullable<EventFields<'AfterModelCall'>['stopData']>>>,
  None<Missing<keyof wasm.Redaction, OwnTypes['InputRedaction']>>,
  None<Missing<keyof wasm.CallToHold, CallState>>,
  None<
    Missing<keyof wasm.BackoffContext, Parameters<NonNullable<OwnTypes['RetryOptions']['backoff']>['nextDelay']>[0]>
  >,
  None<Missing<keyof wasm.RetryHistory, NonNullable<ModelError['retryHistory']>>>,
  None<Missing<Exclude<keyof ModelErrorOptions, 'cause'>, wasm.FailureFields>>,
  // The keys of `src/options.rs`. Those of JSON that is written in one place are checked there.
  None<Missing<wasm.ModelConfigKey, AnthropicModelConfig | BedrockModelConfig | GoogleModelConfig | OpenAIModelConfig>>,
  None<Missing<'cacheConfig' | 'params' | 'stopSequences', AnthropicModelConfig>>,
  None<Missing<'cacheConfig' | 'stopSequences', BedrockModelConfig>>,
  None<Missing<'params', GoogleModelConfig>>,
  None<Missing<'cacheConfig' | 'params', OpenAIModelConfig>>,
  None<Missing<wasm.CacheConfigKey, CacheConfig>>,
  None<Missing<wasm.GuardrailConfigKey, BedrockGuardrailConfig>>,
  None<Missing<wasm.GuardrailRedactionKey, BedrockGuardrailRedactionConfig>>,
  None<Missing<wasm.StreamOptionsKey, StreamOptions>>,
  None<Missing<wasm.AgentMetadataKey, StreamOptions['agentMetadata']>>,
  None<Missing<wasm.SecretsKey, Secrets>>,
  None<Exclude<keyof Credentials, wasm.CredentialsKey>>,
  None<Exclude<KeyOf<Connection['extra']>, wasm.ConnectionKey>>,
]
