// `cacheConfig`, in each provider's spelling.
import { warnOnce } from '../../base/logging.js'
import type { CacheConfig } from '../model.js'
import { type ProviderData, protocolOf, type VercelLanguageModel } from './specification.js'

/** The options that make an item the end of a cached prefix, if the provider has cache points. */
export function cachePoint(model: VercelLanguageModel, ttl?: string): ProviderData | undefined {
  const protocol = protocolOf(model)
  const life = ttl ? { ttl } : {}
  if (protocol === 'anthropic') return { anthropic: { cacheControl: { type: 'ephemeral', ...life } } }
  return protocol === 'bedrock' ? { bedrock: { cachePoint: { type: 'default', ...life } } } : undefined
}

/** Splits `config` into what places cache points, and what goes in the call's `providerOptions`. */
export function planCaching(
  model: VercelLanguageModel,
  config: CacheConfig | undefined,
): { points?: CacheConfig; providerOptions?: ProviderData } {
  if (!config) return {}
  const protocol = protocolOf(model)
  if (protocol === 'anthropic') return { points: config }
  if (protocol === 'bedrock' && (config.strategy === 'anthropic' || /claude|anthropic/.test(model.modelId))) {
    // This provider has no cache point for tools. They are cached with the system prompt that follows them.
    return { points: { ...config, toolsTTL: false } }
  }
  if (!model.provider.startsWith('openai.')) {
    warnOnce(`VercelModel: cacheConfig has no effect on ${model.provider}'s ${model.modelId}.`)
    return {}
  }
  // Rust says how to ask for the `ttl`, which depends on the model.
  return config.cacheKey ? { providerOptions: { openai: { promptCacheKey: config.cacheKey } } } : {}
}

/** Where both have a provider's option, the later one wins. */
export function mergeProviderData(...sources: (ProviderData | undefined)[]): ProviderData {
  const merged: ProviderData = {}
  for (const [provider, data] of sources.flatMap((source) => Object.entries(source ?? {}))) {
    merged[provider] = { ...merged[provider], ...data }
  }
  return merged
}
