// The classes that a value keeps when it crosses. They are named here, since each side's bundler renames its own.
import {
  CancelledError,
  ConcurrentInvocationError,
  DefaultNotConfiguredError,
  JsonValidationError,
  StorageError,
  StructuredOutputError,
  ToolNotFoundError,
  ToolValidationError,
} from '../../base/errors.js'
import {
  CachePointBlock,
  GuardContentBlock,
  JsonBlock,
  ReasoningBlock,
  TextBlock,
  ToolUseBlock,
} from '../../content/blocks.js'
import { CitationsBlock } from '../../content/citations.js'
import { AudioBlock, DocumentBlock, ImageBlock, S3Location, VideoBlock } from '../../content/media.js'
import { Message } from '../../content/message.js'
import { ToolResultBlock } from '../../content/tool-result.js'
import { AgentTrace } from '../../contract/agent-trace.js'
import { AgentMetrics } from '../../contract/metrics.js'
import { AgentResult } from '../../contract/result.js'
import { ToolStreamEvent } from '../../contract/tool.js'
import {
  ContextWindowOverflowError,
  MaxTokensError,
  ModelAuthError,
  ModelError,
  ModelNetworkError,
  ModelQuotaError,
  ModelServerError,
  ModelThrottledError,
} from '../../models/errors.js'
import { RetryError } from '../../retry/vercel-strategy.js'
import { SandboxAbortError, SandboxPathNotFoundError, SandboxTimeoutError } from '../../sandbox/errors.js'
import { Interrupt, InterruptError } from '../../state/interrupt.js'
import { AttachmentError } from '../../ui/files/error.js'

// biome-ignore format: one name to a line would fill two screens
export const CLASSES = {
  Object, Error, AggregateError, RangeError, ReferenceError, SyntaxError, TypeError, URIError,
  AttachmentError, CancelledError, ConcurrentInvocationError, InterruptError, JsonValidationError, RetryError,
  StorageError, StructuredOutputError, ToolNotFoundError, ToolValidationError,
  DefaultNotConfiguredError, SandboxAbortError, SandboxPathNotFoundError, SandboxTimeoutError,
  ModelError, ContextWindowOverflowError, MaxTokensError, ModelAuthError, ModelNetworkError, ModelQuotaError,
  ModelServerError, ModelThrottledError,
  Message, AudioBlock, CachePointBlock, CitationsBlock, DocumentBlock, GuardContentBlock, ImageBlock, JsonBlock,
  ReasoningBlock, S3Location, TextBlock, ToolResultBlock, ToolUseBlock, VideoBlock,
  AgentMetrics, AgentResult, AgentTrace, Interrupt, ToolStreamEvent,
}

export type ClassName = keyof typeof CLASSES

let names: Map<object, ClassName> | undefined

/** The nearest of `CLASSES` that the value is an instance of. */
export function classNameOf(value: object): ClassName {
  names ??= new Map(Object.entries(CLASSES).map(([name, { prototype }]) => [prototype, name as ClassName]))
  const prototype = Object.getPrototypeOf(value)
  return prototype ? (names.get(prototype) ?? classNameOf(prototype)) : 'Object'
}
