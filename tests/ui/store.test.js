import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  AfterModelCallEvent,
  Agent,
  BedrockModel,
  BeforeInvocationEvent,
  ConcurrentInvocationError,
  MaxTokensError,
  ModelNetworkError,
  SlidingWindowConversationManager,
  tool,
} from 'belay-agents'
import { getAgentStore } from 'belay-agents/ui'
import * as bedrock from '../../test-support/providers/bedrock-wire.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import {
  countingTool,
  fed,
  openResponse,
  screen,
  scripted,
  until,
  untilReply,
  untilStatus,
  waiting,
} from './support.js'

const HOUR = 3_600_000

test('does nothing until it has a subscriber, and starts from the history', async () => {
  let starts = 0
  const messages = [
    { role: 'user', content: [{ text: 'Look' }, { image: { format: 'png', source: { bytes: new Uint8Array(1) } } }] },
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'a', name: 'look', input: {} } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', status: 'error', content: [{ text: 'Too dark' }] } }] },
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'b', name: 'look', input: {} } }] },
  ]
  const { agent, store } = scripted([], { messages, plugins: [{ name: 'count', initAgent: () => void starts++ }] })
  const first = store.getSnapshot()
  assert.deepEqual(screen(store), [
    'user: Look | <imageBlock>',
    'assistant: [look error]',
    'assistant: [look abandoned]',
  ])
  await new Promise(setImmediate)
  assert.deepEqual([first.status, starts], [{ type: 'loading' }, 0])

  const loaded = await untilStatus(store, 'idle')
  assert.equal(loaded.messages, first.messages)
  assert.equal(starts, 1)
  assert.equal(getAgentStore(agent), store)
})

test('a reply grows, and what has not changed stays the same object', async () => {
  const live = openResponse()
  const store = fed([live.response])
  const sent = store.send('Hi')
  assert.deepEqual([screen(store), store.getSnapshot().busy], [['user (pending): Hi'], true])

  live.write(chat.chunk({ reasoning_content: 'Be kind' }))
  live.say('Hel')
  const early = await untilReply(store, 'Hel')
  live.say('lo')
  const late = await untilReply(store, 'Hello')
  assert.deepEqual(screen(store), ['user: Hi', 'assistant (pending): (Be kind) | Hello'])
  assert.equal(early.reply.parts[1].text, 'Hel')
  for (const key of ['messages', 'approvals', 'status']) assert.equal(late[key], early[key], key)
  assert.equal(late.reply.parts[0], early.reply.parts[0])

  live.finish()
  await sent
  const { messages, reply, status, busy } = store.getSnapshot()
  assert.deepEqual([reply, busy, status.type, status.result.stopReason], [undefined, false, 'idle', 'endTurn'])
  assert.equal(messages[0], early.messages[0])
  assert.equal(messages[1].id, early.reply.id)
  assert.equal(messages[1].parts[1], late.reply.parts[1])
  assert.equal(store.getSnapshot(), store.getSnapshot())
})

test('each tool call goes from pending through running to its result', async () => {
  const [slow, quick] = [countingTool('slow', { held: true }), countingTool('quick')]
  const broken = tool({ name: 'broken', description: 'Throws', callback: () => Promise.reject(new Error('No')) })
  const live = openResponse()
  const store = fed([live.response, chat.response(chat.textReply('Done'))], { tools: [slow.tool, quick.tool, broken] })
  const sent = store.send('Go')
  const events = chat.toolCallReply({ name: 'slow', input: { n: 1 } }, { name: 'quick' }, { name: 'broken' })

  live.write(...events.slice(0, 2))
  assert.equal((await untilReply(store, '[slow pending]')).reply.parts[0].input, undefined)
  live.write(...events.slice(2))
  const { reply } = await untilReply(store, '[slow running] | [quick success] | [broken error]')
  assert.deepEqual(reply.parts[0].input, { n: 1 })
  slow.release()
  await sent

  assert.deepEqual(screen(store), [
    'user: Go',
    'assistant: [slow success] | [quick success] | [broken error]',
    'assistant: Done',
  ])
  const [, turn] = store.getSnapshot().messages
  assert.equal(turn.parts[0].result.content[0].text, 'slow ran')
  assert.equal(turn.parts[1], reply.parts[1])
})

test('a retry takes back the half answer, and says when the next try is', async () => {
  const live = openResponse()
  const store = fed([live.response], { retryStrategy: waiting(HOUR) })
  store.send('Hi')
  live.say('Half')
  await untilReply(store, 'Half')
  const before = Date.now()
  live.drop()

  const { status, busy } = await untilStatus(store, 'retrying')
  assert.deepEqual([screen(store), status.attempt, busy], [['user: Hi'], 1, true])
  assert.ok(status.error instanceof ModelNetworkError)
  assert.ok(status.nextTryAt >= before + HOUR && status.nextTryAt <= Date.now() + HOUR)
  await store.stop()
  assert.deepEqual(screen(store), ['user: Hi', 'assistant (stopped): '])
})

test('after any repeat the answer is there once', async () => {
  const faults = ['drop', 'cut', 503]
  const { agent, store } = scripted(['Rejected draft', 'A whole answer'], { faults, retryStrategy: waiting(1) })
  agent.addHook(AfterModelCallEvent, (event) => {
    if (event.stopData?.message.content[0].text === 'Rejected draft') event.retry = true
  })
  await store.send('Hi')
  assert.deepEqual(screen(store), ['user: Hi', 'assistant: A whole answer'])
})

test('Stop keeps the text so far, which the model is not told', async () => {
  const live = openResponse()
  const store = fed([live.response, chat.response(chat.textReply('Hello'))])
  store.send('A story')
  live.say('Once upon')
  live.write(chat.toolCallReply({ name: 'search' })[1])
  await untilReply(store, '[search pending]')
  await store.stop()
  assert.equal(store.getSnapshot().status.result.stopReason, 'cancelled')

  await store.send('Hi')
  assert.deepEqual(screen(store), [
    'user: A story',
    'assistant (stopped): Once upon | [search abandoned]',
    'user: Hi',
    'assistant: Hello',
  ])
})

test('Stop during a tool keeps its result, and a later store shows the same', async () => {
  const slow = countingTool('slow', { held: true })
  const { agent, store } = scripted([{ toolCalls: [{ name: 'slow' }] }], { tools: [slow.tool] })
  store.send('Go')
  await untilReply(store, '[slow running]')
  const stopped = store.stop()
  slow.release()
  await stopped

  assert.deepEqual(screen(store), ['user: Go', 'assistant: [slow success]', 'assistant (stopped): '])
  assert.deepEqual(screen(scripted([], { messages: JSON.parse(JSON.stringify(agent.messages)) }).store), screen(store))
})

test('Stop in the same tick as send calls no model, and the input stays on screen', async () => {
  const { model, store } = scripted(['Hello'])
  store.send('Oops')
  await store.stop()
  await store.send('Hi')
  assert.deepEqual(screen(store), ['user (stopped): Oops', 'user: Hi', 'assistant: Hello'])
  assert.equal(model.calls.length, 1)
})

test('a failure marks the half answer, and retry replaces it without repeating a tool', async () => {
  const work = countingTool('work')
  const live = openResponse()
  const responses = [
    chat.response(chat.toolCallReply({ name: 'work' })),
    live.response,
    chat.response(chat.textReply('Whole')),
  ]
  const store = fed(responses, { tools: [work.tool], retryStrategy: null })
  const sent = store.send('Go')
  live.say('Half')
  await untilReply(store, 'Half')
  live.drop()
  await sent
  assert.ok(store.getSnapshot().status.error instanceof ModelNetworkError)
  assert.deepEqual(screen(store), ['user: Go', 'assistant: [work success]', 'assistant (failed): Half'])

  await Promise.all([store.retry(), store.retry()])
  assert.deepEqual(screen(store), ['user: Go', 'assistant: [work success]', 'assistant: Whole'])
  assert.equal(work.runs, 1)
})

test('a reply that ran out of tokens is not shown as whole, and new input leaves it in place', async () => {
  const { store } = scripted([{ text: 'It was a', stopReason: 'maxTokens' }, 'Short'])
  await store.send('Long')
  assert.ok(store.getSnapshot().status.error instanceof MaxTokensError)
  await store.send('Shorter')
  assert.deepEqual(screen(store), ['user: Long', 'assistant (failed): It was a', 'user: Shorter', 'assistant: Short'])
})

test('input that the agent could not take is kept, and retry sends it with its options', async () => {
  const { agent, store } = scripted(['Hello'])
  const remove = agent.addHook(BeforeInvocationEvent, () => Promise.reject(new Error('Not now')))
  const invocationState = { user: 7 }
  await store.send('Hi', { invocationState })
  assert.deepEqual([screen(store), store.getSnapshot().status.error.message], [['user (failed): Hi'], 'Not now'])

  remove()
  await store.retry()
  assert.deepEqual(screen(store), ['user: Hi', 'assistant: Hello'])
  assert.equal(store.getSnapshot().status.result.invocationState, invocationState)
})

test('a hook’s refusal comes after the input that it refuses', async () => {
  const { agent, store } = scripted([])
  agent.addHook(BeforeInvocationEvent, (event) => {
    event.cancel = 'Closed today'
  })
  await store.send('Hi')
  assert.deepEqual(screen(store), ['user (stopped): Hi', 'assistant: Closed today'])
})

test('an agent that cannot start is failed', async () => {
  const { store } = scripted([], { plugins: [{ name: 'bad', initAgent: () => Promise.reject(new Error('No disk')) }] })
  assert.equal((await untilStatus(store, 'failed')).status.error.message, 'No disk')
})

test('what a guardrail redacts goes from the screen', async () => {
  const frames = bedrock.reply({ deltas: ['Secret'], stopReason: 'guardrail_intervened' })
  const blocked = { topicPolicy: { topics: [{ name: 'x', type: 'DENY', action: 'BLOCKED', detected: true }] } }
  const guardrail = { inputAssessment: { g: blocked }, outputAssessments: { g: [blocked] } }
  frames[frames.length - 1] = bedrock.event('metadata', { trace: { guardrail } })
  const redaction = { input: true, inputMessage: 'No input', output: true, outputMessage: 'No output' }
  const model = new BedrockModel({
    apiKey: 'dummy-key',
    guardrailConfig: { guardrailIdentifier: 'g', guardrailVersion: '1', redaction },
    clientConfig: { endpoint: 'http://127.0.0.1', fetch: async () => bedrock.response(frames) },
  })
  const store = getAgentStore(new Agent({ model }))
  await store.send('Rude')
  assert.deepEqual(screen(store), ['user: No input', 'assistant: No output'])
})

test('keeps messages that have left the window, and picks up those that others add', async () => {
  const conversationManager = new SlidingWindowConversationManager({ windowSize: 2 })
  const { agent, store } = scripted(['A', 'B', 'C'], { conversationManager })
  await store.send('a')
  await agent.invoke('b')
  await store.send('c')
  assert.equal(agent.messages.length, 2)
  assert.deepEqual(screen(store), ['user: a', 'assistant: A', 'user: b', 'assistant: B', 'user: c', 'assistant: C'])
})

test('a wrong call is refused by name, a needless one is ignored, and neither changes anything', async () => {
  const store = fed([openResponse().response])
  const idle = await untilStatus(store, 'idle')
  await Promise.all([
    store.send(' \r\n'),
    store.send([]),
    store.stop(),
    store.retry(),
    store.resume(),
    store.approve('x'),
  ])
  await assert.rejects(
    store.send(undefined),
    /send: the input must be a string or an array of blocks, but got undefined/,
  )
  await assert.rejects(store.send([{ txt: 'Hi' }]), TypeError)
  await assert.rejects(store.send('Hi', { limit: 1 }), /option "limit" is unknown/)
  await assert.rejects(store.approve({ id: 'x' }), /the id of an approval, but got an object/)
  assert.throws(() => store.subscribe(), /the listener must be a function/)
  assert.throws(() => getAgentStore({ model: 'x' }), /Expected an Agent, but got an object/)
  assert.equal(store.getSnapshot(), idle)

  store.send('One')
  await assert.rejects(store.send('Two'), ConcurrentInvocationError)
  assert.deepEqual(screen(store), ['user (pending): One'])
  await store.stop()
})

test('a burst of deltas is one notification, and one who has unsubscribed gets none', async (t) => {
  const live = openResponse()
  const store = fed([live.response])
  t.after(() => store.stop())
  store.send('Hi')
  live.say('.')
  await untilReply(store, '.')
  const lengths = []
  store.subscribe(() => lengths.push(store.getSnapshot().reply?.parts[0].text.length))
  store.subscribe(() => assert.fail('Called after unsubscribing'))()

  // A far longer burst is spread over frames on purpose.
  live.write(chat.chunk({ content: 'x' }).repeat(50))
  await until(store, ({ reply }) => reply.parts[0].text.length > 50)
  assert.deepEqual(lengths, [51])
})

test('a reply that a filter or the context window cut short is not shown as whole', async () => {
  for (const stopReason of ['contentFiltered', 'modelContextWindowExceeded']) {
    const { store } = scripted([{ text: 'First,', stopReason }])
    await store.send('Hi')
    assert.deepEqual(screen(store), ['user: Hi', 'assistant (stopped): First,'])
  }
})
