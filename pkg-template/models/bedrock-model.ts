import * as is from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { BedrockClientOptions } from './bedrock-client.js'
import { cacheConfigRule } from './cache.js'
import type { Connection } from './connection.js'
import { DEFAULT_BEDROCK_MODEL } from './known-models.js'
import type { CacheConfig, CacheTTL } from './model.js'
import { NativeModel, type NativeModelConfig, nativeRules } from './native.js'

export type BedrockCacheTTL = CacheTTL
export type BedrockCacheConfig = CacheConfig

/** What is replaced in the conversation when a guardrail blocks. Content that it only masks is left alone. */
export interface BedrockGuardrailRedactionConfig {
  /** Whether the user's last message is replaced. The default is `true`. */
  input?: boolean
  /** The default is `[User input redacted.]`. */
  inputMessage?: string
  /** Whether the reply is replaced. The default is `false`. */
  output?: boolean
  /** The default is `[Assistant output redacted.]`. */
  outputMessage?: string
}

export interface BedrockGuardrailConfig {
  /** The guardrail's id or ARN. */
  guardrailIdentifier: string
  /** Such as `'1'` or `'DRAFT'`. */
  guardrailVersion: string
  /** The default is `'enabled'`. Without a trace, masking cannot be told from blocking, and is redacted too. */
  trace?: 'enabled' | 'disabled' | 'enabled_full'
  /** With `'async'`, text is streamed before the guardrail has assessed it. */
  streamProcessingMode?: 'sync' | 'async'
  redaction?: BedrockGuardrailRedactionConfig
  /** Assess only the text and images that the user sent last, and not the whole conversation. */
  guardLatestUserMessage?: boolean
}

export interface BedrockModelConfig extends NativeModelConfig {
  /** A model id, an inference profile or an ARN. The default is `global.anthropic.claude-sonnet-4-6`. */
  modelId?: string
  /** The most tokens that one reply may have. For Claude, the default is 16,384 more than its thinking budget. */
  maxTokens?: number
  /** The reply ends where the model would write one of these. */
  stopSequences?: string[]
  /** Places cache points after the tools, the system prompt and the last user message. */
  cacheConfig?: BedrockCacheConfig
  guardrailConfig?: BedrockGuardrailConfig
  /** The model's own parameters, such as Claude's `thinking`, sent as `additionalModelRequestFields`. */
  additionalRequestFields?: JSONValue
  /** JSON Pointers into the model's own reply. What they find is on the message's stop event. */
  additionalResponseFieldPaths?: string[]
  /** Further members of the Converse request, such as `requestMetadata`. Each replaces Belay's of the same name. */
  additionalArgs?: JSONValue
  /** `false` calls Converse in place of ConverseStream, so that the reply comes all at once. */
  stream?: boolean
  /** Whether a tool result says if it is an error. With `'auto'`, the default, only Claude is told. */
  includeToolResultStatus?: 'auto' | boolean
  /** Whether `countTokens` asks Bedrock. By default it estimates. */
  useNativeTokenCount?: boolean
}

export interface BedrockModelOptions extends BedrockModelConfig, BedrockClientOptions {}

/** @internal Enough for an agent's default model, which has no `BedrockClientOptions`. bedrock.ts puts in the rest. */
export const client = {
  rules: (): Record<string, is.Rule> => ({}),
  connect: (_: BedrockClientOptions): Connection => ({ baseUrl: 'https://bedrock-runtime.us-west-2.amazonaws.com' }),
}

export class BedrockModel extends NativeModel<BedrockModelConfig> {
  constructor(options: BedrockModelOptions = {}) {
    const [owner, rules] = ['BedrockModel', configRules()]
    is.checkOptions(owner, options, { ...rules, ...client.rules() })
    const { region, apiKey, requestTimeout, clientConfig, ...given } = options
    const timeout = requestTimeout ?? clientConfig?.timeout ?? clientConfig?.requestHandler?.requestTimeout
    const config = { ...given, modelId: given.modelId ?? DEFAULT_BEDROCK_MODEL }
    if (timeout) config.stallTimeoutMs ??= timeout
    super({ owner, protocol: 'bedrock', rules, config, connection: client.connect(options) })
  }
}

function configRules(): Record<string, is.Rule> {
  const jsonObject: is.Rule = {
    expects: 'an object that JSON can hold',
    accepts: (value) => is.isObject(value) && is.json.accepts(value),
  }
  const guardrail = {
    guardrailIdentifier: is.required(is.text),
    guardrailVersion: is.required(is.text),
    trace: is.oneOf('enabled', 'disabled', 'enabled_full'),
    streamProcessingMode: is.oneOf('sync', 'async'),
    redaction: is.shape({ input: is.boolean, inputMessage: is.text, output: is.boolean, outputMessage: is.text }),
    guardLatestUserMessage: is.boolean,
  }
  return {
    ...nativeRules,
    stopSequences: is.listOf(is.string),
    cacheConfig: cacheConfigRule,
    guardrailConfig: is.shape(guardrail),
    additionalRequestFields: jsonObject,
    additionalResponseFieldPaths: is.listOf(is.text),
    additionalArgs: {
      expects: `${jsonObject.expects}, with no modelId in it`,
      accepts: (value) => jsonObject.accepts(value) && !('modelId' in (value as object)),
    },
    stream: is.boolean,
    includeToolResultStatus: is.oneOf('auto', true, false),
    useNativeTokenCount: is.boolean,
  }
}
