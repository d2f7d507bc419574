import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, MaxTokensError, ModelStreamUpdateEvent, tool } from 'belay-agents'
import { ScriptedModel } from 'belay-agents/testing'
import { logs, warnings } from '../../test-support/logs.js'
import { drain } from '../../test-support/providers/harness.js'

const clock = () => tool({ name: 'clock', description: 'The time.', callback: () => 'Noon' })
const answer = async (agent, prompt = 'Hi') => String(await agent.invoke(prompt))

test('a reply streams its reasoning, its words and its calls, in that order', async () => {
  const toolCalls = [{ name: 'weather', input: { city: 'Tromsø' }, toolUseId: 'w' }, { name: 'clock' }]
  const usage = { inputTokens: 7, outputTokens: 3 }
  const seen = await drain(new ScriptedModel({ replies: [{ reasoning: 'Hm', text: ' One  😀\n', toolCalls, usage }] }))
  const words = seen.events.flatMap(({ delta }) => (delta?.type === 'textDelta' ? delta.text : []))
  const { toolUseId } = seen.content[3].toolUse
  assert.deepEqual(words, [' One', '  😀', '\n'])
  assert.deepEqual(seen.content, [
    { reasoning: { text: 'Hm' } },
    { text: ' One  😀\n' },
    { toolUse: { name: 'weather', toolUseId: 'w', input: { city: 'Tromsø' } } },
    { toolUse: { name: 'clock', toolUseId, input: {} } },
  ])
  assert.match(toolUseId, /^[\w-]{36}$/)
  assert.deepEqual([seen.stopReason, seen.usage], ['toolUse', { ...usage, totalTokens: 10 }])
})

test('a stop reason is given as it is written, and running out of tokens is an error', async () => {
  const reasons = ['endTurn', 'refusal', 'contentFiltered', 'guardrailIntervened', 'stopSequence']
  const replies = [...reasons, 'maxTokens'].map((stopReason) => ({ text: 'So', stopReason }))
  const agent = new Agent({ model: new ScriptedModel({ replies }) })
  for (const reason of reasons) assert.equal((await agent.invoke('Hi')).stopReason, reason)
  await assert.rejects(agent.invoke('Hi'), MaxTokensError)
})

test('calls holds what each attempt was sent', async () => {
  const model = new ScriptedModel({
    replies: [{ toolCalls: [{ name: 'clock' }] }, 'It is noon.'],
    faults: ['ok', 'cut'],
  })
  assert.equal(await answer(new Agent({ model, tools: [clock()], systemPrompt: 'Be brief.' })), 'It is noon.')
  assert.deepEqual(
    model.calls.map(({ messages, systemPrompt, toolSpecs }) => [messages.length, systemPrompt, toolSpecs[0].name]),
    [1, 3, 3].map((length) => [length, 'Be brief.', 'clock']),
  )
  assert.equal(model.calls[2].messages[2].content[0].content[0].text, 'Noon')
})

test('a function answers agents that run at the same time', async () => {
  const model = new ScriptedModel({ replies: async ({ messages }) => `You said ${messages.at(-1).content[0].text}` })
  const answers = await Promise.all(['a', 'b'].map((prompt) => answer(new Agent({ model }), prompt)))
  assert.deepEqual(answers, ['You said a', 'You said b'])
})

test('a reply that failed is kept for the next invoke, and one that was stopped is not', async () => {
  const model = new ScriptedModel({ replies: ['First', 'Second and long', 'Third'], faults: [401, 'ok', 'stall'] })
  const agent = new Agent({ model })
  await assert.rejects(agent.invoke('Hi'), { name: 'ModelAuthError' })
  assert.equal(await answer(agent), 'First')
  agent.addHook(ModelStreamUpdateEvent, ({ event }) => {
    if (event.delta?.text === ' long') setTimeout(() => agent.cancel())
  })
  assert.equal((await agent.invoke('Hi')).stopReason, 'cancelled')
  assert.equal(await answer(agent), 'Third')
})

test('a script that has run out says so, and is not retried', async () => {
  const model = new ScriptedModel({ replies: [] })
  await assert.rejects(new Agent({ model }).invoke('Hi'), /no reply left for call 1/)
  assert.equal(model.calls.length, 1)
})

test('delayMs is the pause before each word', async (t) => {
  const timers = t.mock.method(globalThis, 'setTimeout')
  const model = new ScriptedModel({ replies: ['One two three'] })
  model.updateConfig({ delayMs: 7 })
  await drain(model)
  assert.equal(timers.mock.calls.filter((call) => call.arguments[1] === 7).length, 3)
})

test('it takes any content with no warning, and never calls fetch', async (t) => {
  const fetch = t.mock.method(globalThis, 'fetch', () => assert.fail('It used the network'))
  logs.length = 0
  const agent = new Agent({ model: new ScriptedModel({ replies: ['Heard'], faults: ['reset', 'reset'] }) })
  assert.equal(await answer(agent, [{ audio: { format: 'wav', source: { bytes: 'UklGRg==' } } }]), 'Heard')
  assert.deepEqual([warnings(), fetch.mock.callCount()], [[], 0])
})

test('a mistake in the script is named', async () => {
  assert.throws(() => new ScriptedModel(['Hi']), /the options must be an object/)
  assert.throws(() => new ScriptedModel({}), /"replies" is required/)
  assert.throws(() => new ScriptedModel({ replies: [{ toolcalls: [] }] }), /Did you mean "toolCalls"/)
  assert.throws(() => new ScriptedModel({ replies: [{ toolCalls: [{}] }] }), /"replies\[0\].toolCalls\[0\].name"/)
  assert.throws(() => new ScriptedModel({ replies: [], faults: ['dorp'] }), /"faults\[0\]" must be/)
  await assert.rejects(new Agent({ model: new ScriptedModel({ replies: () => {} }) }).invoke('Hi'), /"replies\(\)"/)
})
