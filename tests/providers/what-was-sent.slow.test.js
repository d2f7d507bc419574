// An error and the debug log say what was sent, and a set-up that was pasted badly works or is named.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, ImageBlock, ModelStreamUpdateEvent, TextBlock } from 'belay-agents'
import { VercelModel } from 'belay-agents/models/vercel'
import { logs, warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { call, stubFetch } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS, refusalResponse, STUB_URL } from '../../test-support/providers/protocols.js'

const NATIVE = Object.values(PROTOCOLS).filter(({ wraps }) => !wraps)

async function run(protocol, reply, input = 'Hello', arrange = () => {}) {
  const fetch = stubFetch(protocol, reply)
  const agent = new Agent({ model: await protocol.belay({ fetch }), retryStrategy: null })
  arrange(agent)
  logs.length = 0
  const error = await agent.invoke(input).catch((error) => error)
  const lines = logs.filter(({ level, line }) => level === 'debug' && line.startsWith('request='))
  return { error, request: fetch.requests[0], lines: lines.map(({ line }) => line) }
}

for (const protocol of [...NATIVE, ...Object.values(AI_SDK)]) {
  const refused = () => refusalResponse(protocol.refusals.server)
  const text = protocol.wire.textReply('One, ', 'two.')

  describe(protocol.name, () => {
    test('requestBody is the text that was sent, however the call failed', async () => {
      for (const reply of [refused(), new TypeError('Failed to fetch'), text.slice(0, 1)]) {
        const { error, request } = await run(protocol, reply, 'Is ***this*** "it"?\n')
        assert.deepEqual([error.requestBody, error.url], [request.body, request.url.split('?')[0]])
      }
    })

    test('it has media shortened, and both ends of a long request in 64 KiB', async () => {
      const image = new ImageBlock({ format: 'png', source: { bytes: new Uint8Array(300_000) } })
      const { error } = await run(protocol, refused(), [image, new TextBlock('What is it?')])
      assert.match(JSON.stringify(JSON.parse(error.requestBody)), /AAAAAAAA\[… 400000 characters in all\].*What is it/)

      const { requestBody } = (await run(protocol, refused(), `First ${'é word '.repeat(50_000)} last`)).error
      assert.match(requestBody, /^\{.*First é.*\[… \d+ bytes left out …\].* last.*\}$/)
      assert.ok(Buffer.byteLength(requestBody) <= 65_536)
    })

    test('the debug log has each request and its outcome', async () => {
      const cancel = (agent) => agent.addHook(ModelStreamUpdateEvent, () => agent.cancel())
      const outcomes = [
        [await run(protocol, text), /status=<200> elapsed_ms=<\d+> \| finished: endTurn$/],
        [await run(protocol, refused()), /status=<5\d\d> .* failed: .* answered HTTP 5/],
        [await run(protocol, new TypeError('Failed to fetch')), /status=<none> .* failed: Failed to fetch/],
        [await run(protocol, text, 'Hello', cancel), /status=<200> .* stopped before its end$/],
      ]
      for (const [{ lines, request }, outcome] of outcomes) {
        await new Promise(setImmediate)
        const [number] = lines[0].split(' ')
        assert.equal(lines[0], `${number} url=<${request.url.split('?')[0]}> | sending ${request.body}`)
        assert.match(lines[1], outcome)
        assert.deepEqual([lines.length, lines[1].split(' ')[0]], [2, number])
      }
    })

    test('a 404 names the path', async () => {
      const { error, request } = await run(protocol, new Response('Not found', { status: 404 }))
      assert.ok(error.message.includes(`a POST to ${new URL(request.url).pathname}.`), error.message)
    })
  })
}

test('a provider that hides its fetch still has its request shown', async () => {
  const { createOpenAI } = await import('@ai-sdk/openai')
  const { chat } = PROTOCOLS
  const belay = ({ fetch }) => {
    const inner = createOpenAI({ baseURL: STUB_URL, apiKey: DUMMY_KEY, fetch }).chat('gpt-5.4')
    const { specificationVersion, provider, modelId } = inner
    return new VercelModel({
      provider: { specificationVersion, provider, modelId, doStream: (o) => inner.doStream(o) },
    })
  }
  for (const reply of [refusalResponse(chat.refusals.server), chat.wire.textReply('Hi').slice(0, 2)]) {
    const { error, request, lines } = await run({ ...chat, belay }, reply)
    assert.equal(error.requestBody, request.body)
    assert.deepEqual([lines.length, lines[0].endsWith(request.body), lines[1].includes('failed')], [2, true, true])
  }
})

describe('a key that was pasted with "Bearer " or in quotes', () => {
  const PASTED = ['Bearer K', 'bearer  K\n', 'BEARER\tK', '"K"', " 'K' ", '`K`', '"Bearer K"', 'Bearer "K"'].map(
    (form) => form.replace('K', DUMMY_KEY),
  )
  const unauthorized = (key) => Response.json({ error: { message: `Bad key ${key}` } }, { status: 401 })

  for (const protocol of NATIVE) {
    test(`works on ${protocol.name}, from a function too`, async () => {
      const headersWith = async (apiKey) => (await call(protocol, { options: { apiKey } })).request.headers
      const clean = await headersWith(DUMMY_KEY)
      for (const key of [...PASTED, ...PASTED.map((key) => async () => key), () => `“${DUMMY_KEY}”`]) {
        assert.deepEqual(await headersWith(key), clean)
      }
    })
  }

  for (const protocol of Object.values(AI_SDK)) {
    test(`is named on ${protocol.name}`, async () => {
      for (const key of PASTED) {
        const { error } = await call(protocol, { options: { key }, reply: unauthorized(key) })
        assert.match(error.message, /quotes .*"Bearer"/)
        assert.ok(!error.message.includes(DUMMY_KEY))
      }
    })
  }

  test("is named in a header of the user's, where a clean one is not", async () => {
    const isNamed = async (defaultHeaders) => {
      const options = { clientConfig: { defaultHeaders } }
      return /pasted/.test((await call(PROTOCOLS.chat, { options, reply: unauthorized('') })).error.message)
    }
    assert.equal(await isNamed({ 'api-key': `Bearer ${DUMMY_KEY}` }), true)
    assert.equal(await isNamed({ Authorization: `Bearer ${DUMMY_KEY}` }), false)
  })
})

describe("an operation's whole URL", () => {
  const pathFor = async (protocol, path) =>
    (await call(protocol, { options: { url: STUB_URL + path } })).request.url.slice(STUB_URL.length)

  test('works on the protocols that share a base', async () => {
    const paths = { chat: '/v1/chat/completions', responses: '/v1/responses', anthropic: '/v1/messages' }
    for (const [name, path] of Object.entries(paths)) {
      for (const pasted of Object.values(paths)) {
        assert.equal(await pathFor(PROTOCOLS[name], `/gateway${pasted}/`), `/gateway${path}`)
      }
    }
    assert.equal(await pathFor(PROTOCOLS.responses, '/chat/completions?v=1'), '/responses?v=1')
  })

  test('works on Gemini and Bedrock, with a warning if it names another model', async () => {
    const gemini = '/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse'
    const bedrock = '/model/global.anthropic.claude-sonnet-4-6/converse-stream'
    logs.length = 0
    assert.equal(await pathFor(PROTOCOLS.google, gemini), gemini)
    assert.equal(await pathFor(PROTOCOLS.bedrock, bedrock.replace('-stream', '')), bedrock)
    assert.deepEqual(warnings(), [])
    assert.equal(await pathFor(PROTOCOLS.google, '/v1beta/models/other:generateContent'), gemini)
    assert.equal(await pathFor(PROTOCOLS.bedrock, '/model/a.b%3A0/invoke'), bedrock)
    assert.match(warnings().join('\n'), /names other, but the modelId.*\n.*names a\.b:0, but/)
  })
})
