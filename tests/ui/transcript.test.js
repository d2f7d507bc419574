// What a person saw is stored apart from the model's window, and follows whatever is done to the agent.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  Agent,
  BedrockModel,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  InterventionHandler,
  SlidingWindowConversationManager,
  SummarizingConversationManager,
} from 'belay-agents'
import { AnthropicModel } from 'belay-agents/models/anthropic'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { getAgentStore } from 'belay-agents/ui'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import * as anthropic from '../../test-support/providers/anthropic-wire.js'
import * as bedrock from '../../test-support/providers/bedrock-wire.js'
import { contentsOf, copyOf, FOLDER, hangIn, put, readJson } from '../../test-support/storage.js'
import {
  countingTool,
  heard,
  idOf,
  kept,
  loaded,
  openResponse,
  screen,
  scripted,
  sessionIn,
  shout,
  until,
  untilReply,
  untilStatus,
  waiting,
} from './support.js'

const STEPS = `${FOLDER}transcript/steps/`
const window = (windowSize) => ({ conversationManager: new SlidingWindowConversationManager({ windowSize }) })
const textOf = async (storage) =>
  Object.values(await contentsOf(storage))
    .map((bytes) => Buffer.from(bytes))
    .join()

async function reloaded(storage, durable, config) {
  const tab = scripted(shout, { ...sessionIn(await copyOf(storage), durable), ...config })
  await loaded(tab.store)
  return tab
}

for (const [kind, durable] of Object.entries({ plain: false, durable: true })) {
  test(`a ${kind} chat of 45 prompts is the same after a reload, and its small steps are folded`, async () => {
    const storage = new InMemoryStorage()
    const { agent, store } = scripted(shout, sessionIn(storage, durable))
    for (let n = 0; n < 45; n++) await store.send(`p${n}`)
    assert.deepEqual([agent.messages.length, screen(store).length], [40, 90])
    assert.ok(store.getSnapshot().messages.every(({ createdAt }) => Math.abs(Date.now() - createdAt) < 600_000))
    assert.deepEqual(kept((await reloaded(storage, durable)).store), kept(store))
    assert.ok((await storage.list(STEPS)).length < 40)
  })

  test(`a ${kind} chat keeps the marks stopped, failed and denied`, async () => {
    const storage = new InMemoryStorage()
    const replies = [
      { text: 'Cut by', stopReason: 'contentFiltered' },
      { text: 'Too long', stopReason: 'maxTokens' },
      { toolCalls: [{ name: 'pay' }] },
      'Fine',
      'One two three four',
    ]
    const { store } = scripted(replies, {
      faults: ['ok', 'ok', 'ok', 'ok', 'stall'],
      tools: [countingTool('pay').tool],
      interventions: [new HumanInTheLoop()],
      ...sessionIn(storage, durable),
    })
    for (const input of ['a', 'b', 'c']) await store.send(input)
    await store.deny(store.getSnapshot().approvals[0].id)
    store.send('d')
    await until(store, ({ reply }) => reply)
    await store.stop()
    await Promise.all([store.send('e'), store.stop()])
    assert.deepEqual(
      store.getSnapshot().messages.map(({ status, parts }) => parts[0].status ?? status),
      ['complete', 'stopped', 'complete', 'failed', 'complete', 'denied', 'complete', 'complete', 'stopped', 'stopped'],
    )
    assert.deepEqual(kept((await reloaded(storage, durable)).store), kept(store))
  })

  test(`a ${kind} chat that went on without a store opens whole, with the same ids each time`, async () => {
    const storage = new InMemoryStorage()
    await scripted(shout, { ...sessionIn(storage, durable), ...window(2) }).store.send('a')
    const bare = new Agent({
      model: new ScriptedModel({ replies: shout }),
      ...sessionIn(storage, durable),
      ...window(2),
    })
    await bare.invoke('b')
    const [first, second] = [await reloaded(storage, durable), await reloaded(storage, durable)]
    assert.deepEqual(screen(first.store), ['user: a', 'assistant: A', 'user: b', 'assistant: B'])
    assert.deepEqual(kept(second.store), kept(first.store))
  })

  test(`a restored snapshot shows in a ${kind} chat and its storage, and what followed is a branch`, async () => {
    const storage = new InMemoryStorage()
    const { agent, store } = scripted(shout, sessionIn(storage, durable))
    await store.send('a')
    const snapshot = agent.takeSnapshot({ preset: 'session' })
    await store.send('b')
    const b = idOf(store, 'b')
    agent.loadSnapshot(snapshot)
    await until(store, ({ messages }) => messages.length === 2)
    assert.deepEqual(screen((await reloaded(storage, durable)).store), ['user: a', 'assistant: A'])
    await store.send('c')
    assert.deepEqual(store.getSnapshot().messages[2].siblings, [b, idOf(store, 'c')])

    agent.loadSnapshot(
      scripted([], { messages: [{ role: 'user', content: [{ text: 'x' }] }] }).agent.takeSnapshot({
        preset: 'session',
      }),
    )
    await until(store, ({ messages }) => messages.length === 1)
    assert.deepEqual(screen(store), ['user: x'])
  })

  test(`what a guardrail redacts is nowhere in a ${kind} session`, async () => {
    const frames = bedrock.reply({ deltas: ['Secret reply'], stopReason: 'guardrail_intervened' })
    const blocked = { topicPolicy: { topics: [{ name: 'x', type: 'DENY', action: 'BLOCKED', detected: true }] } }
    const guardrail = { inputAssessment: { g: blocked }, outputAssessments: { g: [blocked] } }
    frames[frames.length - 1] = bedrock.event('metadata', { trace: { guardrail } })
    const responses = [bedrock.textReply('Hello'), frames]
    const redaction = { input: true, inputMessage: 'No input', output: true, outputMessage: 'No output' }
    const model = new BedrockModel({
      apiKey: 'dummy-key',
      guardrailConfig: { guardrailIdentifier: 'g', guardrailVersion: '1', redaction },
      clientConfig: { endpoint: 'http://127.0.0.1', fetch: async () => bedrock.response(responses.shift()) },
    })
    const storage = new InMemoryStorage()
    const store = getAgentStore(new Agent({ model, ...sessionIn(storage, durable) }))
    const picture = { image: { format: 'png', source: { bytes: Buffer.from('Secret picture') } } }
    await Promise.all([store.send('Hi'), store.queue([{ text: 'Secret prompt' }, picture])])
    assert.deepEqual(screen(store), ['user: Hi', 'assistant: Hello', 'user: No input', 'assistant: No output'])
    assert.doesNotMatch(await textOf(storage), /Secret/)
    assert.deepEqual(kept((await reloaded(storage, durable)).store), kept(store))
  })

  test(`a ${kind} transcript that cannot be written loses nothing, and retry() stores it`, async () => {
    let isFull = true
    const full = () => Promise.reject(new Error('Full'))
    const storage = hangIn(new InMemoryStorage(), 'write', full, (key) => isFull && key.startsWith(STEPS))
    const { model, store } = scripted(shout, { ...sessionIn(storage, durable), ...window(2) })
    await store.send('a')
    await store.send('b')
    assert.match(store.getSnapshot().status.error.message, /transcript.*Full/)
    isFull = false
    await store.retry()
    assert.deepEqual([store.getSnapshot().status.type, screen(store).length, model.calls.length], ['idle', 4, 2])
    assert.deepEqual(kept((await reloaded(storage, durable)).store), kept(store))
  })
}

test('a step writes only what is new, and media is stored once across edits and reloads', async () => {
  const storage = new InMemoryStorage()
  const picture = () => ({ image: { format: 'png', source: { bytes: new Uint8Array(50_000).fill(7) } } })
  const first = scripted(shout, sessionIn(storage)).store
  await first.send([picture(), { text: 'a' }])
  const { store } = scripted(shout, sessionIn(storage))
  const written = []
  hangIn(
    storage,
    'write',
    () => {},
    (key) => key.includes('/media/') && written.push(key),
  )
  await loaded(store)
  await store.edit(store.getSnapshot().messages[0].id, [picture(), { text: 'b' }])
  assert.deepEqual([written, (await storage.list(`${FOLDER}transcript/media/`)).length], [[], 1])
  const steps = Object.entries(await contentsOf(storage)).filter(([key]) => key.startsWith(STEPS))
  assert.ok(steps.every(([, bytes]) => bytes.length < 2000))
  const { messages } = (await reloaded(storage)).store.getSnapshot()
  assert.deepEqual(messages[0].parts[0].block.source.bytes, picture().image.source.bytes)
})

test('a transcript that is corrupt or newer is refused by name, and left as it is', async () => {
  const good = new InMemoryStorage()
  await scripted(shout, sessionIn(good)).store.send('a')
  const [key] = await good.list(STEPS)
  const file = await readJson(good, key)
  for (const [damage, why] of [
    [(storage) => put(storage, key, '{"version'), /JSON/],
    [(storage) => put(storage, key, { ...file, version: 2 }), /a newer version of Belay wrote it, in format 2/],
    [(storage) => put(storage, key, { ...file, changes: [{ move: 1 }] }), /unknown kind, "move"/],
    [(storage) => storage.delete(key), /missing/],
  ]) {
    const storage = await copyOf(good)
    await damage(storage)
    const before = await contentsOf(storage)
    const { model, store } = scripted(shout, sessionIn(storage))
    await loaded(store)
    await store.send('b')
    const { message } = store.getSnapshot().status.error
    assert.ok(message.includes(key) && why.test(message), message)
    assert.deepEqual(screen(store), ['user: a', 'assistant: A', 'user (failed): b'])
    assert.deepEqual([await contentsOf(storage), model.calls.length], [before, 0])
  }
})

test('a run that the app starts streams into the store, which can stop it', async () => {
  const slow = countingTool('slow', { held: true })
  const { agent, store } = scripted([{ text: 'On it', toolCalls: [{ name: 'slow' }] }], { tools: [slow.tool] })
  const running = agent.invoke('Go')
  assert.equal((await untilReply(store, 'On it | [slow running]')).busy, true)
  await assert.rejects(store.send('More'), /a run is going on/)
  const stopped = store.stop()
  slow.release()
  await stopped
  assert.equal(store.getSnapshot().status.result, await running)
  assert.deepEqual(screen(store), ['user: Go', 'assistant: On it | [slow success]', 'assistant (stopped): '])
})

test('a store that is made during a run joins it', async () => {
  const slow = countingTool('slow', { held: true })
  const storage = new InMemoryStorage()
  const model = new ScriptedModel({ replies: [{ toolCalls: [{ name: 'slow' }] }, 'Done'] })
  const agent = new Agent({ model, tools: [slow.tool], ...sessionIn(storage) })
  const running = agent.invoke('Go')
  while (slow.runs === 0) await new Promise(setImmediate)
  const store = getAgentStore(agent)
  await until(store, ({ busy }) => busy)
  slow.release()
  await running
  await untilStatus(store, 'idle')
  assert.deepEqual(screen(store), ['user: Go', 'assistant: [slow success]', 'assistant: Done'])
  assert.deepEqual(kept((await reloaded(storage)).store), kept(store))
})

test('the store is busy from the moment that the app invokes its agent', async () => {
  const { agent, store } = scripted(['Hi'], sessionIn(new InMemoryStorage()))
  const invoked = agent.invoke('Go')
  assert.equal(store.getSnapshot().busy, true)
  await invoked
  assert.equal(store.getSnapshot().status.type, 'idle')
})

test('an approval that a stop has overtaken is stored as it is shown', async () => {
  const storage = new InMemoryStorage()
  const config = () => ({
    tools: [countingTool('pay').tool],
    interventions: [new HumanInTheLoop()],
    ...sessionIn(storage),
  })
  const { agent, store } = scripted([{ toolCalls: [{ name: 'pay' }] }], config())
  await store.send('Go')
  agent.addHook(BeforeInvocationEvent, () => agent.cancel())
  await store.approve(store.getSnapshot().approvals[0].id)
  const later = scripted([], config()).store
  assert.equal((await loaded(later)).status.type, store.getSnapshot().status.type)
  assert.deepEqual(kept(later), kept(store))
})

test('approve, stop and resume draws one card', async () => {
  const pay = countingTool('pay')
  const config = { tools: [pay.tool], interventions: [new HumanInTheLoop()], ...sessionIn(new InMemoryStorage()) }
  const { store } = scripted([{ toolCalls: [{ name: 'pay' }] }, 'Done'], config)
  await store.send('Go')
  const { reply, approvals } = store.getSnapshot()
  for (let ticks = 0; store.getSnapshot().approvals.length > 0; ticks++) {
    const approved = store.approve(approvals[0].id)
    for (let tick = 0; tick < ticks; tick++) await undefined
    await Promise.all([store.stop(), approved])
  }
  assert.equal(store.getSnapshot().status.type, 'unfinished')
  await store.resume()
  assert.deepEqual(screen(store), ['user: Go', 'assistant: [pay success]', 'assistant: Done'])
  assert.deepEqual([store.getSnapshot().messages[1].id, pay.runs], [reply.id, 1])
})

test('neither guidance nor a summary is drawn, and the usage has every call', async () => {
  const usage = { inputTokens: 100, outputTokens: 10 }
  const using = (modelId, ...replies) =>
    new ScriptedModel({ modelId, replies: replies.map((each) => ({ ...each, usage })) })
  const guard = new (class extends InterventionHandler {
    name = 'tone'
    afterModelCall = ({ stopData }) => ({
      type: stopData.message.content[0].text === 'Rude' ? 'guide' : 'proceed',
      feedback: 'Be kind',
    })
  })()
  const conversationManager = new SummarizingConversationManager({
    model: using('small', { text: 'Notes' }),
    preserveRecentMessages: 1,
    summaryRatio: 0.8,
  })
  const child = new Agent({ name: 'child', model: using('small', { text: 'Found' }) })
  const replies = [
    { text: 'Rude' },
    { text: 'Kind' },
    { toolCalls: [{ name: 'child', input: { input: 'Look' } }] },
    { text: 'Done' },
  ]
  const model = using('large', ...replies)
  const storage = new InMemoryStorage()
  const agent = new Agent({ model, tools: [child], interventions: [guard], conversationManager, ...sessionIn(storage) })
  const prices = { large: { input: 10, output: 100 }, small: { input: 1, output: 10 } }
  const store = getAgentStore(agent, { prices })
  await store.send('a')
  const stop = agent.addHook(BeforeModelCallEvent, () => {
    stop()
    return conversationManager.reduce({ agent, model })
  })
  await store.send('b')

  assert.equal(heard(model.calls[2])[0], 'Notes')
  assert.deepEqual(screen(store), [
    'user: a',
    'assistant: Kind',
    'user: b',
    'assistant: [child success]',
    'assistant: Done',
  ])
  assert.deepEqual(store.getSnapshot().usage, { inputTokens: 600, outputTokens: 60, totalTokens: 660, cost: 0.0084 })
  assert.deepEqual(store.getSnapshot().messages[1].usage, { ...usage, totalTokens: 110, cost: 0.002 })
  const later = await reloaded(storage)
  assert.equal(later.store.getSnapshot().usage.cost, undefined)
  assert.deepEqual(kept(getAgentStore(later.agent, { prices })), kept(store))
  assert.equal(getAgentStore(agent, { prices: { large: prices.large } }).getSnapshot().usage.cost, undefined)
  assert.throws(() => getAgentStore(agent, { prices: { large: { input: 1 } } }), /prices.*output/)

  // Without its transcript, the history's marks still tell.
  assert.deepEqual(screen(scripted([], { messages: agent.messages }).store).slice(-3), screen(store).slice(-3))
  assert.ok(
    !screen(scripted([], { messages: agent.messages }).store)
      .join()
      .includes('Notes'),
  )

  await later.store.regenerate(later.store.getSnapshot().messages[3].id)
  assert.deepEqual(heard(later.model.calls[0]), heard(model.calls[2]))
  await later.store.edit(idOf(later.store, 'b'), 'c')
  assert.deepEqual(heard(later.model.calls[1]), ['a', '[tone] Be kind', 'Kind', 'c'])
})

test('an attempt that fails or is stopped counts as far as the provider had counted', async () => {
  const start = anthropic.event({ type: 'message_start', message: { usage: { input_tokens: 500, output_tokens: 1 } } })
  const half = [start, ...anthropic.textReply('Half').slice(1, 3)]
  const live = openResponse()
  const responses = [anthropic.response(half), live.response]
  const clientConfig = { baseURL: 'http://127.0.0.1', fetch: async () => responses.shift() }
  const model = new AnthropicModel({ apiKey: 'dummy-key', clientConfig })
  const store = getAgentStore(new Agent({ model, retryStrategy: null }))
  await store.send('a')
  store.send('b')
  live.write(...half)
  await untilReply(store, 'Half')
  await store.stop()
  const { messages, usage } = store.getSnapshot()
  assert.deepEqual(
    [usage.inputTokens, ...messages.map(({ status, usage }) => `${status} ${usage?.inputTokens ?? 0}`)],
    [1000, 'complete 0', 'failed 500', 'complete 0', 'stopped 500'],
  )
})

test('cached tokens have their own prices, whether or not the provider counts them among the input', () => {
  const prices = { scripted: { input: 10, output: 100, cacheRead: 1, cacheWrite: 20 } }
  const cached = { outputTokens: 1000, totalTokens: 8000, cacheReadInputTokens: 4000, cacheWriteInputTokens: 2000 }
  for (const inputTokens of [1000, 7000]) {
    const messages = [{ role: 'assistant', content: [{ text: 'Hi' }], metadata: { usage: { inputTokens, ...cached } } }]
    const store = getAgentStore(new Agent({ model: new ScriptedModel({ replies: [] }), messages }), { prices })
    assert.equal(store.getInitialSnapshot().usage.cost, 0.154)
  }
})

test('a child’s retries show in the status, at any depth', async () => {
  const calling = (name) => [{ toolCalls: [{ name, input: { input: 'Go' } }] }]
  const inner = scripted(['Hi'], { name: 'inner', faults: [503], retryStrategy: waiting(3_600_000) }).agent
  const outer = new Agent({ name: 'outer', model: new ScriptedModel({ replies: calling('inner') }), tools: [inner] })
  const { store } = scripted(calling('outer'), { tools: [outer] })
  store.send('Go')
  const { status } = await untilStatus(store, 'retrying')
  assert.deepEqual([status.attempt, status.error.statusCode], [1, 503])
  await store.stop()
  assert.equal(store.getSnapshot().status.type, 'idle')
})
