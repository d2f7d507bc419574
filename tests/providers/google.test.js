import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, Message, tool } from 'belay-agents'
import { GoogleModel } from 'belay-agents/models/google'
import { logs, warnings } from '../../test-support/logs.js'
import { HELLO, toolSpecs } from '../../test-support/providers/conversations.js'
import { call, drain, stubFetch } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS, refusalResponse, STUB_URL } from '../../test-support/providers/protocols.js'

const { google } = PROTOCOLS
const { wire } = google
const HI = wire.textReply('Hi')

// A developer's own key must not reach these models.
delete process.env.GEMINI_API_KEY

/** The request of a model with these options, whose `fetch` is a stub whatever its endpoint. */
async function requestOf({ clientConfig, ...options }) {
  const fetch = stubFetch(google, HI)
  const httpOptions = { baseUrl: STUB_URL, ...clientConfig?.httpOptions, fetch }
  const { error } = await drain(
    new GoogleModel({ apiKey: DUMMY_KEY, ...options, clientConfig: { ...clientConfig, httpOptions } }),
  )
  assert.ifError(error)
  return fetch.requests[0]
}

async function agentOf(...replies) {
  const fetch = stubFetch(google, ...replies)
  const ran = []
  const clock = tool({ name: 'clock', description: 'The time.', callback: () => ran.push('clock') && 'Noon' })
  return { agent: new Agent({ model: await google.belay({ fetch }), tools: [clock] }), requests: fetch.requests, ran }
}

describe('options', () => {
  test('the default model and its context window are known, and the key is not given out', () => {
    const model = new GoogleModel({ apiKey: DUMMY_KEY, clientConfig: { httpOptions: { baseUrl: STUB_URL } } })
    assert.deepEqual(model.getConfig(), { modelId: 'gemini-3.8-flash', contextWindowLimit: 1_048_576 })
    model.updateConfig({ params: { topK: 1 } })
    assert.deepEqual(model.getConfig().params, { topK: 1 })
  })

  const METHOD = 'gemini-3.8-flash:streamGenerateContent?alt=sse'
  const ownEndpoint = { httpOptions: { baseUrl: undefined } }
  const URLS = [
    [ownEndpoint, `https://generativelanguage.googleapis.com/v1beta/models/${METHOD}`],
    [{ apiVersion: 'v1' }, `${STUB_URL}/v1/models/${METHOD}`],
    [{ httpOptions: { apiVersion: 'v1alpha' } }, `${STUB_URL}/v1alpha/models/${METHOD}`],
    [{ httpOptions: { baseUrl: `${STUB_URL}/v1beta/` } }, `${STUB_URL}/v1beta/models/${METHOD}`],
    [
      { ...ownEndpoint, vertexai: true },
      `https://aiplatform.googleapis.com/v1beta1/publishers/google/models/${METHOD}`,
    ],
    [
      { ...ownEndpoint, vertexai: true, project: 'a/b', location: 'europe-west4' },
      `https://europe-west4-aiplatform.googleapis.com/v1beta1/projects/a%2Fb/locations/europe-west4/publishers/google/models/${METHOD}`,
    ],
  ]
  for (const [clientConfig, url] of URLS) {
    test(`${JSON.stringify(clientConfig)} sets the URL`, async () => {
      assert.equal((await requestOf({ clientConfig })).url, url)
    })
  }

  test('a model id stays one segment of the path', async () => {
    const { url } = await requestOf({ modelId: 'models/../a?b#c' })
    assert.equal(url, `${STUB_URL}/v1beta/models/..%2Fa%3Fb%23c:streamGenerateContent?alt=sse`)
  })

  test('the key is a header, may come from a function, and is optional on an own endpoint', async () => {
    assert.equal((await requestOf({ apiKey: async () => 'dummy-fresh' })).headers['x-goog-api-key'], 'dummy-fresh')
    const clientConfig = { httpOptions: { headers: { Authorization: 'Bearer dummy-token' } } }
    const { headers } = await requestOf({ apiKey: undefined, clientConfig })
    assert.deepEqual(headers, { authorization: 'Bearer dummy-token', 'content-type': 'application/json' })
  })

  test('the common sampling options are sent, and params win', async () => {
    const { json } = await requestOf({ maxTokens: 5, temperature: 0.25, topP: 0.5, params: { topP: 1 } })
    assert.deepEqual(json.generationConfig, { maxOutputTokens: 5, temperature: 0.25, topP: 1 })
  })

  test('params.toolConfig does not undo a forced tool', async () => {
    const options = { params: { toolConfig: { includeServerSideToolInvocations: true } } }
    const { request } = await call(google, { options, conversation: { ...HELLO, toolSpecs, toolChoice: { any: {} } } })
    const expected = { includeServerSideToolInvocations: true, functionCallingConfig: { mode: 'ANY' } }
    assert.deepEqual(request.json.toolConfig, expected)
  })

  test('retryOptions gets one warning', async () => {
    logs.length = 0
    await requestOf({ clientConfig: { httpOptions: { retryOptions: { attempts: 3 } } } })
    assert.equal(warnings().filter((line) => line.includes('retryStrategy')).length, 1)
  })

  const BAD_OPTIONS = [
    [{ client: {} }, /"client" is not supported.*clientConfig/],
    [{ modelId: ' ' }, /"modelId" must be/],
    [{ builtInTools: { googleSearch: {} } }, /"builtInTools" must be an array/],
    [{ params: { tools: [] } }, /"params.tools" is not supported.*builtInTools/],
    [{ params: { systemInstruction: 'Be brief.' } }, /"params.systemInstruction" is not supported.*systemPrompt/],
    [{ clientConfig: { googleAuthOptions: {} } }, /"clientConfig.googleAuthOptions" is not supported/],
    [{ clientConfig: { httpOptions: { baseURL: STUB_URL } } }, /Did you mean "baseUrl"/],
    [{ clientConfig: { vertexai: true, location: 'a.test/' } }, /"clientConfig.location" must be.*"a.test\/"/],
    [{ clientConfig: { project: 'p' } }, /clientConfig.project.*vertexai/],
  ]
  for (const [options, message] of BAD_OPTIONS) {
    test(`${JSON.stringify(options)} is refused at construction`, () => {
      const httpOptions = { baseUrl: STUB_URL, ...options.clientConfig?.httpOptions }
      const given = { apiKey: DUMMY_KEY, ...options, clientConfig: { ...options.clientConfig, httpOptions } }
      assert.throws(() => new GoogleModel(given), { name: 'TypeError', message })
    })
  }

  test("Google's own endpoint needs a key", () => {
    const clientConfig = { httpOptions: { fetch: stubFetch(google) } }
    assert.throws(() => new GoogleModel({ clientConfig }), /apiKey/)
  })
})

describe('counting tokens', () => {
  async function count(reply, options) {
    const fetch = stubFetch(google, reply)
    const model = await google.belay({ fetch, useNativeTokenCount: true, ...options })
    const tokens = await model.countTokens(HELLO.messages.map(Message.fromMessageData), { systemPrompt: 'Be brief.' })
    return { tokens, request: fetch.requests[0] }
  }
  const prompt = {
    contents: [{ role: 'user', parts: [{ text: 'Hello' }] }],
    systemInstruction: { role: 'user', parts: [{ text: 'Be brief.' }] },
  }
  const ESTIMATE = 5

  test('Gemini counts the system prompt too', async () => {
    const { tokens, request } = await count(Response.json({ totalTokens: 77 }))
    assert.equal(tokens, 77)
    assert.equal(request.url, `${STUB_URL}/v1beta/models/gemini-3-pro-preview:countTokens`)
    assert.deepEqual(request.json, { generateContentRequest: { ...prompt, model: 'models/gemini-3-pro-preview' } })
  })

  test('Vertex AI takes the prompt unwrapped', async () => {
    const { request } = await count(Response.json({ totalTokens: 77 }), { clientConfig: { vertexai: true } })
    assert.deepEqual(request.json, prompt)
  })

  test('the estimate serves when counting fails or is not asked for', async () => {
    assert.equal((await count(refusalResponse(google.refusals.server))).tokens, ESTIMATE)
    assert.deepEqual(await count([], { useNativeTokenCount: false }), { tokens: ESTIMATE, request: undefined })
  })
})

describe('in an agent', () => {
  const signedCall = wire.reply({ reasoning: { text: 'Hmm', signature: 'c2ln' }, calls: [{ name: 'clock' }] })
  const signaturesIn = ({ json }) =>
    json.contents.flatMap(({ parts }) => parts.flatMap((part) => part.thoughtSignature ?? []))

  test('the same call on several turns gets a new id each time, which Gemini never sees', async () => {
    const { agent, requests } = await agentOf(signedCall, signedCall, signedCall, HI)
    await agent.invoke('Time?')
    const ids = agent.messages.flatMap(({ content }) =>
      content.filter(({ name }) => name).map(({ toolUseId }) => toolUseId),
    )
    assert.equal(new Set(ids).size, 3)
    assert.doesNotMatch(requests[3].body, /"id"/)
    assert.deepEqual(signaturesIn(requests[3]), ['c2ln', 'c2ln', 'c2ln'])
  })

  test('a signature that Gemini refuses is replaced for good, and the tool is not run again', async () => {
    const error = { code: 400, status: 'INVALID_ARGUMENT', message: 'Corrupted thought signature.' }
    const { agent, requests, ran } = await agentOf(signedCall, Response.json({ error }, { status: 400 }), HI, HI)
    await agent.invoke('Time?')
    await agent.invoke('Thanks')
    const skip = 'skip_thought_signature_validator'
    assert.deepEqual(requests.map(signaturesIn), [[], ['c2ln'], [skip], [skip]])
    assert.deepEqual(ran, ['clock'])
  })

  test('a malformed call is sampled once more, and then reported', async () => {
    const malformed = [wire.chunk([], { finishReason: 'MALFORMED_FUNCTION_CALL', finishMessage: 'Malformed: clock(' })]
    assert.equal(String(await (await agentOf(malformed, HI)).agent.invoke('Time?')), 'Hi')
    const { agent, requests } = await agentOf(malformed, malformed, HI)
    await assert.rejects(agent.invoke('Time?'), { code: 'MALFORMED_FUNCTION_CALL', message: /Malformed: clock\(/ })
    assert.equal(requests.length, 2)
  })

  const paused = [wire.chunk([{ text: 'Once ' }], { finishReason: 'CONTINUATION', continuationToken: 'more' })]

  test('a continuation token carries one reply on, and its usage adds up', async () => {
    const { agent, requests } = await agentOf(paused, wire.textReply('more.'))
    const result = await agent.invoke('Write')
    assert.equal(String(result), 'Once more.')
    assert.deepEqual(requests[1].json, { ...requests[0].json, continuationToken: 'more' })
    assert.equal(result.metrics.accumulatedUsage.totalTokens, 30)
  })

  test('a reply that is still unfinished after ten continuations is not an answer', async () => {
    const { agent, requests } = await agentOf(...Array(20).fill(paused))
    await assert.rejects(agent.invoke('Write'), { name: 'MaxTokensError' })
    assert.equal(requests.length, 11)
  })

  test('a delay of over a minute in the body ends the run at once, with the delay on the error', async () => {
    const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '90.5s' }]
    const error = { code: 429, status: 'RESOURCE_EXHAUSTED', message: 'Slow down.', details }
    const { agent } = await agentOf(Response.json([{ error }], { status: 429 }))
    await assert.rejects(agent.invoke('Hi'), { name: 'ModelThrottledError', retryAfterMs: 90_500 })
  })
})
