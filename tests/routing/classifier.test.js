import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { calls, reply, says, toolUse } from '../../test-support/agents/script.js'
import { logs, warnings } from '../../test-support/logs.js'
import { fakeTime, modelOf } from '../../test-support/retry.js'

const { Agent, ClassifierStrategy, ModelRouter, RoutingCandidate } = belay

const chooses = (index) =>
  reply('toolUse', toolUse('strands_structured_output', 'id', JSON.stringify({ selectedCandidateIndex: index })))

function setUp(verdicts, options, config) {
  logs.length = 0
  const judge = modelOf('judge', verdicts)
  const candidates = [
    new RoutingCandidate({ model: modelOf('small'), name: 'cheap', description: 'For chat.' }),
    new RoutingCandidate({ model: modelOf('large', [calls('none')]), metadata: { vision: true } }),
  ]
  const model = new ModelRouter(candidates, { strategy: new ClassifierStrategy(judge, options) })
  return { judge, agent: new Agent({ model, ...config }) }
}

const factsIn = ({ options }) => JSON.parse(options.systemPrompt.split('\n').at(-1))
const requestIn = ({ messages }) => messages.map(({ content }) => content[0].text).join()

test('the classifier is asked once, with the policy, the candidates, the instructions and the latest request', async () => {
  const messages = ['user', 'assistant'].map((role) => ({ role, content: [{ text: 'old' }] }))
  const { judge, agent } = setUp(
    [chooses(1)],
    { systemPrompt: 'My policy.' },
    { systemPrompt: 'Be "brief".\n', messages },
  )
  const image = { format: 'png', source: { bytes: new Uint8Array(4) } }
  assert.equal(String(await agent.invoke([{ text: 'What is this?' }, { image }])), 'large')
  const [call, ...others] = judge.calls
  assert.deepEqual([requestIn(call), others], ['What is this?\n[image]', []])
  assert.match(call.options.systemPrompt, /^My policy\./)
  assert.deepEqual(factsIn(call), {
    candidates: [
      { index: 0, name: 'cheap', description: 'For chat.' },
      { index: 1, metadata: { vision: true } },
    ],
    agentInstructions: 'Be "brief".\n',
  })
})

test('long text keeps both ends within its limit, and splits no emoji', async () => {
  const options = { maxMessageChars: 12, maxAgentInstructionsChars: 1 }
  const { judge, agent } = setUp([chooses(0)], options, { systemPrompt: 'Be brief.' })
  await agent.invoke(`a${'😀'.repeat(99)}z`)
  assert.deepEqual([requestIn(judge.calls[0]), factsIn(judge.calls[0]).agentInstructions], ['a😀😀…😀😀z', '…'])
})

test('a wrong index or a plain reply gets one more try', async () => {
  for (const mistake of [chooses(2), chooses('1'), says('The large one.')]) {
    assert.equal(String(await setUp([mistake, chooses(1)]).agent.invoke('hi')), 'large')
    const { judge, agent } = setUp(Array(9).fill(mistake))
    assert.deepEqual([String(await agent.invoke('hi')), judge.calls.length, warnings().length], ['small', 2, 1])
  }
})

test('a classifier that fails is not retried, and the warning says why', async () => {
  const { judge, agent } = setUp([new belay.ModelThrottledError('slow down')])
  assert.deepEqual([String(await agent.invoke('hi')), judge.calls.length], ['small', 1])
  assert.match(warnings().join(), /slow down.*the classifier chose no candidate/)
})

test('a slow classifier is aborted at timeoutMs', async (t) => {
  const run = fakeTime(t)
  const { judge, agent } = setUp([() => new Promise(() => {})], { timeoutMs: 250 })
  assert.equal(String(await run(agent.invoke('hi'))), 'small')
  const [{ at, options }] = judge.calls
  assert.deepEqual([Date.now() - at, options.cancelSignal.aborted], [250, true])
  assert.match(warnings().join(), /no answer within 250 ms/)
})

test("a cancel aborts the classifier's call", async () => {
  const { judge, agent } = setUp([() => new Promise(() => agent.cancel())])
  const { stopReason } = await agent.invoke('hi')
  assert.deepEqual([stopReason, judge.calls[0].options.cancelSignal.aborted, warnings()], ['cancelled', true, []])
})

test('a single candidate needs no classifier', async () => {
  const judge = modelOf('judge')
  const model = new ModelRouter([modelOf('only')], { strategy: new ClassifierStrategy(judge) })
  assert.deepEqual([String(await new Agent({ model }).invoke('hi')), judge.calls], ['only', []])
})

test('limits and options are named', async () => {
  await assert.rejects(setUp([], { maxCandidateChars: 10 }).agent.invoke('hi'), /"maxCandidateChars" is 10/)
  assert.throws(() => setUp([], { timeoutMs: 0 }), /"timeoutMs" must be a positive number, but got 0/)
  assert.throws(() => new ClassifierStrategy('haiku'), /"model" must be a Model, but got "haiku"/)
})
