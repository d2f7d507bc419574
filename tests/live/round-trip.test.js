// A tool round trip from a page to a real model.
//
//   BELAY_LIVE_URL=http://127.0.0.1:8080/v1 npm run test:live
//
// BELAY_LIVE_KEY and BELAY_LIVE_MODEL are for servers that care. The server has to allow cross-origin requests.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { startBrowser } from '../support/browser.js'

const baseURL = process.env.BELAY_LIVE_URL?.trim()
const apiKey = process.env.BELAY_LIVE_KEY || 'no-key'
const modelId = process.env.BELAY_LIVE_MODEL?.trim() || 'default'

if (!/^https?:\/\//i.test(baseURL ?? '')) {
  console.error('Set BELAY_LIVE_URL to the base URL of an OpenAI-compatible server, such as http://127.0.0.1:8080/v1')
  process.exit(1)
}

const PROTOCOLS = [
  {
    name: 'Chat Completions',
    module: 'belay-agents/models/openai',
    className: 'OpenAIModel',
    options: { api: 'chat', apiKey, modelId, temperature: 0, maxTokens: 500, clientConfig: { baseURL } },
  },
  {
    name: 'Responses',
    module: 'belay-agents/models/openai',
    className: 'OpenAIModel',
    options: { apiKey, modelId, temperature: 0, maxTokens: 500, clientConfig: { baseURL } },
  },
  {
    name: 'Messages',
    module: 'belay-agents/models/anthropic',
    className: 'AnthropicModel',
    options: { apiKey, modelId, temperature: 0, maxTokens: 500, clientConfig: { baseURL } },
  },
]

let browser
before(async () => {
  browser = await startBrowser({ hosts: [new URL(baseURL).hostname] })
})
after(() => browser?.close())

for (const protocol of PROTOCOLS) {
  test(`${protocol.name}: a real model calls a tool and words its result`, { timeout: 300_000 }, async (t) => {
    const page = await browser.newPage()
    const run = await page.evaluate(askForTheTime, protocol)
    t.diagnostic(`The model said: ${run.answer}`)

    assert.equal(run.stopReason, 'endTurn')
    assert.deepEqual(run.toolInputs, [{ city: 'Paris' }])
    assert.deepEqual(run.roles, ['user', 'assistant', 'user', 'assistant'])
    assert.match(run.answer, /10:42/, 'only the tool knows this time')
    assert.ok(run.streamed.trim().endsWith(run.answer.trim()), 'the answer also arrived as deltas')
    assert.ok(run.totalTokens > 0, 'the server reported its usage')
  })
}

/** Runs in the page. */
async function askForTheTime({ module, className, options }) {
  const { Agent, tool } = await import('belay-agents')
  const { z } = await import('zod')
  const { [className]: LiveModel } = await import(module)

  const toolInputs = []
  const getTime = tool({
    name: 'get_time',
    description: 'Get the current time in a city',
    inputSchema: z.object({ city: z.string() }),
    callback: (input) => {
      toolInputs.push(input)
      return `The time in ${input.city} is 10:42.`
    },
  })
  const agent = new Agent({ model: new LiveModel(options), tools: [getTime] })

  let streamed = ''
  let result
  // Spelled out so that even a model of 135 million parameters makes the call.
  for await (const event of agent.stream('Call get_time for Paris with a <tool_call>.', { limits: { turns: 4 } })) {
    if (event.type === 'modelStreamUpdateEvent' && event.event.delta?.type === 'textDelta') {
      streamed += event.event.delta.text
    }
    if (event.type === 'agentResultEvent') result = event.result
  }
  return {
    stopReason: result.stopReason,
    answer: result.lastMessage.content.map((block) => (block.type === 'textBlock' ? block.text : '')).join(''),
    roles: agent.messages.map(({ role }) => role),
    totalTokens: result.metrics.accumulatedUsage.totalTokens,
    toolInputs,
    streamed,
  }
}
