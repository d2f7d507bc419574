// The runtime starts once in a process, so this file has one test.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, tool } from 'belay-agents'
import { AnthropicModel } from 'belay-agents/models/anthropic'
import { BedrockModel } from 'belay-agents/models/bedrock'
import { GoogleModel } from 'belay-agents/models/google'
import { OpenAIModel } from 'belay-agents/models/openai'

test('making models and agents compiles nothing, unless an option looks wrong', (t) => {
  const compiled = t.mock.method(WebAssembly, 'Module')
  const [apiKey, fetch] = ['dummy-key', () => assert.fail('nothing is sent')]
  const tools = [tool({ name: 'clock', description: 'The time.', callback: () => 'Noon' })]
  for (const model of [
    new AnthropicModel({ apiKey, clientConfig: { fetch, baseURL: '/api', defaultHeaders: { 'x-app': 'Knots 2' } } }),
    new OpenAIModel({ apiKey, clientConfig: { fetch, baseURL: 'http://localhost:11434/v1' } }),
    new GoogleModel({ apiKey, clientConfig: { httpOptions: { baseUrl: 'http://127.0.0.1:9' } } }),
    new BedrockModel({ apiKey, region: 'us-west-2', clientConfig: { endpoint: 'http://127.0.0.1:9' } }),
  ]) {
    new Agent({ model, tools })
  }
  assert.equal(compiled.mock.callCount(), 0)

  compiled.mock.restore()
  assert.throws(() => new OpenAIModel({ apiKey: 'dummy\nkey', clientConfig: { fetch } }), /line break/)
  for (const baseURL of ['http://user:word@localhost', 'http://localhost:99999', 'http://localhost:80x']) {
    assert.throws(() => new OpenAIModel({ apiKey, clientConfig: { fetch, baseURL } }), /"clientConfig.baseURL"/)
  }
})
