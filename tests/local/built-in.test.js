// BuiltInModel against a fake of the Prompt API. No test here, or anywhere, has run Chrome's own model.

import assert from 'node:assert/strict'
import { afterEach, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import Ajv from 'ajv/dist/2020.js'
import * as belay from 'belay-agents'
import { BuiltInModel } from 'belay-agents/models/local'
import { getAgentStore } from 'belay-agents/ui'
import { z } from 'zod'
import { warnings } from '../../test-support/logs.js'
import { installPromptApi } from '../../test-support/prompt-api.js'
import { seeded, spread } from '../../test-support/random.js'
import { modelOf } from '../../test-support/retry.js'

const { Agent, ContextWindowOverflowError, ModelError, ModelRetryEvent, ModelRouter, tool } = belay

const answer = (text) => JSON.stringify({ answer: text })
const call = (name, input) => JSON.stringify({ tool: name, input })
const said = (role, text) => ({ role, content: [{ text }] })
const lines = ({ turns }) => turns.map(({ role, content }) => `${role}: ${content}`)
const allows = ({ constraint }, reply) => new Ajv().validate(constraint, JSON.parse(reply))
const CUT_OFF = { error: 'QuotaExceededError', message: 'The response exceeded output limits and was truncated.' }

const weather = tool({
  name: 'weather',
  description: 'The weather in a town.',
  inputSchema: z.object({ town: z.string().min(2) }),
  callback: ({ town }) => `Rain in ${town}`,
})

function setUp(options, config) {
  const fake = installPromptApi(options)
  const model = new BuiltInModel()
  return { fake, model, agent: new Agent({ model, ...config }) }
}

async function until(condition) {
  for (let ticks = 0; !condition(); await sleep(1)) assert.ok(ticks++ < 5000, `never: ${condition}`)
}

async function deltasOf(agent) {
  const deltas = []
  for await (const { event } of agent.stream('Hi')) if (event?.delta?.text) deltas.push(event.delta.text)
  return deltas
}

afterEach(async () => {
  await sleep(1)
  const open = globalThis.LanguageModel?.fake.openSessions ?? 0
  delete globalThis.LanguageModel
  assert.equal(open, 0, 'every session is destroyed')
})

test('with no tools, text streams as it is, and the history is sent in turns', async () => {
  const { fake, agent, model } = setUp({ replies: [['Hel', 'lo {"'], 'Again'] }, { systemPrompt: 'Be brief.' })
  assert.deepEqual(await deltasOf(agent), ['Hel', 'lo {"'])
  const { metrics } = await agent.invoke('More')
  assert.deepEqual(lines(fake.prompts[1]), ['system: Be brief.', 'user: Hi', 'assistant: Hello {"', 'user: More'])
  assert.equal(fake.prompts[1].constraint, undefined)
  assert.deepEqual({ ...metrics.accumulatedUsage }, { inputTokens: 4 + 7, outputTokens: 2 + 2, totalTokens: 15 })
  assert.equal(model.getConfig().contextWindowLimit, 4096)
})

test('a tool is called under a constraint, and the answer streams out of its JSON', async () => {
  const asked = call('weather', { town: 'Oslo' })
  const { fake, agent } = setUp({ replies: [[...asked], ['{"answer":"It ', 'rains\\', 'n."}']] }, { tools: [weather] })
  assert.deepEqual(await deltasOf(agent), ['It ', 'rains', '\n.'])

  const [system, ...turns] = lines(fake.prompts[1])
  assert.match(system, /^system: .*"name":"weather","description":"The weather in a town\.".*"minLength":2/s)
  assert.deepEqual(turns, ['user: Hi', `assistant: ${asked}`, 'user: The result of weather:\nRain in Oslo'])
  const replies = [asked, answer('Hi'), call('weather', { town: 'O' }), call('other', { town: 'Oslo' }), '{}']
  assert.deepEqual(
    replies.map((reply) => allows(fake.prompts[0], reply)),
    [true, true, false, false, false],
  )
})

test('structured output is forced by the constraint, and a recursive schema survives the move', async () => {
  const Part = z.object({ name: z.string(), parts: z.lazy(() => z.array(Part)) })
  const value = { name: 'rope', parts: [{ name: 'core', parts: [] }] }
  const output = (input) => call('strands_structured_output', input)
  const { fake, agent } = setUp({ replies: [answer('A rope'), output(value)] }, { tools: [weather] })
  assert.deepEqual((await agent.invoke('Hi', { structuredOutputSchema: Part })).structuredOutput, value)
  const replies = [output(value), output({ name: 'a', parts: [{}] }), answer('No'), call('weather', { town: 'Oslo' })]
  assert.deepEqual(
    replies.map((reply) => allows(fake.prompts[1], reply)),
    [true, false, false, false],
  )
})

test('if the browser refuses a schema, the reply is still a call or an answer, and the tool checks its input', async () => {
  const replies = [call('weather', { town: 'O' }), answer('Sorry')]
  const { fake, agent } = setUp({ replies, refusedKeyword: 'minLength' }, { tools: [weather] })
  assert.equal(String(await agent.invoke('Hi')), 'Sorry')
  assert.equal(agent.messages[2].content[0].status, 'error')
  assert.equal(allows(fake.prompts[0], call('other', {})), false)
})

test("another model's history is repaired, its calls are shown one by one, and media is left out aloud", async () => {
  const use = (toolUseId, town) => ({ toolUse: { name: 'weather', toolUseId, input: { town } } })
  const image = { image: { format: 'png', source: { bytes: new Uint8Array([137, 80, 78, 71, 13, 10, 26, 10]) } } }
  const messages = [
    { role: 'user', content: [{ text: 'Look' }, image] },
    { role: 'assistant', content: [{ text: 'Wait.' }, use('a', 'Oslo'), use('b', 'Rome')] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'b', status: 'success', content: [{ text: 'Sun' }] } }] },
    said('assistant', 'Done.'),
  ]
  const { fake, agent } = setUp({ replies: [answer('Yes')] }, { tools: [weather], messages })
  await agent.invoke('Sure?')
  const sent = lines(fake.prompts[0]).join('\n')
  assert.match(sent, /\nuser: Look\n\[A file was left out.*\]\nassistant: {"answer":"Wait\."}\n/)
  assert.match(sent, /"Rome"}}\nuser: The result of weather:\nSun\n/)
  assert.match(sent, /"Oslo"}}\nuser: The result of weather:\n\S/)
  assert.match(warnings().at(-1), /takes only text/)
})

const longHistory = () => Array.from({ length: 8 }, (_, n) => said(n % 2 ? 'assistant' : 'user', `${n}`.repeat(40)))

for (const [what, contextWindow, replies] of [
  ['the history', 70, ['Fits']],
  ['the last turn', 80, ['Fits']],
  ['the reply, for which the browser drops turns,', 85, ['Long'.repeat(9), 'Fits']],
]) {
  test(`if ${what} overflows, the conversation manager trims, and the model sees just what is left`, async () => {
    const { fake, agent } = setUp({ contextWindow, replies }, { messages: longHistory() })
    const errors = []
    agent.addHook(ModelRetryEvent, ({ error }) => void errors.push(error))
    assert.equal(String(await agent.invoke('Hi')), 'Fits')
    assert.ok(errors.length > 0 && errors.every((error) => error instanceof ContextWindowOverflowError))
    assert.deepEqual(
      fake.prompts.at(-1).turns.map(({ content }) => content),
      agent.messages.slice(0, -1).map(({ content }) => content[0].text),
    )
  })
}

test('an input that can never fit is an overflow, and the conversation goes on', async () => {
  const { agent } = setUp({ contextWindow: 200, replies: ['Yes'] }, { messages: longHistory() })
  const overflow = { name: 'ContextWindowOverflowError', message: /^BuiltInModel: the conversation does not fit/ }
  await assert.rejects(agent.invoke('word '.repeat(500)), overflow)
  assert.equal(String(await agent.invoke('Hi')), 'Yes')
  assert.equal(agent.messages.length, 8 + 3)
})

test('a reply that the browser cuts off is not taken for whole, and half a call does not run', async (t) => {
  const callback = t.mock.fn()
  const tools = [tool({ name: 'pay', description: 'Pays.', callback })]
  for (const half of ['{"answer":"Once up', '{"tool":"pay","input":{}']) {
    const { agent } = setUp({ replies: [[half, CUT_OFF]] }, { tools })
    await assert.rejects(agent.invoke('Hi'), belay.MaxTokensError)
  }
  assert.equal(callback.mock.callCount(), 0)
})

test('a reply that breaks its constraint is asked for once more', async () => {
  const { agent } = setUp({ replies: ['{"answer":"Ha', answer('Whole'), 'No', 'No'] }, { tools: [weather] })
  assert.equal(String(await agent.invoke('Hi')), 'Whole')
  await assert.rejects(agent.invoke('Hi'), /malformed_reply/)
})

test("the model's own failure keeps its words, and is not retried", async () => {
  const unsafe = { error: 'UnknownError', message: 'The execution yielded an unsafe response.' }
  const { agent } = setUp({ replies: [['So', unsafe], 'Fine'] })
  await assert.rejects(agent.invoke('Hi'), { name: 'ModelError', message: `BuiltInModel: ${unsafe.message}` })
  assert.equal(String(await agent.invoke('Hi')), 'Fine')
})

test('a cancel ends a reply, and the next call works', async () => {
  const { fake, agent } = setUp({ replies: [['Once', { hold: true }], 'Next'] })
  const result = agent.invoke('Hi')
  await until(() => fake.prompts.length > 0)
  agent.cancel()
  assert.equal((await result).stopReason, 'cancelled')
  assert.equal(String(await agent.invoke('Hi')), 'Next')
})

test("a download shows in the store's status, can be stopped, and outlives a failure", async () => {
  const { fake, agent } = setUp({ availability: 'downloadable', replies: ['Here'] })
  const store = getAgentStore(agent)
  const progress = () => store.getSnapshot().status.progress
  const downloadTo = async (fraction) => {
    await until(() => fake.download)
    fake.download(fraction)
    await until(() => progress()?.fraction === fraction)
    fake.download = undefined
  }
  store.send('Hi')
  await downloadTo(0.25)
  assert.deepEqual(progress(), { stage: 'downloading', fraction: 0.25 })
  await store.stop()
  assert.equal(store.getSnapshot().status.type, 'idle')

  const sent = store.send('Hi')
  await downloadTo(0.5)
  fake.failDownload()
  await until(() => fake.download)
  fake.download(1)
  await sent
  assert.equal(store.getSnapshot().messages.at(-1).parts[0].text, 'Here')
})

for (const [what, options, availability, message] of [
  ['absent', undefined, 'unavailable', /^BuiltInModel: there is no Prompt API/],
  ['unavailable', { availability: 'unavailable' }, 'unavailable', /^BuiltInModel: .* its model is unavailable/],
  ['in need of a click', { availability: 'downloadable', hasActivation: false }, 'downloadable', /call load\(\)/],
]) {
  test(`where it is ${what}, the first attempt says so, and a router moves on`, async () => {
    if (options) installPromptApi(options)
    const model = new BuiltInModel()
    assert.equal(await model.availability(), availability)
    await assert.rejects(model.load(), { message })
    const error = await new Agent({ model }).invoke('Hi').catch((error) => error)
    assert.deepEqual([error.constructor, error.retryHistory], [ModelError, undefined])
    assert.match(error.message, message)
    assert.equal(String(await new Agent({ model: new ModelRouter([model, modelOf('hosted')]) }).invoke('Hi')), 'hosted')
  })
}

test('a model that the browser has removed is downloaded again, with progress', async () => {
  const { fake, agent, model } = setUp({ replies: ['Back'] })
  await model.load()
  fake.availability = 'downloadable'
  const store = getAgentStore(agent)
  const sent = store.send('Hi')
  await until(() => fake.download)
  fake.download(0.5)
  await sleep(1)
  assert.deepEqual(store.getSnapshot().status.progress, { stage: 'downloading', fraction: 0.5 })
  fake.download(1)
  await sent
})

test('options reach the browser, and those that it cannot honour are refused', async () => {
  const fake = installPromptApi({ replies: ['Hai'] })
  await new Agent({ model: new BuiltInModel({ languages: ['ja'], samplingMode: 'balanced' }) }).invoke('Hi')
  const expected = [{ type: 'text', languages: ['ja'] }]
  assert.deepEqual(fake.created.at(-1), {
    expectedInputs: expected,
    expectedOutputs: expected,
    samplingMode: 'balanced',
  })
  assert.throws(() => new BuiltInModel({ temperature: 0 }), /"temperature".*"samplingMode"/)
  assert.throws(() => new BuiltInModel({ languages: 'en' }), /"languages"/)
  assert.throws(() => new BuiltInModel().updateConfig({ maxTokens: 5 }), /"maxTokens"/)
})

test('any reply, in any pieces, is read as JSON.parse reads it, or is not taken', async () => {
  const fake = installPromptApi({})
  const model = new BuiltInModel()
  const messages = [belay.Message.fromMessageData(said('user', 'Hi'))]
  const read = async (pieces) => {
    fake.replies = [pieces]
    const events = model.streamAggregated(messages, { toolSpecs: [weather.toolSpec] })
    let step = await events.next()
    while (!step.done) step = await events.next()
    const [block] = step.value.message.content
    return block?.name ? { tool: block.name, input: block.input } : { answer: block?.text ?? '' }
  }

  for (let seed = 1; seed <= 150; seed++) {
    const { below, pick, some } = seeded(spread(seed))
    const words = () => `w${some(6, () => pick([...'a é😀"\\\n}{,:\ufffd', '"answer":'])).join('')}`
    const value = (depth) => pick([words, () => below(99), () => (depth ? object(depth - 1) : null)])()
    const object = (depth) => Object.fromEntries(some(3, () => [pick(['answer', 'tool', words()]), value(depth)]))
    const reply = pick([
      { answer: words() },
      { tool: 'weather', input: object(2) },
      { input: object(2), tool: 'weather' },
    ])
    const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
    const text = JSON.stringify(reply, null, pick([0, 1])).replace(/[^\0-~]/g, pick([(unit) => unit, escaped]))
    const inPieces = (whole) => whole.match(new RegExp(`[^]{1,${1 + below(5)}}`, 'g')) ?? []

    assert.deepEqual(await read(inPieces(text)), reply, `seed ${seed}`)
    await assert.rejects(read(inPieces(text.slice(0, below(text.length)))), /malformed_reply/, `seed ${seed}`)
  }
})
