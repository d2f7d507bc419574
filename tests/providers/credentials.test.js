// A model that is given no key says so at once, and never looks for one. `fetch` is a stub throughout.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, BedrockModel } from 'belay-agents'
import { AnthropicModel } from 'belay-agents/models/anthropic'
import { GoogleModel } from 'belay-agents/models/google'
import { OpenAIModel } from 'belay-agents/models/openai'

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
