import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls } from '../../test-support/agents/script.js'
import { handlerOf } from '../../test-support/agents/stage.js'
import { logs, warnings } from '../../test-support/logs.js'
import { seeded } from '../../test-support/random.js'
import { agree } from '../../test-support/strands/compare.js'

const { proceed, deny, transform } = belay.InterventionActions
const STAGES = ['beforeInvocation', 'beforeModelCall', 'afterModelCall', 'beforeToolCall', 'afterToolCall']

/** An agent whose model asks for one tool. `runs` collects the input of each time that it ran. */
function guarded(sdk, interventions) {
  const runs = []
  const tools = [toolOf(sdk, 'a', (input) => runs.push(input))]
  return { runs, agent: agentOf(sdk, [calls('a')], { tools, interventions }) }
}

const ANSWERS = {
  proceed: (actions) => actions.proceed(),
  deny: (actions) => actions.deny('not "today"\n'),
  guide: async (actions) => actions.guide('try “this”'),
  transform: (actions, log) => actions.transform((event) => log.push(`applied to ${event.type}`)),
  badTransform: (actions) => actions.transform(() => assert.fail('boom')),
  throws: () => Promise.reject(boom()),
}

test('random teams of handlers are asked, and obeyed, as in Strands', async () => {
  const { pick } = seeded(3)
  const endings = new Set()
  for (let round = 0; round < 400; round++) {
    const stages = [pick(STAGES), pick(STAGES)]
    const team = ['first', 'second', 'third'].map((name) => ({
      name,
      stage: pick(stages),
      answer: pick(Object.keys(ANSWERS)),
      onError: pick(['throw', 'deny', 'proceed']),
    }))
    // A guard that fails after its step stops the run in Belay, as the next test but one shows.
    if (
      team.some(
        ({ stage, answer, onError }) => stage.startsWith('after') && /throws|bad/.test(answer) && onError === 'deny',
      )
    )
      continue
    const { ending } = await agree(async (sdk) => {
      const log = []
      const handlers = team.map(({ name, stage, answer, onError }) => {
        // Only the first answer is scripted, since guidance after every reply would never end.
        const method = () =>
          ANSWERS[log.push(name) && log.indexOf(name) === log.length - 1 ? answer : 'proceed'](
            sdk.InterventionActions,
            log,
          )
        return handlerOf(sdk, name, { [stage]: method }, onError)
      })
      const { agent, runs } = guarded(sdk, handlers)
      const ending = await agent.invoke('hi').then(String, (error) => error.message)
      // Strands carries on with its loop after a throw in the tool phase. Belay stops, as the next test shows.
      if (ending === 'boom' && stages.some((stage) => stage.endsWith('ToolCall'))) return { ending }
      return { ending, log, runs, history: transcript(agent.messages) }
    }, JSON.stringify(team))
    endings.add(/\w+/.exec(ending)[0])
  }
  assert.deepEqual([...endings].sort(), ['DENIED', 'GUIDANCE', 'boom', 'done'])
})

test('a handler that throws before a tool stops the run there', async () => {
  const { agent, runs } = guarded(belay, [handlerOf(belay, 'guard', { beforeToolCall: ANSWERS.throws })])
  await assert.rejects(agent.invoke('hi'), { message: 'boom' })
  assert.deepEqual([runs, agent.model.requests.length, transcript(agent.messages)], [[], 1, ['user: hi']])
})

test("a guard with onError 'deny' that fails after its step lets nothing of that step through", async () => {
  for (const stage of ['afterModelCall', 'afterToolCall']) {
    for (const answer of [ANSWERS.throws, () => ANSWERS.badTransform(belay.InterventionActions)]) {
      const { agent } = guarded(belay, [handlerOf(belay, 'redactor', { [stage]: answer }, 'deny')])
      await assert.rejects(agent.invoke('hi'), { message: 'boom' })
      assert.deepEqual(transcript(agent.messages), ['user: hi'])
    }
  }
})

test('a denied tool never runs, and the model is told why', async () => {
  const { agent, runs } = guarded(belay, [handlerOf(belay, 'guard', { beforeToolCall: () => deny('too risky') })])
  await agent.invoke('hi')
  assert.deepEqual([runs, transcript(agent.messages)[2]], [[], 'user: DENIED: too risky'])
})

test('guards see input after ordinary hooks and earlier transforms, and output before hooks', async () => {
  const order = await agree(async (sdk) => {
    const actions = sdk.InterventionActions
    const order = []
    const note = (who) => (event) => order.push(`${who} ${event.toolUse.input.n}`) && actions.proceed()
    const double = ({ toolUse }) => Object.assign(toolUse.input, { n: toolUse.input.n * 2 })
    const { agent } = guarded(sdk, [
      handlerOf(sdk, 'doubler', { beforeToolCall: () => actions.transform(double) }),
      handlerOf(sdk, 'guard', { beforeToolCall: note('guard'), afterToolCall: note('guard') }),
    ])
    for (const type of [sdk.BeforeToolCallEvent, sdk.AfterToolCallEvent]) agent.addHook(type, note('hook'))
    await agent.invoke('hi')
    return order
  })
  assert.deepEqual(order, ['hook 1', 'guard 2', 'guard 2', 'hook 2'])
})

test('an async transform finishes before the tool runs', async () => {
  const redact = async (event) => {
    await new Promise(setImmediate)
    event.toolUse.input = { n: 0 }
  }
  const { agent, runs } = guarded(belay, [handlerOf(belay, 'guard', { beforeToolCall: () => transform(redact) })])
  await agent.invoke('hi')
  assert.deepEqual(runs, [{ n: 0 }])
})

test('an answer that is no action fails the run before the tool, whatever onError says', async () => {
  const answers = [
    undefined,
    null,
    false,
    true,
    'deny',
    deny,
    {},
    { type: 'Deny' },
    { type: 'confirm' },
    { type: 'threw' },
    { type: 'transform' },
  ]
  for (const onError of ['throw', 'deny', 'proceed']) {
    for (const answer of answers) {
      const { agent, runs } = guarded(belay, [handlerOf(belay, 'guard', { beforeToolCall: () => answer }, onError)])
      await assert.rejects(agent.invoke('hi'), { name: 'TypeError', message: /'guard': beforeToolCall must return/ })
      assert.deepEqual(runs, [])
      assert.equal(String(await agent.invoke('again')), 'done')
    }
  }
})

test('an ignored error, an action out of place and a misspelt method are each warned about', async () => {
  logs.length = 0
  const { agent } = guarded(belay, [
    handlerOf(belay, 'typo', { beforeToolcall: () => deny('no') }),
    handlerOf(belay, 'lenient', { beforeToolCall: ANSWERS.throws }, 'proceed'),
    handlerOf(belay, 'late', { afterToolCall: () => deny('no') }),
  ])
  await agent.invoke('hi')
  assert.match(warnings().join('\n'), /^.*<typo>.*guards nothing.*\n.*<lenient>.*boom\n.*<late>.*deny has no effect$/)
})

test('handlers are checked when the agent is made', () => {
  const handler = (name, onError) => handlerOf(belay, name, { beforeToolCall: () => proceed() }, onError)
  assert.throws(() => guarded(belay, [handler('a'), handler('a')]), /Duplicate intervention handler name: 'a'/)
  assert.throws(() => guarded(belay, [handler(undefined)]), /"name" is required/)
  assert.throws(() => guarded(belay, [handler('a', 'Deny')]), /"onError" must be .* but got "Deny"/)
  assert.throws(() => guarded(belay, [belay.InterventionHandler]), /"interventions\[0\]" must be .* but got a function/)
})
