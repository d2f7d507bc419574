// OpenAIModel's options, and the compatible servers. Every request ends in a stub `fetch`.
import assert from 'node:assert/strict'
import { beforeEach, test } from 'node:test'
import { OpenAIModel } from 'belay-agents/models/openai'
import { logs, warnings } from '../../test-support/logs.js'
import { HELLO } from '../../test-support/providers/conversations.js'
import { call, drain, stubFetch } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS, STUB_URL } from '../../test-support/providers/protocols.js'

const { chat, responses } = PROTOCOLS
const own = (options, client) => ({ apiKey: DUMMY_KEY, ...options, clientConfig: { baseURL: STUB_URL, ...client } })

beforeEach(() => {
  logs.length = 0
})

async function requestOf(options, client) {
  const protocol = options.api === 'chat' ? chat : responses
  const fetch = stubFetch(protocol, protocol.wire.textReply('Hi'))
  assert.ifError((await drain(new OpenAIModel({ ...options, clientConfig: { ...client, fetch } }))).error)
  return fetch.requests[0]
}

test('the default is gpt-5.4 on OpenAI, over Responses, with nothing stored', async () => {
  const { url, json } = await requestOf({ apiKey: DUMMY_KEY })
  assert.deepEqual([url, json.model, json.store], ['https://api.openai.com/v1/responses', 'gpt-5.4', false])
})

const AZURE = 'https://example.openai.azure.com'
const SERVERS = [
  ['https://api.openai.com', '/v1'],
  [AZURE, '/openai/v1', 'api-key'],
  ['https://openrouter.ai', '/api/v1'],
  ['https://api.groq.com', '/openai/v1'],
  ['https://api.deepseek.com', ''],
  ['https://api.mistral.ai', '/v1'],
  ['https://generativelanguage.googleapis.com', '/v1beta/openai'],
  ['http://localhost:11434', '/v1'],
  // llama.cpp and vLLM. Anything may be on their ports, so the path is not guessed.
  ['http://localhost:8080/v1', ''],
  ['http://localhost:8000/v1', ''],
  ['http://localhost:1234', '/v1'],
]

for (const [origin, root, header = 'authorization'] of SERVERS) {
  test(`${origin} is found however its URL is pasted, and gets no header but the key and content type`, async () => {
    const expected = `${origin}${root}/chat/completions`
    for (const baseURL of [origin, `${origin}/`, origin + root, ` ${origin}${root}/\n`, expected]) {
      const { url, headers } = await requestOf({ api: 'chat', apiKey: ` ${DUMMY_KEY}\n` }, { baseURL })
      const key = header === 'api-key' ? DUMMY_KEY : `Bearer ${DUMMY_KEY}`
      assert.deepEqual(
        { url, headers },
        { url: expected, headers: { 'content-type': 'application/json', [header]: key } },
      )
    }
  })
}

test("Azure's api-version may be in the URL or in defaultQuery", async () => {
  const base = `${AZURE}/openai/deployments/d`
  const expected = `${base}/chat/completions?api-version=2024-10-21`
  const defaultQuery = { 'api-version': '2024-10-21', unset: undefined }
  for (const client of [{ baseURL: expected }, { baseURL: base, defaultQuery }]) {
    const { url, headers } = await requestOf({ api: 'chat', apiKey: DUMMY_KEY }, client)
    assert.deepEqual([url, headers['api-key'], headers.authorization], [expected, DUMMY_KEY, undefined])
  }
})

test("a key is optional on the user's own endpoint, and required on OpenAI's", async () => {
  assert.deepEqual((await requestOf({}, { baseURL: STUB_URL })).headers, { 'content-type': 'application/json' })
  assert.throws(() => new OpenAIModel({ clientConfig: { fetch: stubFetch(responses) } }), /"apiKey" is required/)
})

test('a key function is asked for each request', async () => {
  const fetch = stubFetch(responses, responses.wire.textReply('a'), responses.wire.textReply('b'))
  const model = new OpenAIModel(own({ apiKey: async () => `key-${fetch.requests.length}` }, { fetch }))
  await drain(model)
  await drain(model)
  assert.deepEqual(
    fetch.requests.map(({ headers }) => headers.authorization),
    ['Bearer key-0', 'Bearer key-1'],
  )
})

test("the client's headers are sent, and null removes one", async () => {
  const defaultHeaders = { 'X-Title': 'Page', Authorization: null }
  const client = { baseURL: STUB_URL, apiKey: DUMMY_KEY, organization: 'org-1', project: null, defaultHeaders }
  assert.deepEqual((await requestOf({}, client)).headers, {
    'content-type': 'application/json',
    'openai-organization': 'org-1',
    'x-title': 'Page',
  })
})

test('getConfig has no credentials, and takes the timeout as the stall limit', () => {
  const config = new OpenAIModel(own({ modelId: 'local', stateful: true }, { timeout: 5000 })).getConfig()
  assert.deepEqual(config, { modelId: 'local', stateful: true, stallTimeoutMs: 5000 })
})

test('updateConfig changes the next request, but not the API or who keeps the conversation', async () => {
  const fetch = stubFetch(responses, responses.wire.textReply('Hi'))
  const model = new OpenAIModel(own({}, { fetch }))
  model.updateConfig(model.getConfig())
  assert.deepEqual(warnings(), [])
  model.updateConfig({ api: 'chat', stateful: true, maxTokens: 20 })
  await drain(model)
  assert.deepEqual([model.api, model.stateful, fetch.requests[0].json.max_output_tokens], ['responses', false, 20])
  assert.match(warnings().join(), /fixed at construction/)
  assert.throws(() => model.updateConfig({ presencePenalty: 1 }), /needs api: 'chat'/)
})

test('maxRetries and managed params get a warning each, and change nothing', async () => {
  const { json } = await requestOf(
    { apiKey: DUMMY_KEY, params: { stream: false } },
    { baseURL: STUB_URL, maxRetries: 5 },
  )
  assert.equal(json.stream, true)
  assert.match(warnings().join('\n'), /^.*params\.stream.*\n.*retryStrategy.*$/)
})

const BAD_OPTIONS = [
  [{ api: 'completions' }, /"api" must be "chat" or "responses", but got "completions"/],
  [{ maxTokens: 0 }, /"maxTokens" must be a positive integer, but got 0/],
  [{ params: [] }, /"params" must be an object/],
  [{ frequencyPenalty: 1 }, /"frequencyPenalty" is not supported: it needs api: 'chat'/],
  [{ api: 'chat', stateful: true }, /"stateful" must be false with api: 'chat'/],
  [{ cacheConfig: { cacheKey: true } }, /"cacheConfig.cacheKey" must be/],
  [{ client: {} }, /"client" is not supported.*"clientConfig"/],
  [{ bedrockMantleConfig: {} }, /"bedrockMantleConfig" is not supported.*baseURL/],
  [{ apiKey: `${DUMMY_KEY}\nmore` }, /"apiKey" holds a line break/],
  [{ clientConfig: { baseUrl: STUB_URL } }, /Did you mean "baseURL"/],
  [{ clientConfig: { baseURL: 'localhost:11434' } }, /"clientConfig.baseURL"/],
  [{ clientConfig: { apiKey: 12345 } }, /"clientConfig.apiKey" .* but got a number/],
  [{ clientConfig: { fetchOptions: {} } }, /pass a "fetch"/],
]

for (const [options, message] of BAD_OPTIONS) {
  test(`a bad option is refused at construction: ${message.source}`, () => {
    assert.throws(
      () => new OpenAIModel(own(options, { fetch: stubFetch(responses), ...options.clientConfig })),
      (error) => error instanceof TypeError && message.test(error.message) && !error.message.includes(DUMMY_KEY),
    )
  })
}

test('a key that a 401 quotes is in no part of the error', async () => {
  const message = `Incorrect API key provided: dummy-ke****cdef. In full: ${DUMMY_KEY}`
  const { error } = await call(chat, { reply: Response.json({ error: { message } }, { status: 401 }) })
  assert.equal(error.name, 'ModelAuthError')
  assert.doesNotMatch(error.stack + error.responseBody + JSON.stringify(error), /dummy-ke|cdef/)
})

test('Responses counts tokens natively when asked to', async () => {
  const fetch = stubFetch(responses, Response.json({ object: 'response.input_tokens', input_tokens: 4321 }))
  const model = await responses.belay({ fetch, useNativeTokenCount: true, maxTokens: 20 })
  assert.equal(await model.countTokens(HELLO.messages, { systemPrompt: 'Be brief.' }), 4321)
  assert.equal(fetch.requests[0].url, `${STUB_URL}/responses/input_tokens`)
  assert.deepEqual(Object.keys(fetch.requests[0].json), ['model', 'input', 'instructions'])
})

test('a bare Azure address is completed with an api-version too', async () => {
  const client = { baseURL: 'https://mine.openai.azure.com/', defaultQuery: { 'api-version': 'preview' } }
  const { url } = await requestOf({ api: 'chat', apiKey: DUMMY_KEY }, client)
  assert.equal(url, 'https://mine.openai.azure.com/openai/v1/chat/completions?api-version=preview')
})

for (const protocol of [chat, responses]) {
  test(`${protocol.name}: a Claude model behind a gateway is not sent what it refuses`, async () => {
    const fetch = stubFetch(protocol, protocol.wire.textReply('Hi'))
    const model = await protocol.belay({ fetch, modelId: 'anthropic/claude-sonnet-5.5', temperature: 0.2 })
    await drain(model, { ...HELLO, toolSpecs: [{ name: 'clock', description: 'The time.' }], toolChoice: { any: {} } })
    const [{ json }] = fetch.requests
    assert.deepEqual([json.tool_choice, json.temperature], ['auto', undefined])
  })
}

test("Gemini's empty account is known on its OpenAI-style endpoint too", async () => {
  const error = { code: 429, status: 'RESOURCE_EXHAUSTED', message: 'Your prepayment credits are depleted.' }
  const fetch = stubFetch(chat, Response.json([{ error }], { status: 429 }))
  assert.equal((await drain(await chat.belay({ fetch }))).error.name, 'ModelQuotaError')
})
