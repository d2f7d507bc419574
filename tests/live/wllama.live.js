// A real model in the page: wllama runs SmolLM2-135M-Instruct in Chromium, from loopback and then with no network.
//
//   BELAY_LIVE_GGUF=model.gguf BELAY_LIVE_TEMPLATE=tools.jinja npm run test:wllama
//
// The tests share one page and one download, so they run in order.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { after, before, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { file, startHost } from '../local/wllama/file-server.js'

const { BELAY_LIVE_GGUF: ggufPath, BELAY_LIVE_TEMPLATE: templatePath } = process.env
if (!ggufPath) {
  console.error("Set BELAY_LIVE_GGUF to a model's file, and BELAY_LIVE_TEMPLATE to a template if its own has no tools.")
  process.exit(1)
}
const weights = readFileSync(ggufPath)
const engine = readFileSync(new URL(import.meta.resolve('@wllama/wllama/esm/wasm/wllama.wasm')))
const CUT_AT = 20_000_000
const PATIENCE = { timeout: 900_000 }

let browser, host, page
const requested = []
const cleanUps = []

before(async () => {
  const responders = [file(engine), file(weights, { until: CUT_AT }), file(weights)]
  host = await startHost({ after: (close) => cleanUps.push(close) }, responders)
  browser = await startBrowser({ bundled: ['@wllama/wllama'] })
  page = await browser.newPage()
  page.context().on('request', (request) => requested.push(request.url()))
  await page.evaluate(setUp, {
    wasm: `${host.url}/engine`,
    model: host.model,
    chatTemplate: templatePath && readFileSync(templatePath, 'utf8'),
  })
})
after(() => Promise.all([browser?.close(), ...cleanUps.map((close) => close())]))

/** Runs in the page. */
async function setUp(files) {
  const belay = await import('belay-agents')
  const { OpenAIModel } = await import('belay-agents/models/openai')
  const { WllamaModel } = await import('belay-agents/models/local')
  const { getAgentStore } = await import('belay-agents/ui')
  const wllama = await import('@wllama/wllama')
  const { z } = await import('zod')

  /** Tells `onRead`, if it was set as the request began, of each batch of the prompt that has been read. */
  class Wllama extends wllama.Wllama {
    createChatCompletion(params) {
      const { onRead } = globalThis
      const onData = ({ prompt_progress: read }) => read?.processed > read?.cache && onRead(read)
      return super.createChatCompletion(onRead ? { ...params, return_progress: true, onData } : params)
    }
  }
  const newModel = (options) =>
    new WllamaModel({ Wllama, ...files, temperature: 0, maxTokens: 60, contextWindowLimit: 1024, ...options })

  async function askForTheTime(model) {
    const toolInputs = []
    const getTime = belay.tool({
      name: 'get_time',
      description: 'Get the current time in a city',
      inputSchema: z.object({ city: z.string() }),
      callback: (input) => {
        toolInputs.push(input)
        return `The time in ${input.city} is 10:42.`
      },
    })
    const store = getAgentStore(new belay.Agent({ model, tools: [getTime] }))
    const stages = new Set()
    store.subscribe(() => stages.add(store.getSnapshot().status.progress?.stage))
    await store.send('Call get_time for Paris with a <tool_call>.')
    const { result, error } = store.getSnapshot().status
    if (error) throw error
    const { totalTokens } = result.metrics.accumulatedUsage
    return { toolInputs, answer: String(result), totalTokens, stages: [...stages].filter(Boolean) }
  }
  Object.assign(globalThis, { belay, OpenAIModel, z, newModel, askForTheTime, model: newModel() })
}

function assertRoundTrip(t, { toolInputs, answer, totalTokens }) {
  t.diagnostic(`The model said: ${answer}`)
  assert.deepEqual(toolInputs, [{ city: 'Paris' }])
  assert.match(answer, /10:42/, 'only the tool knows this time')
  assert.ok(totalTokens > 0)
}

test('it is downloaded through a cut, calls a tool and words its result', PATIENCE, async (t) => {
  const run = await page.evaluate(() => askForTheTime(model))
  assertRoundTrip(t, run)
  assert.deepEqual(run.stages, ['downloading', 'reconnecting', 'starting'])
  const [, first, second, ...more] = host.starts()
  assert.deepEqual([first, more], [0, []])
  assert.ok(second > 0 && second <= CUT_AT)
})

test('a cancel while a long prompt is read stops the engine, which can go on to a schema', PATIENCE, async () => {
  const run = await page.evaluate(async () => {
    const agent = new belay.Agent({ model })
    let read
    globalThis.onRead = (progress) => {
      read = progress
      agent.cancel()
    }
    const { stopReason } = await agent.invoke('word '.repeat(900))
    globalThis.onRead = undefined
    model.updateConfig({ structuredOutput: 'native' })
    const structuredOutputSchema = z.object({ city: z.enum(['Paris', 'Oslo']) })
    const { structuredOutput } = await new belay.Agent({ model }).invoke('Name a city.', { structuredOutputSchema })
    return { stopReason, read, structuredOutput }
  })
  assert.equal(run.stopReason, 'cancelled')
  assert.ok(run.read.total > 900 && run.read.processed < 100, JSON.stringify(run.read))
  assert.match(run.structuredOutput.city, /^(Paris|Oslo)$/)
})

test('a prompt that does not fit is an overflow, and maxTokens holds', PATIENCE, async () => {
  const names = await page.evaluate(async () => {
    model.updateConfig({ maxTokens: 2 })
    const failure = (prompt) => new belay.Agent({ model }).invoke(prompt).then(String, (error) => error.name)
    return [await failure('word '.repeat(1100)), await failure('Tell a long story.')]
  })
  assert.deepEqual(names, ['ContextWindowOverflowError', 'MaxTokensError'])
})

test("offline, a new model starts from the cache as a router's fallback", PATIENCE, async (t) => {
  await page.evaluate(() => model.unload())
  await host.close()
  await page.context().setOffline(true)
  const run = await page.evaluate(async () => {
    let calls = 0
    const fetch = () => Promise.reject(new TypeError('Failed to fetch', calls++))
    const hosted = new OpenAIModel({ apiKey: 'dummy', modelId: 'hosted', clientConfig: { fetch } })
    return { ...(await askForTheTime(new belay.ModelRouter([hosted, newModel()]))), calls }
  })
  assertRoundTrip(t, run)
  assert.deepEqual([run.stages, run.calls], [['starting'], 0])
})

test('nothing was asked of an address that the app did not give', () => {
  const elsewhere = requested.filter((url) => !url.replace(/^blob:/, '').startsWith(`${browser.url}/`))
  assert.deepEqual(elsewhere, [`${host.url}/engine`, host.model, host.model])
})

test("half a file and a page's policy are each named", PATIENCE, async (t) => {
  const other = await startHost(t, [file(engine), file(weights.subarray(0, CUT_AT))])
  const fresh = await browser.newPage()
  await fresh.evaluate(setUp, { wasm: `${other.url}/engine`, model: other.model })
  const failure = () => fresh.evaluate(() => model.load().catch((error) => error.message))
  assert.match(await failure(), /The server's file is incomplete/)
  assert.equal(await fresh.evaluate(() => model.isDownloaded()), false)

  // A file that the app gives goes to the engine as it is.
  await fresh.evaluate(async (url) => {
    globalThis.model = newModel({ model: await (await fetch(url)).blob() })
  }, other.model)
  assert.match(await failure(), /The file of "model" is damaged or incomplete/)

  await fresh.evaluate((content) => {
    document.head.append(
      Object.assign(document.createElement('meta'), { httpEquiv: 'Content-Security-Policy', content }),
    )
  }, `connect-src ${other.url}`)
  assert.match(await failure(), /allow blob: in connect-src/)
})
