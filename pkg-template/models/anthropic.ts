import * as is from '../base/options.js'
import { cacheConfigRule } from './cache.js'
import {
  type ApiKey,
  apiKeyRule,
  type Connection,
  clientRule,
  endpointRule,
  headersRule,
  keyCredentials,
  maxRetriesRule,
  missingKey,
  secretRule,
  type VendorClientConfig,
  withQuery,
} from './connection.js'
import { DEFAULT_ANTHROPIC_MODEL } from './known-models.js'
import type { CacheConfig } from './model.js'
import { NativeModel, type NativeModelConfig, nativeRules } from './native.js'

export interface AnthropicModelConfig extends NativeModelConfig {
  /** The default is `claude-sonnet-4-6`. */
  modelId?: string
  /** The most tokens that one reply may have. The default is 64,000. */
  maxTokens?: number
  /** The model stops when it would write one of these. */
  stopSequences?: string[]
  /** More members for the request's body, such as `thinking`. They are sent as written, and win over other options. */
  params?: Record<string, unknown>
  /** Tools that Anthropic runs, such as `{ type: 'web_search_20250305', name: 'web_search' }`. */
  anthropicTools?: object[]
  /** Names for the `anthropic-beta` header. */
  betas?: string[]
  /** Whether `countTokens` asks Anthropic, which costs a request, or estimates. The default is `false`. */
  useNativeTokenCount?: boolean
  /** Turns prompt caching on. `{}` caches the tools, the system prompt and the conversation. */
  cacheConfig?: CacheConfig
}

export interface AnthropicModelOptions extends AnthropicModelConfig {
  /** Optional with your own `baseURL`, or with an `authToken`. It is never read from the environment. */
  apiKey?: ApiKey | undefined
  /** Where requests go, spelled as in Anthropic's SDK. */
  clientConfig?: VendorClientConfig & {
    /** Absolute, or relative to the page. `/v1/messages` is added. */
    baseURL?: string | undefined
    /** Sent as `Authorization: Bearer`. */
    authToken?: string | null | undefined
  }
}

const OWNER = 'AnthropicModel'

/**
 * Claude, or any model behind the Messages API.
 *
 * ```ts
 * const model = new AnthropicModel({ modelId: 'claude-sonnet-4-6', clientConfig: { baseURL: '/api/anthropic' } })
 * ```
 */
export class AnthropicModel extends NativeModel<AnthropicModelConfig> {
  constructor(options: AnthropicModelOptions = {}) {
    const rules = configRules()
    is.checkOptions(OWNER, options, { ...rules, apiKey: apiKeyRule, client: clientRule, clientConfig: clientRules() })
    const { apiKey, clientConfig, modelId = DEFAULT_ANTHROPIC_MODEL, maxTokens = 64_000, ...given } = options
    const config = { modelId, maxTokens, ...given }
    if (clientConfig?.timeout) config.stallTimeoutMs ??= clientConfig.timeout
    super({ owner: OWNER, protocol: 'anthropic', rules, config, connection: connect(options) })
  }
}

function connect({ clientConfig = {}, apiKey = clientConfig.apiKey ?? undefined }: AnthropicModelOptions): Connection {
  const { baseURL, authToken, defaultHeaders, defaultQuery, fetch } = clientConfig
  if (!apiKey && !authToken && !baseURL && !defaultHeaders) throw missingKey(OWNER, 'clientConfig.baseURL')
  const [key, token] = [keyCredentials(apiKey), authToken ? { authToken } : {}]
  const credentials = typeof key === 'function' ? async () => ({ ...(await key()), ...token }) : { ...key, ...token }
  return {
    baseUrl: withQuery(baseURL ?? 'https://api.anthropic.com', defaultQuery),
    headers: defaultHeaders,
    fetch,
    credentials,
  }
}

function configRules(): Record<string, is.Rule> {
  return {
    ...nativeRules,
    stopSequences: is.listOf(is.string),
    params: is.recordOf(is.json),
    anthropicTools: is.listOf(is.recordOf(is.json)),
    betas: is.listOf(is.text),
    useNativeTokenCount: is.boolean,
    cacheConfig: cacheConfigRule,
  }
}

function clientRules(): is.Rule {
  const storedCredentials = is.refused('pass "apiKey", which may be an async function, or "clientConfig.authToken"')
  const ownFetch = is.refused('pass a "clientConfig.fetch" that does the same')
  const ownLogger = is.refused('call configureLogging')
  return is.shape({
    baseURL: endpointRule,
    apiKey: is.either(apiKeyRule, is.oneOf(null)),
    authToken: is.either(secretRule, is.oneOf(null)),
    defaultHeaders: headersRule,
    defaultQuery: is.secret(is.recordOf(is.string)),
    fetch: is.function,
    timeout: is.positiveInteger,
    maxRetries: maxRetriesRule,
    dangerouslyAllowBrowser: is.boolean,
    credentials: storedCredentials,
    config: storedCredentials,
    profile: storedCredentials,
    fetchOptions: ownFetch,
    middleware: ownFetch,
    logger: ownLogger,
    logLevel: ownLogger,
  })
}
