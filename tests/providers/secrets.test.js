// No key in what is thrown, logged, stored or sent on, however deep it lies. `fetch` is a stub throughout.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { inspect } from 'node:util'
import { Agent, Model, ModelError } from 'belay-agents'
import { logs } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { stubFetch } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS } from '../../test-support/providers/protocols.js'

const ALL = new Set([...Object.values(PROTOCOLS), ...Object.values(AI_SDK)])

function assertClean(value, key = DUMMY_KEY) {
  const shown = inspect([value, logs], { depth: null, showHidden: true, getters: true, maxStringLength: null })
  assert.ok(!shown.includes(key), shown)
  assert.match(shown, /\[redacted\]/)
}

const failureOf = (model, input = 'Hello') =>
  new Agent({ model, retryStrategy: null }).invoke(input).then(assert.fail, (error) => error)

/** What an HTTP client's error is like. */
function deepError(key, headers = { 'x-api-key': key }) {
  class Request {
    headers = headers
  }
  const inner = Object.assign(new Error(`Refused ${key}`), { request: new Request(), data: [{ sent: [key] }] })
  const error = new Error('No route', { cause: new AggregateError([inner], 'All failed') })
  return Object.assign(inner, { outer: error }).outer
}

const quoting = (key) =>
  Response.json(
    { message: `Bad key ${key}.`, error: { message: `Bad key ${key}.`, details: [{ key }] } },
    { status: 401, headers: { 'x-echo': key, 'x-request-id': 'req_0123456789abcdefgh' } },
  )

for (const protocol of ALL) {
  describe(protocol.name, () => {
    test('a key that the server quotes is masked, and the id of the request is not', async () => {
      const error = await failureOf(await protocol.belay({ fetch: stubFetch(protocol, quoting(DUMMY_KEY)) }))
      assertClean(error)
      assert.deepEqual([error.name, error.requestId], ['ModelAuthError', 'req_0123456789abcdefgh'])
    })

    test("so is one deep in what the user's fetch throws, whose headers still work", async () => {
      const headers = { 'x-api-key': DUMMY_KEY }
      const thrown = deepError(DUMMY_KEY, headers)
      const error = await failureOf(await protocol.belay({ fetch: stubFetch(protocol, thrown) }))
      assertClean(error)
      assert.deepEqual([error.cause === thrown, headers['x-api-key']], [true, DUMMY_KEY])
    })

    test('and one in a ModelError of its own', async () => {
      const thrown = new ModelError(`No ${DUMMY_KEY}`, { responseBody: DUMMY_KEY })
      const error = await failureOf(await protocol.belay({ fetch: stubFetch(protocol, thrown) }))
      assertClean(error)
      assert.equal(error, thrown)
    })

    test("a child agent's failure reaches its caller's model and history without it", async () => {
      const child = new Agent({ name: 'child', model: await protocol.belay({ fetch: async () => quoting(DUMMY_KEY) }) })
      const { chat } = PROTOCOLS
      const call = chat.wire.toolCallReply({ name: 'child', input: { input: 'Hi' } })
      const fetch = stubFetch(chat, call, chat.wire.textReply('It failed.'))
      const parent = new Agent({ model: await chat.belay({ fetch, key: 'another-dummy' }), tools: [child.asTool()] })
      await parent.invoke('Ask it.')
      assertClean(fetch.requests[1].body)
      assertClean([parent.messages, parent.takeSnapshot({ preset: 'session' })])
    })
  })
}

test('a key function that fails to renew a key may quote the old one, or a token of its own', async () => {
  const { chat } = PROTOCOLS
  const token = 'dummy-refresh-token-0123'
  const answers = [() => DUMMY_KEY, () => Promise.reject(Object.assign(deepError(DUMMY_KEY), { a: `Bearer ${token}` }))]
  const model = await chat.belay({ key: () => answers.shift()(), fetch: stubFetch(chat, chat.wire.textReply('Hi')) })
  await new Agent({ model }).invoke('Hello')
  const error = await failureOf(model)
  assertClean(error)
  assertClean(error, token)
})

test("the credentials of a provider's own tool are masked, in the request and where they are quoted", async () => {
  const token = 'dummy-mcp-token'
  const params = { mcp_servers: [{ type: 'url', url: 'http://127.0.0.1:9', name: 'a', authorization_token: token }] }
  const fetch = stubFetch(PROTOCOLS.anthropic, quoting(token))
  assertClean(await failureOf(await PROTOCOLS.anthropic.belay({ params, fetch })), token)
  assert.ok(fetch.requests[0].body.includes(token))
})

test('a key in the prompt is masked in requestBody and in the values that the AI SDK keeps', async () => {
  const model = await AI_SDK.chatV4.belay({ fetch: async () => quoting('none') })
  const error = await failureOf(model, `Is ${DUMMY_KEY} my key?`)
  assertClean(error)
  assert.equal(error.cause.requestBodyValues.messages[0].content, 'Is [redacted] my key?')
})

test('where the key is known only by its shape, names and addresses stay', async () => {
  const said = 'arn:aws:iam::123456789012:role/app-role-2024-0001 may not use global.anthropic.claude-sonnet-4-6'
  const model = await PROTOCOLS.vercel.belay({ fetch: async () => Response.json({ message: said }, { status: 403 }) })
  assert.ok((await failureOf(model)).message.includes(said))
})

test("a custom model's error loses a bearer token", async () => {
  for (const thrown of [deepError(`Bearer ${DUMMY_KEY}`), new ModelError(`Sent Bearer ${DUMMY_KEY}`)]) {
    class Custom extends Model {
      getConfig = () => ({})
      stream() {
        throw thrown
      }
    }
    assertClean(await failureOf(new Custom()))
  }
})
