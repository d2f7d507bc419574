// Every protocol in one table, for tests that treat them alike. Works in Node and in a page.
//
//     const protocol = PROTOCOLS.anthropic
//     const model = await protocol.belay({ url: server.url, maxTokens: 100 })
//     const frames = protocol.wire.toolCallReply({ name: 'clock' }, { name: 'weather', input: { city: 'Oslo' } })
import * as anthropic from './anthropic-wire.js'
import * as bedrock from './bedrock-wire.js'
import * as chat from './chat-wire.js'
import * as google from './google-wire.js'
import * as refusals from './refusals.js'
import * as responses from './responses-wire.js'
import * as turns from './turns.js'

export const DUMMY_KEY = 'dummy-key-0123456789abcdef'

/** The endpoint of a model whose `fetch` is a stub. It is loopback, should the stub ever be ignored. */
export const STUB_URL = 'http://127.0.0.1:9'

/** The class of Belay's error for each key of a protocol's `refusals` and `streamErrors`. */
export const ERROR_NAMES = {
  throttle: 'ModelThrottledError',
  server: 'ModelServerError',
  auth: 'ModelAuthError',
  quota: 'ModelQuotaError',
  overflow: 'ContextWindowOverflowError',
  badRequest: 'ModelError',
}

const VIDEO_IN_S3 = { video: { format: 'mp4', source: { location: { type: 's3', uri: 's3://bucket/a.mp4' } } } }

const openai = (api) => ({
  subpath: 'models/openai',
  className: 'OpenAIModel',
  options: ({ url, fetch, key }) => ({
    api,
    modelId: 'gpt-5.4',
    apiKey: key,
    clientConfig: { baseURL: url, fetch, dangerouslyAllowBrowser: true },
  }),
  refusals: refusals.openai,
  headers: ['authorization', 'content-type'],
})

const NATIVE = withModels({
  bedrock: {
    subpath: 'models/bedrock',
    className: 'BedrockModel',
    options: ({ url, fetch, key }) => ({
      modelId: 'global.anthropic.claude-sonnet-4-6',
      region: 'us-west-2',
      clientConfig: { endpoint: url, fetch, credentials: { accessKeyId: 'AKIDDUMMY', secretAccessKey: key } },
    }),
    strandsClient: ({ fetch = globalThis.fetch }) => ({ maxAttempts: 1, requestHandler: awsHandler(fetch) }),
    wire: bedrock,
    afterProof: 1,
    refusals: refusals.bedrock,
    streamErrors: {
      throttle: bedrock.exception('throttlingException', 'Too many requests.'),
      server: bedrock.exception('modelStreamErrorException', 'The model stopped streaming.'),
    },
    turns: turns.bedrock,
    unsupported: { image: { format: 'png', source: { url: 'https://images.test/a.png' } } },
    returnsReasoning: 'signature',
    headers: ['authorization', 'content-type', 'x-amz-date', 'x-amz-security-token'],
    recordings: 'bedrock-converse',
  },

  chat: {
    ...openai('chat'),
    wire: chat,
    afterProof: 2,
    streamErrors: openaiStreamErrors(chat),
    turns: turns.chat,
    unsupported: VIDEO_IN_S3,
    returnsReasoning: 'text',
    recordings: 'openai-chat',
  },

  responses: {
    ...openai('responses'),
    wire: responses,
    afterProof: 0,
    streamErrors: openaiStreamErrors(responses),
    turns: turns.responses,
    unsupported: { audio: { format: 'wav', source: { bytes: 'UklGRg==' } } },
    returnsReasoning: 'signature',
    recordings: 'openai-responses',
  },

  anthropic: {
    subpath: 'models/anthropic',
    className: 'AnthropicModel',
    options: ({ url, fetch, key }) => ({
      modelId: 'claude-sonnet-4-6',
      apiKey: key,
      clientConfig: { baseURL: url, fetch, dangerouslyAllowBrowser: true },
    }),
    wire: anthropic,
    afterProof: 0,
    refusals: refusals.anthropic,
    streamErrors: {
      throttle: anthropic.exception('overloaded_error', 'Overloaded'),
      server: anthropic.exception('api_error', 'Internal server error'),
    },
    turns: turns.anthropic,
    unsupported: VIDEO_IN_S3,
    returnsReasoning: 'signature',
    headers: ['anthropic-dangerous-direct-browser-access', 'anthropic-version', 'content-type', 'x-api-key'],
    recordings: 'anthropic-messages',
  },

  google: {
    subpath: 'models/google',
    className: 'GoogleModel',
    options: ({ url, fetch, key }) => ({
      modelId: 'gemini-3-pro-preview',
      apiKey: key,
      clientConfig: { httpOptions: { baseUrl: url, fetch } },
    }),
    strandsClient: () => ({}),
    wire: google,
    afterProof: 0,
    refusals: refusals.google,
    streamErrors: {
      throttle: google.exception('RESOURCE_EXHAUSTED', 'Resource has been exhausted.', 429),
      server: google.exception('INTERNAL', 'An internal error has occurred.', 500),
    },
    turns: turns.google,
    unsupported: VIDEO_IN_S3,
    returnsReasoning: 'signature',
    headers: ['content-type', 'x-goog-api-key'],
    recordings: 'gemini',
  },
})

/**
 * Each protocol has:
 * - `belay(settings)` and `strands(settings)`, which resolve to a model. Settings are `url`, `fetch`, `key`, and any of
 *   the model's options. Strands' vendor clients are told not to retry.
 * - `wire`, which writes replies as lists of frames, and `afterProof`, how many of those follow the proof of a whole one.
 * - `refusals`, its HTTP errors, and `streamErrors`, frames that report an error inside a 200.
 * - `turns(body)`, which reads the texts, tool calls and results out of a request's JSON.
 * - `unsupported`, a block that it cannot take, and `returnsReasoning`, the part of a reasoning block that it takes back.
 * - `wraps`, in a row for `VercelModel`: the protocol that its AI SDK provider speaks.
 * - `headers`, the names of all that a page may send, and `recordings`, the folder of its recorded streams.
 */
export const PROTOCOLS = {
  ...NATIVE,
  vercel: wrapping('vercel', NATIVE.bedrock, async (settings) =>
    bedrockProvider(await import('@ai-sdk/amazon-bedrock'), settings),
  ),
}

/** The row for a `VercelModel` whose provider speaks `native`. `createProvider` takes `{ baseURL, fetch, apiKey }`. */
export function wrapping(name, native, createProvider) {
  const create =
    (sdk) =>
    async ({ url = STUB_URL, fetch, key = DUMMY_KEY, ...options }) => {
      const { VercelModel } = await import(`${sdk}/models/vercel`)
      return new VercelModel({ provider: await createProvider({ baseURL: url, fetch, apiKey: key }), ...options })
    }
  return {
    ...native,
    name,
    wraps: native.name,
    subpath: 'models/vercel',
    className: 'VercelModel',
    belay: create('belay-agents'),
    strands: create('@strands-agents/sdk'),
    // The AI SDK's providers send this, though Chromium drops it.
    headers: [...native.headers, 'user-agent'],
  }
}

export function bedrockProvider({ createAmazonBedrock }, settings) {
  return createAmazonBedrock({ region: 'us-west-2', ...settings })('global.anthropic.claude-sonnet-4-6')
}

/** One of a protocol's `refusals` as a `Response`, for a stub `fetch` to return. */
export function refusalResponse({ status, headers, body }) {
  return Response.json(body, { status, headers })
}

function openaiStreamErrors(wire) {
  return {
    throttle: wire.exception('rate_limit_exceeded', 'Rate limit reached.'),
    server: wire.exception('server_error', 'The server had an error.'),
  }
}

/** Adds `name`, `belay` and `strands` to each row. A row may bring its own. */
function withModels(table) {
  const rows = Object.entries(table).map(([name, row]) => {
    const belay = (settings) => createModel('belay-agents', row, settings)
    const { strandsClient = () => ({ maxRetries: 0 }) } = row
    const strands = (settings) => createModel('@strands-agents/sdk', row, settings, strandsClient(settings))
    return [name, { name, belay, strands, ...row }]
  })
  return Object.fromEntries(rows)
}

async function createModel(sdk, row, { url = STUB_URL, fetch, key = DUMMY_KEY, ...options }, client) {
  const { [row.className]: Model } = await import(`${sdk}/${row.subpath}`)
  const defaults = row.options({ url, fetch, key })
  const clientConfig = { ...defaults.clientConfig, ...client, ...options.clientConfig }
  return new Model({ ...defaults, ...options, clientConfig })
}

/** Has the AWS SDK send through `fetch`. */
function awsHandler(fetch) {
  return {
    async handle({ protocol, hostname, port, path, method, headers, body }, { abortSignal: signal } = {}) {
      const url = `${protocol}//${hostname}${port ? `:${port}` : ''}${path}`
      const reply = await fetch(url, { method, headers, body, signal })
      return { response: { statusCode: reply.status, headers: Object.fromEntries(reply.headers), body: reply.body } }
    },
  }
}
