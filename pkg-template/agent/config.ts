import * as is from '../base/options.js'
import type { InvokeOptions } from '../contract/agent.js'
import { isStandardSchema } from '../contract/schema.js'
import { ConversationManager } from '../conversation/manager.js'
import { Model } from '../models/model.js'
import { ModelRetryStrategy } from '../retry/strategy.js'
import { storageRule } from '../storage/storage.js'
import { ConcurrentToolExecutor, SequentialToolExecutor } from '../tools/executors.js'

export type ToolExecutorStrategy = 'sequential' | 'concurrent'

export type ToolExecutor = ConcurrentToolExecutor | SequentialToolExecutor

const array: is.Rule = { expects: 'an array', accepts: Array.isArray }
const schema: is.Rule = { expects: 'a Zod 4 schema or another Standard Schema', accepts: isStandardSchema }

/** @internal */
export function checkAgentConfig(config: object): void {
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
    memoryManager: is.object,
    sandbox: is.either(is.withMethods('a Sandbox', 'execute', 'getTools'), is.oneOf(false)),
    storage: storageRule,
    traceAttributes: is.recordOf(is.either(is.string, is.number, is.boolean, array)),
    name: is.string,
    description: is.string,
    id: is.text,
    toolExecutor: executorRule(),
    contextManager: is.either(is.oneOf('auto', 'agentic', false), is.object),
    backgroundTasks: is.either(is.boolean, is.object),
    checkpointing: is.boolean,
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
