// Keys that are missing, late or badly pasted. `fetch` is a stub throughout.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { Agent, BedrockModel } from 'belay-agents'
import { AnthropicModel } from 'belay-agents/models/anthropic'
import { GoogleModel } from 'belay-agents/models/google'
import { OpenAIModel } from 'belay-agents/models/openai'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const VARIABLES = ['ANTHROPIC_API_KEY', 'GEMINI_API_KEY', 'OPENAI_API_KEY', 'AWS_BEARER_TOKEN_BEDROCK']
for (const name of [...VARIABLES, 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY']) process.env[name] = 'dummy-from-env'

for (const Model of [AnthropicModel, GoogleModel, OpenAIModel]) {
  test(`${Model.name} with no key is refused at construction`, () => {
    assert.throws(() => new Model(), /"apiKey" is required, unless .* Belay reads no environment variable/)
  })
}

const BEDROCKS = {
  'a BedrockModel': () => new BedrockModel(),
  'a model id': () => 'amazon.nova-lite-v1:0',
  'no model'() {},
}

for (const [given, model] of Object.entries(BEDROCKS)) {
  test(`an agent with ${given} and no credentials fails on its first attempt, with no request`, async (t) => {
    const fetch = t.mock.method(globalThis, 'fetch', async () => new Response(null, { status: 400 }))
    await assert.rejects(new Agent({ model: model() }).invoke('Hello'), (error) => {
      assert.deepEqual([error.name, error.retryHistory, fetch.mock.callCount()], ['ModelAuthError', undefined, 0])
      assert.match(error.message, /has no credentials.*apiKey.*credentials.*endpoint/)
      return true
    })
  })
}

async function failureOf(protocol, settings, ...replies) {
  const model = await protocol.belay({ fetch: stubFetch(protocol, ...replies), ...settings })
  return new Agent({ model, retryStrategy: null }).invoke('Hello').then(assert.fail, (error) => error)
}

test('a key function that hangs or fails is named, and the endpoint is not blamed', async () => {
  const hangs = await failureOf(PROTOCOLS.chat, { key: () => new Promise(() => {}), stallTimeoutMs: 20 })
  const fails = await failureOf(PROTOCOLS.chat, { key: () => Promise.reject(new TypeError('Failed to fetch')) })
  assert.deepEqual([hangs.kind, fails.kind], ['stalled', 'connect'])
  for (const { message } of [hangs, fails]) assert.match(message, /function that gives the key or credentials\.$/)
})

test('a key with a line break in it stays out of the errors of a wrapped provider', async () => {
  for (const protocol of Object.values(AI_SDK)) {
    const error = await failureOf(protocol, { key: 'dummy-first-half\ndummy-second-half' })
    assert.match(error.message, /holds a line break/)
    assert.doesNotMatch(inspect(error, { depth: 9 }), /dummy-(first|second)/)
  }
})

test('a secret that is quoted back is masked, decoded or known only by its label', async () => {
  const secret = 'AbC+dummy/0123456789=='
  const quoting = (message) => Response.json({ message }, { status: 403 })
  const errors = [
    await failureOf(PROTOCOLS.chat, { clientConfig: { defaultQuery: { code: secret } } }, quoting(`No ${secret}`)),
    await failureOf(PROTOCOLS.vercel, {}, quoting(`No x-amz-security-token:${secret} here`)),
    await failureOf(PROTOCOLS.vercel, {}, quoting(`No "Bearer ${secret}" for Bearer authentication`)),
  ]
  for (const error of errors) {
    assert.match(JSON.parse(error.responseBody).message, /^No .*\[redacted\]/)
    assert.ok(!inspect(error, { depth: 9 }).includes('dummy/0123'))
  }
  assert.match(errors[2].message, /Bearer authentication/)
})
