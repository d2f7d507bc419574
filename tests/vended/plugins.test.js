import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { LLMSteeringHandler } from 'belay-agents/vended-interventions/steering'
import { ContextOffloader, GoalLoop } from 'belay-agents/vended-plugins'
import { webFetch } from 'belay-agents/vended-tools'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import { says } from '../../test-support/agents/script.js'
import { answers, quickRetry } from '../../test-support/agents/stage.js'
import { copyOf, hang } from '../../test-support/storage.js'
import { call, LINES, output, resultsOf } from './helpers.js'

const durable = (storage) => new belay.SessionManager({ sessionId: 's', storage, durable: true })
const steering = () => new LLMSteeringHandler({ systemPrompt: 'Be careful.' })

async function loaded(agent) {
  const store = getAgentStore(agent)
  await new Promise((resolve) => {
    const check = () => store.getSnapshot().status.type !== 'loading' && resolve()
    store.subscribe(check)
    check()
  })
  return store
}
const drawn = (store) =>
  store.getSnapshot().messages.map(({ role, parts }) => `${role}: ${parts.map(({ text }) => text)}`)

for (const preserveContext of [true, false]) {
  test(`feedback is never drawn as the person's, with preserveContext ${preserveContext}`, async () => {
    const storage = new InMemoryStorage()
    const goal = new GoalLoop({ goal: ({ content }) => content[0].text === 'Good', maxAttempts: 3, preserveContext })
    const store = await loaded(
      agentOf(belay, [says('Bad'), says('Good')], { plugins: [goal], sessionManager: durable(storage) }),
    )
    await store.send('Hi')
    assert.deepEqual(drawn(store), ['user: Hi', 'assistant: Bad', 'assistant: Good'])
    assert.deepEqual(
      drawn(await loaded(agentOf(belay, [], { sessionManager: durable(await copyOf(storage)) }))),
      drawn(store),
    )
  })
}

test("each part's model call has the agent's retries, and counts in the store's usage", async (t) => {
  t.mock.method(globalThis, 'fetch', async () => new Response('A page'))
  const blip = [new belay.ModelThrottledError('busy')]
  const page = call('web_fetch', { url: 'https://example.test', prompt: 'What?' })
  const cases = [
    [{ plugins: [new GoalLoop({ goal: 'Short', maxAttempts: 1 })] }, [says('A'), blip, output({ passed: true })]],
    [
      { interventions: [steering()], tools: [toolOf(belay, 'a')] },
      [call('a'), blip, output({ type: 'proceed', reason: '' }), says('A')],
    ],
    [{ tools: [webFetch] }, [page, blip, says('Read'), says('A')]],
  ]
  for (const [config, replies] of cases) {
    const retryStrategy = quickRetry(belay)
    const asked = t.mock.method(retryStrategy, 'computeRetryDecision')
    const store = await loaded(agentOf(belay, replies, { ...config, retryStrategy }))
    await store.send('Hi')
    assert.equal(asked.mock.callCount(), 1)
    assert.equal(store.getSnapshot().usage.totalTokens, 15 * (replies.length - 1))
  }
})

test('a goal judges only answers, and counts on through a pause', async () => {
  const goal = new GoalLoop({ goal: () => false, maxAttempts: 2 })
  const tools = [toolOf(belay, 'a'), toolOf(belay, 'ask', (_, context) => context.interrupt({ name: 'ask' }))]
  const replies = [
    [new Error('boom')],
    call('a'),
    [() => agent.cancel(), ...says('Half')],
    says('1'),
    call('ask'),
    says('2'),
  ]
  const agent = agentOf(belay, replies, { plugins: [goal], tools })
  await assert.rejects(agent.invoke('Fail'), /boom/)
  assert.equal((await agent.invoke('Limit', { limits: { turns: 1 } })).stopReason, 'limitTurns')
  assert.equal((await agent.invoke('Cancel')).stopReason, 'cancelled')
  const paused = await agent.invoke('Pause')
  assert.equal(goal.lastResult(agent), undefined)
  assert.equal(String(await agent.invoke(answers(paused))), '2')
  assert.equal(goal.lastResult(agent).attempts.length, 2)
})

test('a cancel ends a check that hangs, and the run is reported as cancelled', async () => {
  const { reached, stuck } = hang()
  const goal = new GoalLoop({ goal: stuck, maxAttempts: 2 })
  const agent = agentOf(belay, [], { plugins: [goal] })
  reached.then(() => agent.cancel())
  assert.equal((await agent.invoke('Hi')).stopReason, 'cancelled')
  assert.deepEqual([goal.lastResult(agent), agent.model.requests.length], [undefined, 1])
})

test('a stateful model that starts again is sent the input again', async () => {
  const { model } = agentOf(belay)
  Object.defineProperty(model, 'stateful', { value: true })
  const options = { goal: () => false, maxAttempts: 3, preserveContext: false, resumePromptTemplate: () => 'Again' }
  await new belay.Agent({ model, plugins: [new GoalLoop(options)] }).invoke('Hi')
  const sent = model.requests.map((messages) =>
    messages.flatMap(({ content }) => content.map(({ text }) => text)).join(),
  )
  assert.deepEqual(sent, ['Hi', 'Hi,Again', 'Hi,Again'])
})

test("steering never overrules a person's no, even after a reload, and runs no tool after a cancel", async () => {
  let runs = 0
  const storage = new InMemoryStorage()
  const config = (storage) => ({
    interventions: [steering()],
    tools: [toolOf(belay, 'a', () => ++runs)],
    sessionManager: durable(storage),
  })
  const paused = await agentOf(
    belay,
    [call('a'), output({ type: 'confirm', reason: 'Sure?' })],
    config(storage),
  ).invoke('Go')
  const replies = [says('Fine'), call('a'), [() => agent.cancel(), ...output({ type: 'proceed', reason: '' })]]
  const agent = agentOf(belay, replies, config(await copyOf(storage)))
  assert.equal(String(await agent.invoke(answers(paused, false))), 'Fine')
  assert.equal((await agent.invoke('Again')).stopReason, 'cancelled')
  assert.equal(runs, 0)
})

test("a person's yes to steering holds only for the call that they saw or wrote", async () => {
  for (const [changeTo, input, asked, ran] of [
    [{ n: 2 }, undefined, [1, 2], 2],
    [undefined, { n: 3 }, [1], 3],
  ]) {
    const [runs, seen] = [[], []]
    const inputSchema = { type: 'object', properties: { n: { type: 'number' } } }
    const tools = [
      new belay.FunctionTool({ name: 'a', description: 'A.', inputSchema, callback: ({ n }) => runs.push(n) }),
    ]
    const replies = [call('a', { n: 1 }), output({ type: 'confirm', reason: 'Sure?' })]
    const agent = agentOf(belay, replies, { interventions: [steering()], tools })
    let result = await agent.invoke('Go')
    if (changeTo)
      agent.addHook(belay.BeforeToolCallEvent, ({ toolUse }) => void Object.assign(toolUse, { input: changeTo }))
    while (result.interrupts && seen.length < 5) {
      const [question] = result.interrupts
      seen.push(question.input.n)
      result = await agent.invoke([{ interruptResponse: { interruptId: question.id, response: true, input } }])
    }
    assert.deepEqual([seen, runs], [asked, [ran]])
  }
})

test('a long result in the ledger does not fail the calls after it, and is cut only if it has to be', async () => {
  const long = 'x'.repeat(50_000)
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id }))
  for (const [window, result] of [
    [1e6, long],
    [10_000, long],
    [2000, long],
    [10_000, rows],
    [10_000, { ...rows }],
  ]) {
    const { model } = agentOf(belay, Array(2).fill(output({ type: 'proceed', reason: '' })))
    const stream = model.stream.bind(model)
    let question
    model.stream = (messages, options) => {
      question = messages[0].content[0].text
      if (question.length > window) throw new belay.ContextWindowOverflowError('Too long')
      return stream(messages, options)
    }
    const input = { text: 'y'.repeat(300) }
    const agent = agentOf(belay, [call('a', { n: 1 }), call('a', { n: 1, ...input }, 'c2'), says('Done')], {
      interventions: [new LLMSteeringHandler({ systemPrompt: 'Be careful.', model })],
      tools: [toolOf(belay, 'a', () => result)],
    })
    assert.equal(String(await agent.invoke('Go')), 'Done')
    assert.ok(question.includes(input.text))
    assert.deepEqual([question.includes(long), question.includes('"shortened":true')], [window === 1e6, window < 1e6])
  }
})

function offloading(replies, result, options, config) {
  const plugin = new ContextOffloader({ maxResultTokens: 50, previewTokens: 5, ...options })
  const agent = agentOf(belay, replies, { plugins: [plugin], tools: [toolOf(belay, 'big', result)], ...config })
  return { agent, retrieve: (input) => plugin.getTools()[0].invoke({ reference: 'c1_0', ...input }, { agent }) }
}

test('an offloaded result outlasts a reload, and goes with its session', async () => {
  const storage = new InMemoryStorage()
  await offloading([call('big')], () => LINES, {}, { sessionManager: durable(storage) }).agent.invoke('Go')
  const { agent, retrieve } = offloading([], undefined, {}, { sessionManager: durable(storage) })
  await agent.initialize()
  assert.equal(await retrieve(), LINES)
  await agent.sessionManager.deleteSession()
  await assert.rejects(retrieve(), /Nothing is stored/)
})

test('calls that share an id keep their own results, and a storage that fails loses none', async () => {
  const storage = new InMemoryStorage()
  let count = 0
  const { agent, retrieve } = offloading([call('big'), call('big'), says('A'), call('big')], () => ++count + LINES, {
    storage,
  })
  await agent.invoke('Go')
  const references = resultsOf(agent).map(({ content }) => /^- (\S+)/m.exec(content[0].text)[1])
  assert.deepEqual(await Promise.all(references.map((reference) => retrieve({ reference }))), [
    `1${LINES}`,
    `2${LINES}`,
  ])
  storage.write = () => Promise.reject(new Error('full'))
  await agent.invoke('Again')
  assert.equal(resultsOf(agent)[2].content[0].text, `3${LINES}`)
})

test('a search finds parts of long lines, and no pattern freezes it', async () => {
  const text = `${'a'.repeat(100_498)}needle (x)${'b'.repeat(900)}\r\n\r\nlast`
  const { agent, retrieve } = offloading([call('big')], () => text)
  await agent.invoke('Go')
  const find = (pattern) => retrieve({ reference: 'mem_1_c1_0', pattern, context_lines: 0 })
  assert.match(await find('ne+dle'), /> 201\| a{498}ne$/)
  assert.match(await find('e (x'), /> 201\|/)
  assert.match(await find('^last$'), /> 205\| last$/)
  assert.match(await find('a'), /\[There is more, from line 2\]$/)
  for (const pattern of [
    '(a+)+$c',
    '(a|a)*c',
    'a*a*a*a*a*c',
    'a.*.*.*c',
    '\\w+a\\w+A\\w+c',
    '[\\]a]*[\\]a]*[\\]a]*c',
    'a{1,}a{1,}a{1,}c',
    '(a*a*a*a*a*c|z)',
    `${'a?'.repeat(40)}c`,
    `${'(a|a)'.repeat(40)}c`,
  ]) {
    assert.match(await find(pattern), /^None of.* as plain text/)
  }
})

test('a pattern is found as it is typed, in any case, or as a common expression', async () => {
  const text = `${LINES}\nPrice (USD): $5 for items[0], v1.22.3 at 10:20:30.400`
  const { agent, retrieve } = offloading([call('big')], () => text)
  await agent.invoke('Go')
  const typed = ['Price (USD)', '$5', 'items[0]', 'PRICE', 'cost|price', '.*price.*items.*']
  for (const pattern of [...typed, /\d+\.\d+\.\d+/.source, /\d{2}:\d{2}:\d{2}\.\d{3}/.source]) {
    assert.match(await retrieve({ reference: 'mem_1_c1_0', pattern }), /of which 1 match.*> 61\| Price/s, pattern)
  }
})
