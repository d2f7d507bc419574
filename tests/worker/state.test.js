import assert from 'node:assert/strict'
import { test } from 'node:test'
import { serialize } from 'node:v8'
import * as belay from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { useAgent } from 'belay-agents/vue'
import { connectAgent, serveAgent, WorkerError } from 'belay-agents/worker'
import { reactive, watchEffect } from 'vue'
import { z } from 'zod'
import { apply, diff } from '../../pkg/worker/wire/patch.js'
import { bundleWithEsbuild } from '../../scripts/lib/size.js'
import { mount } from '../frameworks/support.js'
import { loaded, openResponse, screen, scripted, shout, until, untilReply, waiting } from '../ui/support.js'
import { agentIn, threadsIn } from './support.js'

const { Agent, ImageBlock, tool } = belay

function served(replies, config) {
  const { agent, model, store: inner } = scripted(replies, config)
  return { model, inner, ...agentIn(() => serveAgent(agent)) }
}

test("the page's state equals the worker's, classes included, and what is unchanged stays the same object", async () => {
  const picture = new ImageBlock({ format: 'png', source: { bytes: new Uint8Array([1, 2, 3]) } })
  const tools = [tool({ name: 'draw', description: 'Draws', callback: () => picture })]
  const { store, inner, workers } = served([{ reasoning: 'Hm', toolCalls: [{ name: 'draw' }] }, 'There', 'Again'], {
    tools,
  })
  assert.deepEqual({ ...store.getInitialSnapshot(), ...inner.getInitialSnapshot() }, store.getInitialSnapshot())
  assert.deepEqual(Object.keys(store).sort(), [...Object.keys(inner), 'close'].sort())
  assert.equal(workers.length, 0)

  await store.send(reactive([{ text: 'Draw' }, picture]))
  const first = store.getSnapshot()
  assert.deepEqual(first, inner.getSnapshot())
  assert.ok(first.messages[1].parts[1].result.content[0] instanceof ImageBlock)
  assert.equal(String(first.status.result), 'There')

  await store.send('More')
  assert.deepEqual(store.getSnapshot(), inner.getSnapshot())
  for (const [at, message] of first.messages.entries()) assert.equal(store.getSnapshot().messages[at], message)
})

test('a delta is as small in a long chat and a long reply as in short ones', async () => {
  async function deltaSize(length) {
    const reply = openResponse()
    const clientConfig = { baseURL: 'http://127.0.0.1/v1', fetch: async () => reply.response }
    const model = new OpenAIModel({ api: 'chat', modelId: 'test', apiKey: 'dummy-key', clientConfig })
    const messages = Array.from({ length }, (_, n) => ({
      role: n % 2 ? 'assistant' : 'user',
      content: [{ text: `${n}` }],
    }))
    const { store, workers } = agentIn(() => serveAgent(new Agent({ model, messages })))
    const sent = store.send('Go')
    reply.say(`${'long '.repeat(length * 100)}start`)
    const before = await untilReply(store, 'start')
    workers[0].posted.length = 0
    reply.say(' end')
    assert.equal((await untilReply(store, 'start end')).messages, before.messages)
    const size = serialize(workers[0].posted).length
    reply.finish()
    await sent
    return size
  }
  const short = await deltaSize(2)
  assert.ok(short > 50 && short < 1000)
  assert.equal(await deltaSize(200), short)
})

test('any value is rebuilt from its patches, with its keys in order', () => {
  let seed = 1
  function below(n) {
    seed = (seed * 48271) % 2147483647
    return seed % n
  }
  const keys = ['a', 'b', 'value', '__proto__', 'constructor']
  function change(old, depth) {
    if (below(3) === 0) return old
    if (typeof old === 'string' && below(2)) return `${old}x`
    const kind = below(depth ? 8 : 4)
    if (kind < 4) return [undefined, below(3), 'ab'.slice(below(3)), null][kind]
    const inner = Object.values(Object(old))
    const items = Array.from({ length: below(4) }, () => change(inner[below(inner.length + 1)], depth - 1))
    return kind < 6 ? items : Object.fromEntries(items.map((item) => [keys[below(keys.length)], item]))
  }
  let [value, copy] = []
  for (let round = 0; round < 3000; round++) {
    const next = change(value, 3)
    copy = apply(copy, structuredClone(diff(value, next)))
    value = next
    assert.deepEqual(copy, value)
    assert.equal(JSON.stringify(copy), JSON.stringify(value))
  }
})

test('an error keeps its class, its cause and its history', async () => {
  const { store } = served(['No'], { faults: () => 'drop', retryStrategy: waiting(1) })
  await store.send('Hi')
  const { error } = store.getSnapshot().status
  assert.ok(error instanceof belay.ModelNetworkError)
  assert.deepEqual([error.kind, error.isRetryable, error.cause.constructor], ['dropped', true, TypeError])
  assert.equal(error.retryHistory.errors.length, 6)
  assert.equal(error.retryHistory.errors.at(-1), error)
})

test('so does each error that Belay exports, and a subclass becomes its parent', async () => {
  const errors = Object.entries(belay)
    .filter(([, type]) => type.prototype instanceof Error)
    .map(([name, type]) => new type({ RetryError: { errors: [] }, InterruptError: [] }[name] ?? 'Bad'))
  class Own extends belay.ModelNetworkError {
    diagnosis = 'cors'
    helper = () => {}
  }
  const { store } = served(['Hi'])
  await store.send('Hi', {
    invocationState: { errors, own: new Own('Mine', { isRetryable: false }), when: new Date(5) },
  })
  const { own, when, errors: copies } = store.getSnapshot().status.result.invocationState
  assert.ok(errors.length > 12)
  assert.deepEqual(copies, errors)
  assert.ok(copies.some(belay.RetryError.isInstance))
  assert.deepEqual(
    [own.constructor, own.diagnosis, own.isRetryable, +when],
    [belay.ModelNetworkError, 'cors', false, 5],
  )
})

test('a wrong call rejects as it does without a worker, and a click is no argument', async () => {
  const { store } = served(shout, { faults: ['hang'] })
  await assert.rejects(store.send(5), TypeError)
  await assert.rejects(store.send('a', { structuredOutputSchema: {} }), /structuredOutputSchema.*Standard Schema/)
  const first = store.send('a')
  await assert.rejects(store.send('b'), belay.ConcurrentInvocationError)
  await Promise.all([store.stop(new Event('click')), first])
  assert.equal(screen(store)[0], 'user: a')
  assert.equal(store.getSnapshot().busy, false)
  assert.throws(() => connectAgent({}), /a function that makes a Worker/)
  assert.throws(() => connectAgent(() => {}, { tools: [{}] }), belay.ToolValidationError)
})

test('input that no worker took is refused, and the wrong kind of worker is named', async () => {
  const { store } = threadsIn(() => serveAgent(scripted([]).agent))
  await assert.rejects(store.create(), /calls serveAgent, but the page expects serveThreads/)
  const broken = agentIn((worker) => worker.crash(undefined))
  await assert.rejects(broken.store.send('Keep me'), WorkerError)
  assert.match((await loaded(broken.store)).status.error.message, /could not be loaded/)
  await broken.store.stop()
  assert.equal(broken.workers.length, 1)
})

test('input is handed back if the worker dies before it shows it, and only then', async (t) => {
  const { store, workers } = served(shout, { faults: ['hang'] })
  await loaded(store)
  // The input is on its way, but the page hears nothing more.
  const { postMessage } = MessagePort.prototype
  t.mock
    .method(MessagePort.prototype, 'postMessage', postMessage)
    .mock.mockImplementationOnce(() => queueMicrotask(() => workers[0].crash('Boom')))
  await assert.rejects(store.send('Keep me'), WorkerError)

  const other = served(shout, { faults: ['hang'] })
  const shown = other.store.send('Shown')
  await until(other.store, ({ messages }) => messages.length > 0)
  other.workers[0].crash('Boom')
  await shown
  await other.inner.stop()
})

test("a child's steps and the structured output reach a Vue component", async () => {
  const helper = scripted(['Found'], { name: 'helper' }).agent
  const call = (name, input) => ({ toolCalls: [{ name, input }] })
  const { store, inner } = served([call('helper', { input: 'Look' }), call('strands_structured_output', { n: 1 })], {
    tools: [helper.asTool()],
    structuredOutputSchema: z.object({ n: z.number() }),
  })
  let chat
  const unmount = mount(store, () => (chat = useAgent()))
  await chat.send('Go')
  await new Promise((resolve) => watchEffect(() => chat.status.value.result && resolve()))
  assert.deepEqual(chat.output.value, { n: 1 })
  const { steps } = chat.messages.value[1].parts[0]
  assert.deepEqual(
    steps.map(({ parts }) => parts[0].text),
    ['Look', 'Found'],
  )
  assert.deepEqual(store.getSnapshot(), inner.getSnapshot())
  unmount()
})

test("an action's output schema is applied in the page, through an approval and from the queue", async () => {
  const answer = (input) => ({ toolCalls: [{ name: 'strands_structured_output', input }] })
  const ask = tool({ name: 'ask', description: 'Asks', needsApproval: true, callback: () => 'yes' })
  const replies = [{ toolCalls: [{ name: 'ask' }] }, answer({ on: '1999-01-01' }), answer({ on: '2030-01-01' })]
  const { store, model } = served([...replies, answer({ value: ['a'] }), answer({ value: ['b'] })], { tools: [ask] })
  const day = z.iso.date().transform((text) => new Date(text))
  const Trip = z.object({ on: day.refine((date) => date.getFullYear() > 2000, 'Too early') })
  await store.send('Plan', { structuredOutputSchema: Trip })
  await store.approve(store.getSnapshot().approvals[0].id)
  assert.match(model.calls[2].messages.at(-1).content[0].content[0].text, /Too early/)
  assert.deepEqual(store.getSnapshot().output, { on: new Date('2030-01-01') })
  assert.equal(model.calls[0].toolSpecs.at(-1).inputSchema.properties.on.format, 'date')

  const listOf = (change) => ({ structuredOutputSchema: z.array(z.string().transform(change)) })
  const shouted = listOf((text) => text.toUpperCase())
  const doubled = listOf((text) => text + text)
  await Promise.all([store.send('List', shouted), store.queue('Again', doubled)])
  assert.deepEqual(store.getSnapshot().output, ['bb'])
  assert.deepEqual(model.calls.at(-1).messages.at(-2).content[0].content[0].json, { value: ['a'] })
  await assert.rejects(store.send('When?', { structuredOutputSchema: z.date() }), /cannot be turned into a JSON Schema/)
})

test('input may be any iterable, and output may hold a URL', async () => {
  const input = { link: 'app:/trip' }
  const { store } = served([{ toolCalls: [{ name: 'strands_structured_output', input }] }, 'Done'])
  const structuredOutputSchema = z.object({ link: z.string().transform((text) => new URL(text)) })
  await store.send(['a', 'b'].values(), { structuredOutputSchema })
  assert.equal(store.getSnapshot().output.link.pathname, '/trip')
  await store.edit(store.getSnapshot().messages[0].id, new Set([new belay.TextBlock('c')]))
  assert.deepEqual(screen(store), ['user: c', 'assistant: Done'])
})

test("a page's bundle holds neither the agent nor its wasm", async () => {
  const filesOf = async (source) => (await bundleWithEsbuild(source)).files
  // The wasm is a text of over 100 kB. Its glue, which the error classes import, is 15 kB.
  const heavy = (files) => files.filter(({ name, size }) => size > 30_000 || /agent\/agent|with-wasm/.test(name))
  const page = `export { connectAgent, connectThreads } from 'belay-agents/worker'
    export { tool, ModelError } from 'belay-agents/slim'
    export * from 'belay-agents/react'`
  assert.deepEqual(heavy(await filesOf(page)), [])
  assert.ok(heavy(await filesOf(`export { Agent } from 'belay-agents'`)).length >= 3)
})
