import { warnOnce } from '../base/logging.js'
import * as is from '../base/options.js'
import { cacheConfigRule } from './cache.js'
import {
  type ApiKey,
  apiKeyRule,
  type Connection,
  clientRule,
  endpointRule,
  headerEntries,
  headersRule,
  keyCredentials,
  maxRetriesRule,
  missingKey,
  secretRule,
  type VendorClientConfig,
  withQuery,
} from './connection.js'
import { DEFAULT_OPENAI_MODEL } from './known-models.js'
import type { CacheConfig } from './model.js'
import { NativeModel, type NativeModelConfig, nativeRules } from './native.js'

/** Responses is OpenAI's own newer API. Most compatible servers speak only Chat Completions. */
export type OpenAIApi = 'chat' | 'responses'

interface OpenAIBaseConfig extends NativeModelConfig {
  /** The default is `gpt-5.4`. On Azure, the deployment's name. */
  modelId?: string
  /**
   * More members for the request's body, in the API's spelling, such as `{ reasoning: { effort: 'low' } }`. Named options
   * override them. `tools` here are the server's own, and are offered beside the agent's.
   */
  params?: Record<string, unknown>
  /**
   * OpenAI caches unasked. `cacheKey` routes requests to one cache, and `ttl` may be `'24h'`,
   * `'30m'` from GPT-5.6 on, or `'in_memory'` before GPT-5.5.
   */
  cacheConfig?: CacheConfig
}

export interface OpenAIChatConfig extends OpenAIBaseConfig {
  /** From -2 to 2. Above 0, a token gets less likely each time it is used. */
  frequencyPenalty?: number
  /** From -2 to 2. Above 0, a token gets less likely once it has been used. */
  presencePenalty?: number
  /**
   * Set to `false` for a server that never sends a finish reason, so that `[DONE]` alone ends a reply. The price is that
   * a reply which was cut short behind a gateway can pass for a whole one.
   */
  requireFinishReason?: boolean
}

export interface OpenAIResponsesConfig extends OpenAIBaseConfig {
  /**
   * Has the server keep the conversation. Each request then holds only what is new, the agent's `modelState` has the
   * `responseId` to follow, and its `messages` are emptied after each invocation. Fixed at construction.
   */
  stateful?: boolean
  /** Has `countTokens` ask the server, at the cost of a request, instead of estimating. */
  useNativeTokenCount?: boolean
}

/** What `getConfig` gives, for either API. */
export interface OpenAIModelConfig extends OpenAIChatConfig, OpenAIResponsesConfig {}

/** The options of OpenAI's own client that apply to Belay, under the same names. */
interface OpenAIClientConfig extends VendorClientConfig {
  /** The default is `https://api.openai.com/v1`. It may be relative to the page, such as `/api/llm`. */
  baseURL?: string | null | undefined
  /** Sent as `OpenAI-Organization`. */
  organization?: string | null | undefined
  /** Sent as `OpenAI-Project`. */
  project?: string | null | undefined
}

interface OpenAIClientOptions {
  /** Optional with a `baseURL`. It is never read from the environment. */
  apiKey?: ApiKey
  clientConfig?: OpenAIClientConfig
}

export type OpenAIModelOptions = OpenAIClientOptions &
  (({ api?: 'responses' } & OpenAIResponsesConfig) | ({ api: 'chat' } & OpenAIChatConfig))

const OWNER = 'OpenAIModel'

/** The members of the body that `params` cannot set. */
const MANAGED = {
  chat: ['model', 'messages', 'stream', 'stream_options'],
  responses: ['model', 'input', 'stream', 'store'],
}

/** A model on OpenAI, or on any server that speaks one of its two APIs. */
export class OpenAIModel extends NativeModel<OpenAIModelConfig> {
  readonly #api: OpenAIApi

  constructor(options: OpenAIModelOptions = {}) {
    const rules = configRules(options?.api === 'chat' ? 'chat' : 'responses')
    is.checkOptions(OWNER, options, { ...rules, ...constructionRules() })
    const { api = 'responses', apiKey, clientConfig = {}, ...given } = options
    const config: OpenAIModelConfig = { ...given, modelId: given.modelId ?? DEFAULT_OPENAI_MODEL }
    if (clientConfig.timeout) config.stallTimeoutMs ??= clientConfig.timeout
    super({ owner: OWNER, protocol: `openai-${api}`, rules, config, connection: connect(apiKey, clientConfig) })
    this.#api = api
  }

  get api(): OpenAIApi {
    return this.#api
  }

  override get stateful(): boolean {
    return this.getConfig().stateful === true
  }

  /** `api` and `stateful` cannot change, since the agent's history depends on them. A change is ignored with a warning. */
  override updateConfig(modelConfig: OpenAIModelConfig & { api?: OpenAIApi }): void {
    is.checkOptions(OWNER, { config: modelConfig }, { config: is.required(is.object) })
    const { api = this.api, stateful = this.stateful, ...changes } = modelConfig
    if (api !== this.api || stateful !== this.stateful) {
      warnOnce(`${OWNER}: "api" and "stateful" are fixed at construction, so updateConfig ignored the change.`)
    }
    super.updateConfig(changes)
  }
}

function configRules(api: OpenAIApi): Record<string, is.Rule> {
  const only = (wanted: OpenAIApi, rule: is.Rule) => (api === wanted ? rule : is.refused(`it needs api: '${wanted}'`))
  return {
    ...nativeRules,
    params: {
      expects: 'an object that JSON can hold',
      accepts: (value) => is.isObject(value) && is.json.accepts(value),
      descend(params: object) {
        for (const key of MANAGED[api].filter((key) => key in params)) {
          warnOnce(`${OWNER}: "params.${key}" has no effect, because the model sets it.`)
        }
      },
    },
    cacheConfig: cacheConfigRule,
    frequencyPenalty: only('chat', is.number),
    presencePenalty: only('chat', is.number),
    requireFinishReason: only('chat', is.boolean),
    useNativeTokenCount: only('responses', is.boolean),
    stateful: api === 'responses' ? is.boolean : { ...is.oneOf(false), expects: `false with api: 'chat'` },
  }
}

function constructionRules(): Record<string, is.Rule> {
  const orNull = (rule: is.Rule) => is.either(rule, is.oneOf(null))
  const logging = is.refused('call configureLogging')
  return {
    api: is.oneOf('chat', 'responses'),
    apiKey: apiKeyRule,
    client: clientRule,
    bedrockMantleConfig: is.refused('pass the endpoint as "clientConfig.baseURL" and a Bedrock API key as "apiKey"'),
    clientConfig: is.shape({
      baseURL: orNull(endpointRule),
      apiKey: orNull(apiKeyRule),
      organization: orNull(secretRule),
      project: orNull(secretRule),
      defaultHeaders: headersRule,
      defaultQuery: is.secret(is.recordOf(is.string)),
      fetch: is.function,
      timeout: is.positiveInteger,
      maxRetries: maxRetriesRule,
      dangerouslyAllowBrowser: is.boolean,
      fetchOptions: is.refused('pass a "fetch" that adds them'),
      workloadIdentity: is.refused('pass an "apiKey" function that returns the token'),
      logger: logging,
      logLevel: logging,
    }),
  }
}

function connect(apiKey: ApiKey | undefined, client: OpenAIClientConfig): Connection {
  const key = apiKey ?? client.apiKey ?? undefined
  if (!key && !client.baseURL && !client.defaultHeaders) throw missingKey(OWNER, 'clientConfig.baseURL')
  const headers = { 'openai-organization': client.organization, 'openai-project': client.project }
  return {
    baseUrl: withQuery(client.baseURL ?? 'https://api.openai.com/v1', client.defaultQuery),
    headers: { ...headers, ...Object.fromEntries(headerEntries(client.defaultHeaders)) },
    fetch: client.fetch,
    credentials: keyCredentials(key),
  }
}
