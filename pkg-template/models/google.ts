import { warnOnce } from '../base/logging.js'
import * as is from '../base/options.js'
import {
  type ApiKey,
  apiKeyRule,
  clientRule,
  endpointRule,
  type Fetch,
  type HeaderList,
  headersRule,
  keyCredentials,
  missingKey,
} from './connection.js'
import { DEFAULT_GOOGLE_MODEL } from './known-models.js'
import { NativeModel, type NativeModelConfig, nativeRules } from './native.js'

export interface GoogleModelConfig extends NativeModelConfig {
  /** The default is `gemini-3.8-flash`. */
  modelId?: string
  /** Gemini's settings, spelled as in Google's SDK: `thinkingConfig`, `safetySettings`, `cachedContent` and so on. */
  params?: Record<string, unknown>
  /** Tools that Google runs, such as `{ googleSearch: {} }` or `{ codeExecution: {} }`. */
  builtInTools?: object[]
  /** Whether `countTokens` asks Gemini, which costs a request, or estimates. The default is `false`. */
  useNativeTokenCount?: boolean
}

export interface GoogleModelOptions extends GoogleModelConfig {
  /** Optional with your own `baseUrl` or `headers`, or a Vertex AI `project`. It is never read from the environment. */
  apiKey?: ApiKey
  /** Where requests go, spelled as in Google's SDK. */
  clientConfig?: {
    /** Calls Vertex AI, and not the Gemini API. */
    vertexai?: boolean
    /** Another name for `vertexai`. */
    enterprise?: boolean
    /** The Vertex AI project. It needs an access token in `httpOptions.headers`, or from your own `fetch`. */
    project?: string
    /** The project's region. The default is `global`. */
    location?: string
    /** The default is `v1beta`, or `v1beta1` on Vertex AI. */
    apiVersion?: string
    httpOptions?: {
      /** Absolute, or relative to the page. */
      baseUrl?: string
      /** Another place for `clientConfig.apiVersion`. */
      apiVersion?: string
      headers?: HeaderList
      fetch?: Fetch
      /** Another name for `stallTimeoutMs`. */
      timeout?: number
      /** Has no effect: the agent's `retryStrategy` does all the retrying. */
      retryOptions?: object
    }
  }
}

const OWNER = 'GoogleModel'

/** What Google's SDK takes among the settings, and would fail or fight with the agent if it were sent as it is. */
const misplacedParams: Record<string, is.Rule> = {
  tools: is.refused('pass the agent "tools", or this model "builtInTools"'),
  systemInstruction: is.refused('pass the agent a "systemPrompt"'),
  httpOptions: is.refused('pass "clientConfig.httpOptions"'),
  abortSignal: is.refused('pass "cancelSignal" to invoke, or call agent.cancel()'),
  automaticFunctionCalling: is.refused('leave it out, since only the agent runs tools'),
  automaticContinuation: is.refused('leave it out, and bound a reply with "maxTokens"'),
}

const configRules = {
  ...nativeRules,
  params: {
    ...is.object,
    descend(params: Record<string, unknown>, place) {
      const anyJson = Object.fromEntries(Object.keys(params).map((key) => [key, is.json]))
      is.shape({ ...anyJson, ...misplacedParams }).descend?.(params, place)
    },
  } satisfies is.Rule,
  builtInTools: is.listOf(is.object),
  useNativeTokenCount: is.boolean,
}

const optionRules = {
  ...configRules,
  apiKey: apiKeyRule,
  client: clientRule,
  clientConfig: is.shape({
    vertexai: is.boolean,
    enterprise: is.boolean,
    project: is.text,
    // It becomes part of the host's name.
    location: {
      expects: 'a region such as "us-central1"',
      accepts: (value) => typeof value === 'string' && /^\s*[a-z\d-]+\s*$/i.test(value),
    },
    apiVersion: is.text,
    apiKey: is.refused('pass "apiKey" beside "clientConfig"'),
    googleAuthOptions: is.refused('pass an access token in "clientConfig.httpOptions.headers.authorization"'),
    httpOptions: is.shape({
      baseUrl: endpointRule,
      apiVersion: is.text,
      headers: headersRule,
      fetch: is.function,
      timeout: is.positiveInteger,
      retryOptions: is.object,
      extraBody: is.refused('pass "params"'),
      baseUrlResourceScope: is.refused('rewrite the URL in "clientConfig.httpOptions.fetch"'),
    }),
  }),
}

/** Gemini, on the Gemini API or on Vertex AI. */
export class GoogleModel extends NativeModel<GoogleModelConfig> {
  constructor(options: GoogleModelOptions = {}) {
    is.checkOptions(OWNER, options, optionRules)
    const { apiKey, clientConfig = {}, ...config } = options
    const { project, httpOptions: { baseUrl, headers, fetch, timeout, retryOptions } = {} } = clientConfig
    const vertex = clientConfig.enterprise ?? clientConfig.vertexai
    const location = clientConfig.location?.trim().toLowerCase()
    const apiVersion = clientConfig.httpOptions?.apiVersion ?? clientConfig.apiVersion

    if (!vertex && (project || location)) {
      throw new TypeError(`${OWNER}: "clientConfig.project" and "location" need "clientConfig.vertexai" to be true`)
    }
    if (!apiKey && !baseUrl && !headers && !project) throw missingKey(OWNER, 'clientConfig.httpOptions.baseUrl')
    if (retryOptions) {
      warnOnce(
        `${OWNER}: "retryOptions" has no effect, because the agent does all the retrying. Set its "retryStrategy".`,
      )
    }
    super({
      owner: OWNER,
      protocol: 'google',
      rules: configRules,
      config: {
        ...(timeout && { stallTimeoutMs: timeout }),
        ...config,
        modelId: config.modelId ?? DEFAULT_GOOGLE_MODEL,
      },
      connection: {
        baseUrl: baseUrl ?? (vertex ? vertexUrl(location) : 'https://generativelanguage.googleapis.com'),
        headers,
        fetch,
        credentials: keyCredentials(apiKey),
        extra: { vertex, project, location, apiVersion },
      },
    })
  }
}

function vertexUrl(location = 'global'): string {
  if (location === 'us' || location === 'eu') return `https://aiplatform.${location}.rep.googleapis.com`
  return `https://${location === 'global' ? '' : `${location}-`}aiplatform.googleapis.com`
}
