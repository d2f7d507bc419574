// VercelModel on scripted providers, for what the hazards do not reach, and on real ones where their ways matter.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { createOpenAI } from '@ai-sdk/openai'
import { APICallError } from 'ai'
import { Agent, Message } from 'belay-agents'
import { VercelModel } from 'belay-agents/models/vercel'
import { logs, warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { assistant, CONVERSATIONS, HELLO, leftOut, user } from '../../test-support/providers/conversations.js'
import { bytesOf, call, drain, plain, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS, refusalResponse, STUB_URL } from '../../test-support/providers/protocols.js'

const finish = (unified = 'stop', raw = unified) => ({ type: 'finish', finishReason: { unified, raw }, usage: {} })
const text = (delta, id = 't') => ({ type: 'text-delta', id, delta })
const begin = (id, more) => ({ type: 'tool-input-start', id, toolName: id, ...more })
const input = (id, delta) => ({ type: 'tool-input-delta', id, delta })
const whole = (id, input, more) => ({ type: 'tool-call', toolCallId: id, toolName: id, input, ...more })
const toolUse = (id, input) => ({ toolUse: { name: id, toolUseId: id, input } })

/** A model whose provider streams `parts`, or does what that function does. `calls` has what it was asked. */
function scripted(parts = [finish()], options = {}, traits = {}) {
  const calls = []
  async function doStream(call) {
    calls.push(call)
    return { stream: Array.isArray(parts) ? ReadableStream.from(parts) : await parts(call) }
  }
  const provider = { specificationVersion: 'v4', provider: 'acme.chat', modelId: 'one', doStream, ...traits }
  return Object.assign(new VercelModel({ provider, ...options }), { calls })
}

const read = (...parts) => drain(scripted(parts))
const never = () => new Promise(() => {})

describe('options', () => {
  const provider = { specificationVersion: 'v3', provider: 'acme', modelId: 'gpt-4o', doStream() {} }
  const refused = [
    [undefined, /"provider" is required/],
    [{ provider: 'openai/gpt-5.4' }, /"provider" must be a language model.*but got "openai\/gpt-5.4"/],
    [
      { provider: createOpenAI({ apiKey: 'dummy', baseURL: STUB_URL }) },
      /such as openai\('gpt-5.4'\), but got a function/,
    ],
    [{ provider: { ...provider, specificationVersion: 'v2' } }, /specificationVersion "v2"/],
    [{ provider, maxRetries: 2 }, /"maxRetries" is not supported.*retryStrategy/],
    [{ provider, topk: 2 }, /Did you mean "topK"/],
    [{ provider, stallTimeoutMs: 0 }, /"stallTimeoutMs" must be a positive integer, but got 0/],
  ]
  for (const [options, message] of refused) {
    test(`construction fails with ${message}`, () => assert.throws(() => new VercelModel(options), message))
  }

  test('getConfig has the context window and no headers, and updateConfig merges', () => {
    const model = new VercelModel({ provider, topK: 3, headers: { authorization: 'dummy' } })
    model.updateConfig({ seed: 1 })
    assert.deepEqual(model.getConfig(), { modelId: 'gpt-4o', topK: 3, seed: 1, contextWindowLimit: 128_000 })
    assert.throws(() => model.updateConfig({ seed: 'one' }), /"seed"/)
  })

  test("call settings reach the provider, and Belay's own do not", async () => {
    const settings = { topK: 3, reasoning: 'low', headers: { a: 'b' }, providerOptions: { acme: { x: 1 } } }
    const model = scripted(undefined, { ...settings, maxTokens: 5, stallTimeoutMs: 9e5, contextWindowLimit: 9 })
    await drain(model)
    const { prompt, abortSignal, ...sent } = model.calls[0]
    assert.deepEqual(sent, { ...settings, maxOutputTokens: 5 })
  })
})

describe('a reply', () => {
  const endings = [
    [finish('stop'), 'endTurn'],
    [finish('content-filter'), 'contentFiltered'],
    [finish('other', 'eos'), 'endTurn'],
    [finish('stop', 'pause_turn'), 'pauseTurn'],
    [finish('other', 'model_context_window_exceeded'), 'modelContextWindowExceeded'],
    [finish('length'), 'MaxTokensError'],
    [finish('error', 'MALFORMED_FUNCTION_CALL'), 'ModelServerError'],
    [finish('other', ''), 'truncated'],
    [finish('other', null), 'truncated'],
    [finish('interrupted', 'stop'), 'truncated'],
    [{ type: 'finish' }, 'truncated'],
    [{ type: 'ping' }, 'truncated'],
  ]
  for (const [last, expected] of endings) {
    test(`that ends in ${JSON.stringify(last.finishReason ?? last)} is ${expected}`, async () => {
      const { stopReason, error } = await read(text('Hi'), last)
      assert.equal(stopReason ?? error.kind ?? error.name, expected)
    })
  }

  test('has interleaved calls and text as whole blocks, and the calls decide its stop reason', async () => {
    const { content, stopReason } = await read(
      ...[text('One'), begin('a'), begin('b'), input('b', '{"b":'), input('a', '{"a":'), text('Two')],
      ...[input('b', '2}'), whole('b', '{"b":2}'), whole('c', ''), whole('a', '{"a":1}'), finish('stop')],
    )
    const calls = [toolUse('a', { a: 1 }), toolUse('b', { b: 2 }), { text: 'Two' }, toolUse('c', {})]
    assert.deepEqual({ content, stopReason }, { content: [{ text: 'One' }, ...calls], stopReason: 'toolUse' })
  })

  test("never has a call with other input than the provider's last word", async () => {
    const spaced = await read(begin('a'), input('a', '{ "a": 1 }'), whole('a', '{"a":1}'), finish())
    assert.deepEqual(spaced.content, [toolUse('a', { a: 1 })])
    const raw = await read(begin('a', { inputEncoding: 'text' }), input('a', 'ls'), whole('a', '{"a":"ls"}'), finish())
    assert.deepEqual(raw.content, [toolUse('a', { a: 'ls' })])
    const changed = await read(begin('a'), input('a', '{"a":1}'), whole('a', '{"a":2}'), finish())
    assert.match(changed.error.message, /streamed one input for a, and then gave another/)
  })

  test('has no call that the provider ran, and unknown parts are skipped', async () => {
    const ran = { providerExecuted: true }
    const { content, stopReason } = await read(
      ...[begin('search', ran), input('search', '{}'), whole('search', '{}', ran), { type: 'tool-result' }],
      ...[{ type: 'novel' }, text('Found.'), finish('tool-calls')],
    )
    assert.deepEqual({ content, stopReason }, { content: [{ text: 'Found.' }], stopReason: 'endTurn' })
  })

  test("passes on the provider's warnings, and warns of a file that it leaves out", async () => {
    logs.length = 0
    const start = { type: 'stream-start', warnings: [{ type: 'unsupported', feature: 'topK' }] }
    await read(start, { type: 'file', mediaType: 'image/png' }, finish())
    assert.match(warnings().join('\n'), /^acme.chat warns: unsupported: topK\n.*a file \(image\/png\)/)
  })

  test('is held to maxReplyBytes', async () => {
    const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(text('x'.repeat(100))) })
    assert.match((await drain(scripted(endless, { maxReplyBytes: 5000 }))).error.message, /maxReplyBytes/)
  })
})

describe('a failure', () => {
  const apiError = (fields) => new APICallError({ message: 'No', url: `${STUB_URL}/v1?key=secret-in-url`, ...fields })
  const failure = async (thrown) => (await drain(scripted(() => Promise.reject(thrown)))).error
  const statuses = { 400: 'ModelError', 408: 'ModelServerError', 409: 'ModelServerError', 429: 'ModelThrottledError' }

  for (const [status, name] of Object.entries({ ...statuses, 503: 'ModelServerError' })) {
    test(`with status ${status} is a ${name}, with the APICallError as its cause`, async () => {
      const responseHeaders = { 'retry-after': '2', 'x-request-id': 'r1' }
      const thrown = apiError({ statusCode: Number(status), responseHeaders })
      const error = await failure(thrown)
      assert.deepEqual(
        [error.name, error.statusCode, error.retryAfterMs, error.requestId, error.url, error.cause],
        [name, Number(status), 2000, 'r1', `${STUB_URL}/v1`, thrown],
      )
      assert.doesNotMatch(thrown.url, /secret-in-url/)
    })
  }

  test('with no status is a network failure only if it is retryable and no abort', async () => {
    const { kind, url } = await failure(apiError({ isRetryable: true }))
    assert.deepEqual({ kind, url }, { kind: 'connect', url: undefined })
    assert.equal((await failure(apiError({ isRetryable: false }))).name, 'ModelError')
    for (const name of ['AbortError', 'TimeoutError']) {
      const aborted = apiError({ isRetryable: true, cause: new DOMException('Stopped', name) })
      assert.equal((await failure(aborted)).name, 'ModelError')
    }
  })

  test('to find a key is a ModelAuthError', async () => {
    const thrown = Object.assign(new Error('Acme API key is missing.'), { name: 'AI_LoadAPIKeyError' })
    assert.equal((await failure(thrown)).name, 'ModelAuthError')
  })

  for (const protocol of [AI_SDK.bedrockV3, AI_SDK.bedrockV4, AI_SDK.chatV3, AI_SDK.chatV4]) {
    test(`in the bytes is truncated, for ${protocol.name}`, async () => {
      const [start, delta, ...rest] = protocol.wire.textReply('Hello', ' there')
      const damaged = bytesOf([delta]).map((byte) => (byte === 0x7b ? 0x7a : byte))
      const cut = delta.slice(0, 20)
      for (const reply of [
        [start, damaged, ...rest],
        [start, cut],
      ]) {
        const { error } = await call(protocol, { reply })
        assert.equal(error.kind, 'truncated', error.stack)
      }
    })
  }
})

describe('silence', () => {
  const options = { stallTimeoutMs: 40 }

  test('before the stream or within it is a stall, and the provider is told to stop', async () => {
    const fallsSilent = () => new ReadableStream({ start: (stream) => stream.enqueue(text('Hi')) })
    for (const provider of [never, fallsSilent]) {
      const model = scripted(provider, options)
      const { error } = await drain(model)
      assert.deepEqual([error.kind, model.calls[0].abortSignal.aborted], ['stalled', true])
      assert.match(error.message, /40 ms.*stallTimeoutMs/)
    }
  })

  test('of the consumer is no stall', async () => {
    const types = []
    for await (const { type } of scripted([text('Hi'), finish()], options).stream([])) {
      types.push(type)
      await new Promise((resolve) => setTimeout(resolve, 60))
    }
    assert.equal(types.at(-1), 'modelMessageStopEvent')
  })

  test('ends at a cancel, even if the provider ignores its signal', async () => {
    const model = scripted(() => {
      agent.cancel()
      return never()
    })
    const agent = new Agent({ model })
    assert.equal((await agent.invoke('Go')).stopReason, 'cancelled')
    assert.ok(model.calls[0].abortSignal.aborted)
  })

  test("an abort's reason is no network failure, and nothing is sent after it", async () => {
    const model = scripted(undefined, { abortSignal: AbortSignal.abort(new TypeError('Failed to fetch')) })
    assert.deepEqual([(await drain(model)).error.name, model.calls], ['ModelError', []])
  })
})

describe('reasoning', () => {
  const meta = (acme) => ({ providerMetadata: { acme } })
  const THOUGHTFUL = [
    { type: 'reasoning-start', id: 'hidden', ...meta({ redactedData: 'opaque' }) },
    { type: 'reasoning-end', id: 'hidden' },
    { type: 'reasoning-delta', id: 'r', delta: 'Hmm.', ...meta({ itemId: 'r' }) },
    text('Hi.'),
    { type: 'reasoning-end', id: 'r', ...meta({ signature: 'late' }) },
    { type: 'text-end', id: 't', ...meta({ itemId: 't' }) },
    finish(),
  ]
  async function sentBack(change = () => {}, traits = {}) {
    const { message } = await read(...THOUGHTFUL)
    change(message)
    const model = scripted(undefined, {}, traits)
    await drain(model, { messages: [user('Hello'), message, user('Again')] })
    return model.calls[0].prompt[1].content
  }

  test('goes back with the metadata of each part', async () => {
    assert.deepEqual(await sentBack(), [
      { type: 'reasoning', text: '', providerOptions: { acme: { redactedData: 'opaque' } } },
      { type: 'reasoning', text: 'Hmm.', providerOptions: { acme: { itemId: 'r', signature: 'late' } } },
      { type: 'text', text: 'Hi.', providerOptions: { acme: { itemId: 't' } } },
    ])
  })

  test('goes to no other provider or model', async () => {
    for (const traits of [{ provider: 'other.chat' }, { modelId: 'two' }]) {
      assert.deepEqual(await sentBack(undefined, traits), [{ type: 'text', text: 'Hi.' }])
    }
  })

  test('is left out of a reply that was edited, even to the same length, so that the edit is what is sent', async () => {
    const edit = ({ content }) => Object.assign(content[1], { text: 'No.' })
    assert.deepEqual(await sentBack(edit), [{ type: 'text', text: 'No.' }])
  })

  test('that Bedrock refuses is dropped, with one more try, and stays dropped', async () => {
    const { wire, belay, refusals } = PROTOCOLS.vercel
    const body = { message: 'messages.1.content.0: this thinking block is bound to a different conversation' }
    const thought = wire.reply({ reasoning: { text: 'Hmm.', signature: 'signed' }, deltas: ['Hi.'] })
    const done = wire.textReply('Yes.')
    const fetch = stubFetch({ wire }, thought, refusalResponse({ ...refusals.badRequest, body }), done, done)
    const agent = new Agent({ model: await belay({ fetch }) })
    for (const prompt of ['Hello', 'Sure?', 'Really?']) await agent.invoke(prompt)
    assert.deepEqual(
      fetch.requests.map(({ body }) => body.includes('signed')),
      [false, true, false, false],
    )
  })
})

describe('a request', () => {
  test("leaves the provider's fetch as it was, and calls at the same time each know their own body", async () => {
    const fetch = async () => Response.json({ error: { message: 'No.' } }, { status: 403 })
    const provider = createOpenAI({ baseURL: STUB_URL, apiKey: 'dummy-key', fetch }).chat('one')
    const ask = (prompt) => new Agent({ model: new VercelModel({ provider }) }).invoke(prompt).catch((error) => error)
    const errors = await Promise.all(['first', 'second'].map(ask))
    assert.deepEqual(
      errors.map(({ requestBody }) => requestBody.match(/first|second/g)),
      [['first'], ['second']],
    )
    assert.equal(provider.config.fetch, fetch)
  })

  test('has a URL only if the provider fetches it', async () => {
    const conversation = CONVERSATIONS['an image by URL']
    const fetches = scripted(undefined, {}, { supportedUrls: Promise.resolve({ 'image/*': [/^https:/] }) })
    const cannot = scripted(undefined, {}, { supportedUrls: { 'application/pdf': [/^https:/] } })
    for (const model of [fetches, cannot]) await drain(model, conversation)
    const [, { data }] = fetches.calls[0].prompt[0].content
    assert.deepEqual(data, { type: 'url', url: new URL('https://images.test/a.png') })
    assert.deepEqual(cannot.calls[0].prompt[0].content.slice(1), [{ type: 'text', text: leftOut('image URL') }])
  })

  for (const protocol of [AI_SDK.bedrockV3, AI_SDK.bedrockV4]) {
    for (const name of ['an image', 'an image result']) {
      test(`with ${name} is what BedrockModel sends, for ${protocol.name}`, async () => {
        const sent = async (row) => (await call(row, { conversation: CONVERSATIONS[name] })).request.json.messages
        const withoutStatus = (messages) => JSON.stringify(messages).replace(/,?"status":"success"/, '')
        assert.deepEqual(await sent(protocol), JSON.parse(withoutStatus(await sent(PROTOCOLS.bedrock))))
      })
    }

    test(`has cache points, for ${protocol.name}`, async () => {
      const conversation = { ...CONVERSATIONS['a text result'], systemPrompt: 'Be brief.' }
      const { request } = await call(protocol, { conversation, options: { cacheConfig: { ttl: '1h' } } })
      const point = { cachePoint: { type: 'default', ttl: '1h' } }
      assert.deepEqual([request.json.system.at(-1), request.json.messages.at(-1).content.at(-1)], [point, point])
    })
  }

  for (const protocol of [AI_SDK.chatV3, AI_SDK.chatV4]) {
    test(`has a result's image as an image, for ${protocol.name}`, async () => {
      const { request } = await call(protocol, { conversation: CONVERSATIONS['an image result'] })
      const [result, { role, content }] = request.json.messages.slice(-2)
      assert.match(result.content, /^The map:\n\(A file/)
      assert.deepEqual([role, content[0].image_url.url], ['user', 'data:image/png;base64,iVBORw0KGgoBAgM='])
    })
  }

  test('warns of a cacheConfig that has no effect', async () => {
    logs.length = 0
    await drain(scripted(undefined, { cacheConfig: {} }), HELLO)
    assert.deepEqual(warnings(), ["VercelModel: cacheConfig has no effect on acme.chat's one."])
  })

  test('leaves the messages as they were', async () => {
    const messages = [assistant(' '), user('Hi')].map((data) => Message.fromMessageData(data))
    const before = plain(messages)
    for await (const _ of scripted().stream(messages));
    assert.deepEqual(plain(messages), before)
  })
})
