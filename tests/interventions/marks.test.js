// What the engine notes in `metadata.custom.belay`, and the plain values that are read with its help.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { callMarks, marksOf } from '../../pkg/content/marks.js'
import { outputOf, progressOf } from '../../pkg/tools/output.js'
import { agentOf, plain, toolOf } from '../../test-support/agents/agents.js'
import { calls, reply, toolUse } from '../../test-support/agents/script.js'
import { answers, handlerOf, progress } from '../../test-support/agents/stage.js'

const { InterventionActions: actions, BeforeToolCallEvent, BeforeToolsEvent, ToolResultEvent } = belay
const guard = (beforeToolCall) => ({ interventions: [handlerOf(belay, 'guard', { beforeToolCall })] })
const hook = (type, callback) => ({ plugins: [{ name: 'p', initAgent: (agent) => agent.addHook(type, callback) }] })
const asksAndCancels = (event) => {
  event.cancel = event.interrupt({ name: 'q' }) !== true
}
const fail = (message) => {
  throw new Error(message)
}
const own = (callback) => ({ tools: [toolOf(belay, 'a', (_, { interrupt }) => callback(interrupt({ name: 'q' })))] })

const cases = {
  'a denial': [true, guard(() => actions.deny('No'))],
  'a failed confirmation': [true, guard(() => actions.confirm('Sure?'))],
  HumanInTheLoop: [true, { interventions: [new HumanInTheLoop()] }],
  needsApproval: [true, { tools: [belay.tool({ name: 'a', description: 'A', needsApproval: true, callback() {} })] }],
  "a hook's own interrupt": [true, hook(BeforeToolCallEvent, asksAndCancels)],
  "a hook's own interrupt for the turn": [true, hook(BeforeToolsEvent, asksAndCancels)],
  'a tool that is told false, and fails': [true, own(() => fail('Not allowed'))],
  'a tool that is told false, and succeeds': [undefined, own(() => 'Left as it was')],
  "a hook's cancel that nobody was asked about": [undefined, hook(BeforeToolCallEvent, (e) => (e.cancel = true))],
  'an error that is worded as a denial': [undefined, hook(BeforeToolCallEvent, (e) => (e.cancel = 'DENIED: no'))],
}

for (const [name, [refused, config]] of Object.entries(cases)) {
  test(`${name} is ${refused ? '' : 'not '}marked as refused, live and in the history`, async () => {
    const agent = agentOf(belay, [calls('a')], { tools: [toolOf(belay, 'a')], ...config })
    const live = []
    let held
    agent.addHook(BeforeToolsEvent, ({ message }) => {
      held = message
    })
    agent.addHook(ToolResultEvent, () => void live.push(callMarks(held, 'a1').refused))
    const result = await agent.invoke('Go')
    if (result.interrupts) await agent.invoke(answers(result, false))
    assert.deepEqual(live, [refused])
    assert.deepEqual(
      plain(agent.messages[1]).metadata.custom,
      refused && { belay: { version: 1, calls: { a1: { refused } } } },
    )
  })
}

test("a mark outlasts a paused turn's snapshot", async () => {
  const config = {
    tools: [toolOf(belay, 'a'), toolOf(belay, 'b')],
    ...guard(({ toolUse }) => actions[toolUse.name === 'a' ? 'deny' : 'confirm']('Hm')),
  }
  const before = agentOf(belay, [calls('a', 'b')], config)
  const paused = await before.invoke('Go')
  const agent = agentOf(belay, [], config)
  agent.loadSnapshot(before.takeSnapshot({ preset: 'session' }))
  await agent.invoke(answers(paused))
  assert.deepEqual(marksOf(agent.messages[1]).calls, { a1: { refused: true } })
})

test("a guard's guidance is marked, and a later release's marks are not read", async () => {
  const interventions = [handlerOf(belay, 'guard', { beforeModelCall: () => actions.guide('Be brief') })]
  const agent = agentOf(belay, [], { interventions })
  await agent.invoke('Go')
  assert.deepEqual(
    agent.messages.map((message) => marksOf(message).kind),
    [undefined, 'guidance', undefined],
  )
  assert.deepEqual(marksOf({ metadata: { custom: { belay: { version: 2, kind: 'guidance' } } } }), {})
})

test('the output of a stored result is what the callback returned', async () => {
  const values = ['text', '', '42', 'null', 'true', 42, 0, false, null, [], [1, 'a'], [[1]], {}, { n: 1 }]
  values.push({ text: 'a' }, [{ text: 'a' }], [{ text: 'a' }, { text: 'b' }], { json: { n: 1 } })
  const tools = values.map((value, n) => toolOf(belay, `t${n}_`, () => value))
  const agent = agentOf(belay, [calls(...tools.map(({ name }) => name))], { tools })
  await agent.invoke('Go')
  await agent.tool.t5_.invoke()
  const stored = JSON.parse(JSON.stringify(agent.messages)).map(belay.Message.fromJSON)
  const outputs = (at) => stored[at + 1].content.map((each) => outputOf(each, callMarks(stored[at], each.toolUseId)))
  assert.deepEqual(outputs(1), values)
  assert.deepEqual(outputs(4), [42])
})

test('a result that a hook replaced is read as it now is', async () => {
  const replace = (event) => {
    event.result = new belay.ToolResultBlock({ ...event.result, content: [new belay.TextBlock('7')] })
  }
  const agent = agentOf(belay, [calls('a')], {
    tools: [toolOf(belay, 'a', () => 1)],
    ...hook(belay.AfterToolCallEvent, replace),
  })
  await agent.invoke('Go')
  assert.equal(outputOf(agent.messages[2].content[0], callMarks(agent.messages[1], 'a1')), '7')
})

test("progress names its call, among parallel calls and within a child's", async () => {
  const reporting = (name) => toolOf(belay, name, (input, context) => progress(undefined, input, context))
  const child = agentOf(belay, [calls('c')], { name: 'child', tools: [reporting('c')] })
  const turn = reply('toolUse', toolUse('a', 'x'), toolUse('a', 'y'), toolUse('child', 'z', '{"input":"Go"}'))
  const seen = []
  for await (const event of agentOf(belay, [turn], { tools: [reporting('a'), child] }).stream('Go')) {
    if (event.type !== 'toolStreamUpdateEvent') continue
    const inner = event.event.data
    if (progressOf(event)) seen.push(`${event.toolUseId}: ${progressOf(event)}`)
    if (inner.type === event.type) seen.push(`${event.toolUseId}/${inner.toolUseId}: ${progressOf(inner)}`)
  }
  const expected = ['x: x', 'y: y', 'z/c1: c1'].flatMap((head) => [`${head} halfway`, `${head} started`])
  assert.deepEqual(seen.sort(), expected)
})
