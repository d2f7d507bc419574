import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, ContextWindowOverflowError, ImageBlock, TextBlock, tool } from 'belay-agents'
import { WllamaModel } from 'belay-agents/models/local'
import { z } from 'zod'
import { calls, fakeWllama, GGUF, refuses, says, WASM } from './fake-wllama.js'

function setUp(fake, options) {
  const { Wllama, seen } = fakeWllama(fake)
  return { seen, model: new WllamaModel({ Wllama, wasm: WASM, model: GGUF, ...options }) }
}

function gate() {
  let open
  return Object.assign(new Promise((resolve) => (open = resolve)), { open: (value) => open(value) })
}

const getTime = tool({
  name: 'get_time',
  description: 'Get the time',
  inputSchema: z.object({ city: z.string() }),
  callback: ({ city }) => `10:42 in ${city}`,
})

const OVERFLOW = 'request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it'

test('it makes a tool round trip from a local file, with the CDN switched off', async () => {
  const { model, seen } = setUp({ replies: [calls('get_time', { city: 'Oslo' }), says('It is 10:42.')] })
  assert.equal(String(await new Agent({ model, tools: [getTime] }).invoke('Time?')), 'It is 10:42.')
  assert.deepEqual(seen.requests[1].messages.at(-1), { role: 'tool', tool_call_id: 'call-1', content: '10:42 in Oslo' })
  assert.deepEqual(
    seen.loads.map(({ files, compat }) => [files, compat]),
    [[[GGUF], null]],
  )
})

test('a forced tool is the only one offered, since llama.cpp cannot be given its name', async () => {
  const { model, seen } = setUp({
    replies: [says('Four'), (request) => calls(request.tools[0].function.name, { n: 4 })],
  })
  const agent = new Agent({ model, tools: [getTime] })
  const result = await agent.invoke('2 + 2?', { structuredOutputSchema: z.object({ n: z.number() }) })
  assert.deepEqual(result.structuredOutput, { n: 4 })
  assert.deepEqual([seen.requests[1].tool_choice, seen.requests[1].tools.length], ['required', 1])
})

test('a call with no result is repaired, and a picture is left out', async () => {
  const { model, seen } = setUp({ replies: [says('Hello')] })
  const messages = [
    { role: 'user', content: [{ text: 'Time?' }] },
    { role: 'assistant', content: [{ toolUse: { name: 'get_time', toolUseId: 'a', input: {} } }] },
  ]
  const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
  const picture = new ImageBlock({ format: 'png', source: { bytes: new Uint8Array(Buffer.from(png, 'base64')) } })
  await new Agent({ model, messages, tools: [getTime] }).invoke([new TextBlock('Look'), picture])
  const sent = seen.requests[0].messages
  assert.deepEqual(
    sent.map(({ role }) => role),
    ['user', 'assistant', 'tool', 'user'],
  )
  assert.match(sent[3].content, /^Look\n\[An attachment is left out/)
})

test('an overflow shortens the history, on the same engine', async () => {
  const { model, seen } = setUp({ replies: [says('1'), says('2'), refuses(OVERFLOW), says('3')] })
  const agent = new Agent({ model })
  for (const text of ['One', 'Two', 'Three']) await agent.invoke(text)
  assert.ok(seen.requests[3].messages.length < seen.requests[2].messages.length)
  assert.equal(seen.loads.length, 1)

  const alone = new Agent({ model: setUp({ replies: [refuses(OVERFLOW)] }).model })
  await assert.rejects(alone.invoke('Long'), ContextWindowOverflowError)
})

test("the window is the app's limit, up to what the model was trained on", async () => {
  for (const [contextWindowLimit, expected] of [
    [undefined, 4096],
    [512, 512],
    [100_000, 8192],
  ]) {
    const { model } = setUp({}, { contextWindowLimit })
    await model.load()
    assert.equal(model.getConfig().contextWindowLimit, expected)
  }
})

test('a cancel does not wait for the batch that is being read, and the next reply does', async () => {
  const [reading, batch] = [gate(), gate()]
  const read = (request) => {
    reading.open(request)
    return batch
  }
  const { model, seen } = setUp({ replies: [read, says('Hello')] })
  const agent = new Agent({ model })
  const run = agent.invoke('A long prompt')
  const { abortSignal } = await reading
  agent.cancel()
  assert.equal((await run).stopReason, 'cancelled')
  assert.ok(abortSignal.aborted)

  const next = agent.invoke('Hi')
  await new Promise((resolve) => setTimeout(resolve, 20))
  assert.equal(seen.requests.length, 1)
  batch.open(says('Too late'))
  assert.equal(String(await next), 'Hello')
})

test('two agents share one engine, and take turns', async () => {
  const echo = ({ messages }) => says(messages.at(-1).content)
  const { model, seen } = setUp({ replies: [echo, echo] })
  const results = await Promise.all(['a', 'b'].map((text) => new Agent({ model }).invoke(text)))
  assert.deepEqual([results.map(String), seen.loads.length], [['a', 'b'], 1])
})

test('a reply that stops short is no answer', async () => {
  const agent = new Agent({ model: setUp({ replies: [says('Half').slice(0, 1)] }).model })
  await assert.rejects(agent.invoke('Hi'), /stopped before the end of its reply/)
})

test('an engine that has crashed is replaced', async () => {
  const crash = () => Promise.reject(Object.assign(new Error('(ABORT) out of memory'), { name: 'RuntimeError' }))
  const { model, seen } = setUp({ replies: [crash, says('Hello')] })
  const agent = new Agent({ model })
  await assert.rejects(agent.invoke('Hi'), { name: 'ModelError', message: 'WllamaModel: (ABORT) out of memory' })
  assert.equal(String(await agent.invoke('Hi')), 'Hello')
  assert.deepEqual([seen.loads.length, seen.exits], [2, 1])
})

test('a cancel while the model starts ends its worker', async () => {
  const loading = gate()
  const onLoad = () => {
    loading.open()
    return gate()
  }
  const { model, seen } = setUp({ onLoad })
  const stop = new AbortController()
  const load = model.load({ cancelSignal: stop.signal })
  await loading
  stop.abort()
  await assert.rejects(load, { name: 'AbortError' })
  assert.equal(seen.exits, 1)
})

test('a worker that only logs its failure to start is not waited for', async () => {
  for (const [log, words] of [
    [(logger) => logger.error(new Event('error')), /blob: in worker-src/],
    [(logger) => logger.log('failed to asynchronously prepare wasm: NetworkError.'), /blob: in connect-src/],
  ]) {
    const onLoad = (logger) => {
      log(logger)
      return gate()
    }
    await assert.rejects(setUp({ onLoad }).model.load(), words)
  }
})

test('a local file of the wrong kind is refused before the engine sees it', async () => {
  const { model, seen } = setUp({}, { model: new File(['PK\x03\x04'], 'model.zip') })
  await assert.rejects(model.load(), /the file given as "model" cannot be used\. It is not a GGUF file/)
  await assert.rejects(setUp({}, { wasm: GGUF }).model.load(), /"wasm" cannot be used\. It is not WebAssembly/)
  assert.deepEqual(seen.loads, [])
})

test('options are checked, and no address is shown', () => {
  for (const [options, words] of [
    [{ Wllama: {} }, /"Wllama" must be the class from "@wllama\/wllama"/],
    [{ wasm: undefined }, /"wasm" is required/],
    [{ model: [] }, /"model" must be/],
    [{ model: 'host.test/m.gguf?token=dummy' }, /"model" must be a URL that starts with/],
    [{ model: 'https://me:dummy@host.test/m.gguf' }, /"model" holds a user name or password/],
  ]) {
    const isRight = (error) => error instanceof TypeError && words.test(error.message) && !/dummy/.test(error.message)
    assert.throws(() => setUp({}, options), isRight)
  }
  assert.doesNotMatch(JSON.stringify(setUp({}, { model: '/m.gguf?token=dummy' }).model.getConfig()), /dummy/)
})
