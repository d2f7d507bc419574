import * as is from '../../base/options.js'
import { cacheConfigRule } from '../cache.js'
import { headersRule } from '../connection.js'
import type { BaseModelConfig, CacheConfig } from '../model.js'
import { type SchemaConfig, structuredOutputRule } from '../schemas.js'
import type { ProviderData, VercelLanguageModel } from './specification.js'

export interface VercelModelConfig extends BaseModelConfig, SchemaConfig {
  /** The AI SDK's name for `maxTokens`. It wins if both are set. */
  maxOutputTokens?: number
  topK?: number
  presencePenalty?: number
  frequencyPenalty?: number
  stopSequences?: string[]
  seed?: number
  /** How hard the model thinks. Only providers for AI SDK 7 and later take it. */
  reasoning?: 'provider-default' | 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max'
  /** Asks for text, or for JSON that fits a schema. */
  responseFormat?: { type: 'text' } | { type: 'json'; schema?: object; name?: string; description?: string }
  /** Has the provider pass on each raw chunk, which then counts as a sign of life for `stallTimeoutMs`. */
  includeRawChunks?: boolean
  /** Fails every call once it aborts. To cancel a run, use `agent.cancel()` or `cancelSignal`. */
  abortSignal?: AbortSignal
  /** Extra request headers. */
  headers?: Record<string, string | undefined>
  /** Each provider's own options, such as `{ openai: { reasoningEffort: 'low' } }`. */
  providerOptions?: ProviderData
  /** Prompt caching, on the Anthropic, Bedrock and OpenAI providers. */
  cacheConfig?: CacheConfig
  /**
   * How long the provider may be silent before the attempt fails as `stalled`. The default is 600,000 ms, but in
   * mid-text 45,000 ms, and four times as long after each stall.
   */
  stallTimeoutMs?: number
  /** Whether an endpoint that never answers may be sent keyless probes, to find out why. The default is true. */
  diagnose?: boolean
}

export interface VercelModelOptions extends VercelModelConfig {
  /** A language model from an AI SDK provider, such as `openai('gpt-5.4')`. */
  provider: VercelLanguageModel
}

/** The options that go to the provider as they are. */
const passedOn = {
  maxOutputTokens: is.positiveInteger,
  temperature: is.nonNegative,
  topP: is.nonNegative,
  topK: is.nonNegative,
  presencePenalty: is.number,
  frequencyPenalty: is.number,
  stopSequences: is.listOf(is.string),
  seed: is.number,
  reasoning: is.text,
  responseFormat: is.object,
  includeRawChunks: is.boolean,
  headers: headersRule,
}

export const configRules = {
  ...passedOn,
  modelId: is.text,
  maxTokens: is.positiveInteger,
  contextWindowLimit: is.positiveInteger,
  maxEventBytes: is.positiveInteger,
  maxReplyBytes: is.positiveInteger,
  stallTimeoutMs: is.positiveInteger,
  diagnose: is.boolean,
  abortSignal: is.instanceOf(AbortSignal, 'an AbortSignal'),
  providerOptions: is.recordOf(is.object),
  cacheConfig: cacheConfigRule,
  strictTools: is.boolean,
  structuredOutput: structuredOutputRule,
  tools: is.refused('pass the agent "tools"'),
  maxRetries: is.refused('pass the agent a "retryStrategy", such as new VercelRetryStrategy({ maxRetries })'),
}

export const providerRule: is.Rule = {
  expects: "a language model from an AI SDK provider, such as openai('gpt-5.4')",
  required: true,
  accepts: (value) => is.isObject(value) && typeof value.doStream === 'function',
  descend(value, { owner }) {
    const { specificationVersion: version } = value as VercelLanguageModel
    if (version === 'v3' || version === 'v4') return
    throw new TypeError(
      `${owner}: option "provider" has specificationVersion ${is.describe(version)}, but must have "v3" or "v4". ` +
        "Install the provider's release for AI SDK 6 or 7",
    )
  },
}

export function callSettings({ maxTokens, maxOutputTokens = maxTokens, ...config }: VercelModelConfig): object {
  const settings = Object.entries({ ...config, maxOutputTokens })
  return Object.fromEntries(settings.filter(([name, value]) => name in passedOn && value !== undefined))
}
