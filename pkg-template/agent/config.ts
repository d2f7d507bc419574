import type { JSONValue, Message, MessageData, SystemPrompt, SystemPromptData } from '../content/index.js'
import { ConversationManager } from '../conversation/manager.js'
import type { InterventionHandler } from '../interventions/index.js'
import type { McpClient } from '../mcp/index.js'
import { Model } from '../models/model.js'
import type { ModelRouter } from '../models/routing/index.js'
import * as is from '../options.js'
import { ModelRetryStrategy, type RetryStrategy } from '../retry/strategy.js'
import type { SessionManager } from '../session/index.js'
import type { Storage } from '../storage/index.js'
import type { AttributeValue } from '../telemetry/otel.js'
import { ConcurrentToolExecutor, SequentialToolExecutor, type Tool } from '../tools/index.js'
import { isStandardSchema, type StandardSchema } from '../tools/schema.js'
import type { Agent } from './agent.js'
import type { InvokeOptions, Plugin } from './types.js'

/** Tools, agents and MCP clients, in lists that may nest. */
export type ToolList = (Tool | Agent | McpClient | ToolList)[]

export type ToolExecutorStrategy = 'sequential' | 'concurrent'

export type ToolExecutor = ConcurrentToolExecutor | SequentialToolExecutor

export interface AgentConfig<Output = unknown> {
  /** The model, a `ModelRouter`, or the id of a model on Bedrock. The default is Bedrock's default model. */
  model?: Model | ModelRouter | string
  /** The history to start from. */
  messages?: Message[] | MessageData[]
  tools?: ToolList
  systemPrompt?: SystemPrompt | SystemPromptData
  /** Your own data, which the model never sees. */
  appState?: Record<string, JSONValue>
  /** Data that the model provider keeps between calls. */
  modelState?: Record<string, JSONValue>
  /** Prints text and tool calls to the console as they stream. The default is false. */
  printer?: boolean
  /** Keeps the history small enough. The default is a sliding window of 40 messages. */
  conversationManager?: ConversationManager
  plugins?: Plugin[]
  /** Replaces `DefaultModelRetryStrategy`. In a list, the last is asked first. `null` turns retrying off. */
  retryStrategy?: RetryStrategy | RetryStrategy[] | null
  /** Guards that can deny, guide or transform each step. They are asked in order. */
  interventions?: InterventionHandler[]
  /** Makes the model answer with data that fits this schema, which becomes `result.structuredOutput`. */
  structuredOutputSchema?: StandardSchema<unknown, Output>
  /** Saves the conversation, and restores it in `initialize()`. */
  sessionManager?: SessionManager
  /** Where a `SessionManager` with no storage of its own saves. */
  storage?: Storage
  /** Added to each invocation's OpenTelemetry span. */
  traceAttributes?: Record<string, AttributeValue>
  /** The default is "Strands Agent". */
  name?: string
  description?: string
  /** The default is "agent". */
  id?: string
  /** Whether the tool calls of one reply run together, which is the default, or one after another. */
  toolExecutor?: ToolExecutor | ToolExecutorStrategy
}

/** Options of Strands that Belay does not have. Ignoring one would change what a program does in silence. */
const UNSUPPORTED = ['backgroundTasks', 'checkpointing', 'contextManager', 'memoryManager', 'sandbox']

const array: is.Rule = { expects: 'an array', accepts: Array.isArray }
const schema: is.Rule = { expects: 'a Zod 4 schema or another Standard Schema', accepts: isStandardSchema }

/** @internal */
export function checkAgentConfig(config: AgentConfig): void {
  const strategy = is.instanceOf(ModelRetryStrategy, 'a ModelRetryStrategy')
  const plugin: is.Rule = {
    expects: 'a plugin, with a name and an initAgent method',
    accepts: (value) => is.isObject(value) && typeof value.name === 'string' && typeof value.initAgent === 'function',
  }
  is.checkOptions('Agent', config, {
    model: is.either(is.instanceOf(Model, 'a Model'), is.withMethods('a ModelRouter', 'getRoutedModel'), is.text),
    messages: array,
    tools: array,
    systemPrompt: is.either(is.string, array),
    appState: is.object,
    modelState: is.object,
    printer: is.boolean,
    conversationManager: is.instanceOf(ConversationManager, 'a ConversationManager'),
    plugins: is.listOf(plugin),
    retryStrategy: is.either(strategy, is.listOf(strategy), is.oneOf(null)),
    interventions: array,
    structuredOutputSchema: schema,
    sessionManager: is.withMethods('a SessionManager', 'initAgent', 'saveSnapshot'),
    storage: is.withMethods('a Storage, with write, read, delete and list', 'write', 'read', 'delete', 'list'),
    traceAttributes: is.recordOf(is.either(is.string, is.number, is.boolean, array)),
    name: is.string,
    description: is.string,
    id: is.text,
    toolExecutor: executorRule(),
    ...Object.fromEntries(UNSUPPORTED.map((name) => [name, is.refused('Belay does not have this feature')])),
  })
}

/** @internal */
export function checkInvokeOptions(options: InvokeOptions | undefined): void {
  is.checkOptions('invoke', options, {
    invocationState: is.object,
    // Not `instanceof`, which fails for a signal from another frame.
    cancelSignal: { expects: 'an AbortSignal', accepts: (signal) => is.isObject(signal) && 'aborted' in signal },
    limits: is.shape({ turns: is.positive, outputTokens: is.positive, totalTokens: is.positive }),
    structuredOutputSchema: schema,
  })
}

/** @internal */
export function toExecutor(toolExecutor: ToolExecutor | ToolExecutorStrategy): ToolExecutor {
  is.checkOptions('Agent', { toolExecutor }, { toolExecutor: is.required(executorRule()) })
  if (typeof toolExecutor !== 'string') return toolExecutor
  return toolExecutor === 'sequential' ? new SequentialToolExecutor() : new ConcurrentToolExecutor()
}

function executorRule(): is.Rule {
  return is.either(
    is.oneOf('concurrent', 'sequential'),
    is.instanceOf(ConcurrentToolExecutor, 'a ConcurrentToolExecutor'),
    is.instanceOf(SequentialToolExecutor, 'a SequentialToolExecutor'),
  )
}
