// A tool round trip from a page to a real model, whose server has to allow cross-origin requests.
//
//   BELAY_LIVE_PROTOCOL=anthropic BELAY_LIVE_URL=… BELAY_LIVE_KEY=… BELAY_LIVE_MODEL=… npm run test:live
//
// Only the URL is required. CONTRIBUTING.md has the values for each provider.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'

const setting = (name) => process.env[`BELAY_LIVE_${name}`]?.trim() || undefined
const [baseURL, apiKey] = [setting('URL'), setting('KEY')]

const PROTOCOLS = {
  chat: ['openai', 'OpenAIModel', { api: 'chat', clientConfig: { baseURL } }],
  responses: ['openai', 'OpenAIModel', { clientConfig: { baseURL } }],
  anthropic: ['anthropic', 'AnthropicModel', { clientConfig: { baseURL } }],
  google: ['google', 'GoogleModel', { clientConfig: { httpOptions: { baseUrl: baseURL } } }],
  bedrock: ['bedrock', 'BedrockModel', { clientConfig: { endpoint: baseURL } }],
}

// By default, those that llama.cpp speaks.
const names = (setting('PROTOCOL') ?? 'chat,responses,anthropic').toLowerCase().match(/[^\s,]+/g) ?? ['']

if (!/^https?:\/\/./i.test(baseURL ?? '')) {
  stop("Set BELAY_LIVE_URL to the server's base URL, such as http://127.0.0.1:8080/v1")
}
for (const name of names.filter((name) => !Object.hasOwn(PROTOCOLS, name))) {
  stop(`BELAY_LIVE_PROTOCOL has "${name}", but takes only ${Object.keys(PROTOCOLS).join(', ')}`)
}

function stop(message) {
  console.error(message)
  process.exit(1)
}

// A hosted model may think before it answers. A local one may be tiny, and need the call spelled out.
const { prompt, maxTokens } = apiKey
  ? { prompt: 'What time is it in Paris? Use get_time, and give the time as it does.', maxTokens: 4000 }
  : { prompt: 'Call get_time for Paris with a <tool_call>.', maxTokens: 500 }
const common = { apiKey: apiKey ?? 'no-key', modelId: setting('MODEL') ?? 'default', temperature: 0, maxTokens }

let browser
before(async () => {
  browser = await startBrowser({ hosts: [new URL(baseURL).hostname], asShipped: true })
})
after(() => browser?.close())

for (const name of names) {
  const [subpath, className, options] = PROTOCOLS[name]
  test(`${name}: a real model calls a tool and words its result`, { timeout: 300_000 }, async (t) => {
    const page = await browser.newPage()
    const run = await page.evaluate(askForTheTime, { subpath, className, options: { ...common, ...options }, prompt })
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
async function askForTheTime({ subpath, className, options, prompt }) {
  const { Agent, tool } = await import('belay-agents')
  const { z } = await import('zod')
  const { [className]: LiveModel } = await import(`belay-agents/models/${subpath}`)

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
  for await (const event of agent.stream(prompt, { limits: { turns: 4 } })) {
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
