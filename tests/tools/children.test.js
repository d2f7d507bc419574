// Agents as tools, against Strands.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { z } from 'zod'
import { describeMessage } from '../../test-support/agents/describe.js'
import {
  boom,
  calls,
  messageStart,
  reply,
  says,
  scriptedModel,
  textDelta,
  toolUse,
} from '../../test-support/agents/script.js'
import { answering, answers, play, settle } from '../../test-support/agents/stage.js'
import { strands } from '../../test-support/strands/compare.js'
import { differs, kinds, same } from '../../test-support/strands/scenarios.js'

const ask = (id, input = 'go') => toolUse('child', id, JSON.stringify({ input }))
const asksChild = (id = 'k1') => reply('toolUse', ask(id))

/** A child agent. `log` gets its requests and its tools' runs. */
function childOf(sdk, replies, config) {
  const log = []
  const model = scriptedModel(sdk, replies, { requested: (messages) => log.push(messages.map(describeMessage).join()) })
  const tools = Object.entries({ safe: () => 'safe', risky: (context) => context.interrupt({ name: 'sure' }) }).map(
    ([name, run]) => sdk.tool({ name, description: name, callback: (_, context) => log.push(name) && run(context) }),
  )
  return { log, child: new sdk.Agent({ name: 'child', model, tools, printer: false, ...config }) }
}

const family =
  ({ options, childSays, childConfig, drive = answering('yes'), ...scenario }) =>
  (sdk) => {
    const { child, log } = childOf(sdk, childSays, childConfig)
    return {
      config: { tools: [options ? child.asTool(options) : child] },
      replies: [asksChild()],
      ...scenario,
      drive: (stage) => drive(stage, child).then(() => stage.note(...log)),
    }
  }

// Each SDK describes the tool in its own words.
const agree = (title, endings, setup) => same(title, endings, family(setup), { without: [/tokens=\d+/g] })

const twice = { replies: [asksChild('k1'), asksChild('k2')], childSays: [says('one'), says('two')] }
agree("the child's events stream as tool updates, and each call starts afresh", 'endTurn', twice)
agree('preserveContext keeps its history', 'endTurn', { ...twice, options: { preserveContext: true } })
agree('its failure is an error result', 'endTurn', { childSays: [[boom()]] })
agree('it takes one call at a time', 'endTurn', { replies: [reply('toolUse', ask('k1'), ask('k2'))], childSays: [] })

test('delegate makes its answer final, as in Strands', async () => {
  const output = reply('toolUse', toolUse('strands_structured_output', 'out'))
  const childConfig = { structuredOutputSchema: z.object({ n: z.number() }) }
  for (const [setup, final] of [
    [{ childSays: [says('mine')] }, 'assistant: "mine"'],
    [{ childSays: [output], childConfig }, 'assistant: "{\\"n\\":1}"'],
    [{ childSays: [[boom()]] }, 'assistant: "done"'],
  ]) {
    const scenario = family({ ...setup, options: { delegate: true } })
    const [ours, theirs] = [await play(belay, scenario), await play(strands, scenario)]
    assert.deepEqual(
      [ours.history, ours.outcomes, kinds(ours.streamed)],
      [theirs.history, theirs.outcomes, kinds(theirs.streamed)],
    )
    assert.equal(ours.history.at(-1), final)
  }
})

test('a delegate must be the only call of its turn', async () => {
  const replies = [reply('toolUse', ask('k1'), toolUse('a', 'a2'))]
  for (const sdk of [strands, belay]) {
    const { history, toolRuns, notes } = await play(
      sdk,
      family({ replies, childSays: [], options: { delegate: true } }),
    )
    assert.deepEqual([toolRuns, notes], [[], []])
    assert.match(history[2], /^user: error\(k1 .*only.* error\(a2/)
  }
})

differs(
  "the parent's hooks do not run on a delegate's events, which have been through the child's",
  family({ childSays: [], options: { delegate: true } }),
  ({ hooked }) => assert.equal(hooked.filter((line) => line === 'beforeInvocation').length, 1),
)

test('an unnamed child is refused, since the default name has a space', () => {
  for (const sdk of [strands, belay]) {
    assert.throws(() => new sdk.Agent({ tools: [new sdk.Agent()] }), { name: 'ToolValidationError' })
  }
})

const pauses = [calls('safe', 'risky'), says('did it')]

for (const options of [{}, { preserveContext: true }, { delegate: true }]) {
  differs(
    `a child's interrupt pauses the parent, and the answer reaches the child: ${JSON.stringify(options)}`,
    family({ childSays: pauses, options }),
    ({ outcomes, history, notes }) => {
      assert.match(outcomes[0], /^interrupt .*"id":"tool:k1:tool:risky2:sure","name":"sure"/)
      assert.equal(history[2], 'user: success(k1 "did it")')
      assert.deepEqual(notes.slice(0, 4), ['user: "go"', 'safe', 'risky', 'risky'])
      assert.match(notes[4], /success\(risky2 "yes"\)$/)
    },
  )
}

test('an approval for a child serves once, though its model reuses the id', async () => {
  const { outcomes } = await play(belay, family({ childSays: [calls('risky'), calls('risky')] }))
  assert.deepEqual(kinds(outcomes), ['interrupt', 'interrupt', 'endTurn'])
})

test("the parent's snapshot carries a paused child to new agents", async () => {
  let saved
  const save = async ({ agent }) => {
    const paused = await agent.invoke('hi')
    saved = JSON.parse(JSON.stringify({ input: answers(paused), snapshot: agent.takeSnapshot({ preset: 'session' }) }))
  }
  await play(belay, family({ childSays: pauses, drive: save }))
  const drive = (stage) => stage.run(stage.agent.loadSnapshot(saved.snapshot) ?? saved.input)
  const { history, notes } = await play(belay, family({ replies: [], childSays: [says('did it')], drive }))
  assert.deepEqual([history[2], notes[0], notes.length], ['user: success(k1 "did it")', 'risky', 2])
})

test('a child whose question is never answered can be used again', async () => {
  const drive = async (stage, child) => {
    await stage.run('hi')
    stage.note(String(await child.invoke('directly')))
  }
  const { notes } = await play(belay, family({ childSays: pauses, options: { preserveContext: true }, drive }))
  assert.equal(notes[0], 'did it')
})

test("the parent's cancel ends the child's request, and the child's own ends only the child", async () => {
  for (const [who, outcome] of [
    ['parent', 'cancelled'],
    ['child', 'endTurn'],
  ]) {
    let cancel
    const childSays = [[messageStart, textDelta('half'), () => settle().then(cancel), () => new Promise(() => {})]]
    const drive = (stage, child) => {
      cancel = () => (who === 'child' ? child : stage.agent).cancel()
      return stage.run('hi')
    }
    const { outcomes, history } = await play(belay, family({ childSays, drive }))
    assert.deepEqual([kinds(outcomes), history[2]], [[outcome], 'user: error(k1 "Cancelled by user")'])
  }
})
