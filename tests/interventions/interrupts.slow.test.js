// Interrupts, `confirm` and HumanInTheLoop, against Strands.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as strandsHitl from '@strands-agents/sdk/vended-interventions/hitl'
import * as belay from 'belay-agents'
import * as belayHitl from 'belay-agents/vended-interventions/hitl'
import { boom, calls, reply, says, toolUse } from '../../test-support/agents/script.js'
import {
  answering,
  answers,
  cancels,
  EVENTS,
  first,
  handlerOf,
  leaves,
  nth,
  play,
  settle,
  throws,
} from '../../test-support/agents/stage.js'
import { seeded, spread } from '../../test-support/random.js'
import { differs, INTERRUPT_EVENTS, kinds, only, same } from '../../test-support/strands/scenarios.js'

const hitl = (sdk, config) => new (sdk === belay ? belayHitl : strandsHitl).HumanInTheLoop(config)
const asks = (_stage, _input, { interrupt }) => `got ${JSON.stringify(interrupt({ name: 'q', reason: { n: 1 } }))}`
const confirming = (sdk, options, onError) =>
  handlerOf(sdk, 'guard', { beforeToolCall: () => sdk.InterventionActions.confirm('Sure?', options) }, onError)

describe('interrupts', () => {
  for (const toolExecutor of ['concurrent', 'sequential']) {
    const scenario = { config: { toolExecutor }, replies: [calls('a', 'c', 'b')], drive: answering({ ok: 1 }) }
    same(`a tool pauses, and only it runs again (${toolExecutor})`, 'interrupt endTurn', {
      ...scenario,
      tools: { c: asks },
    })
    same(`a hook pauses one call (${toolExecutor})`, 'interrupt endTurn', {
      ...scenario,
      hooks: {
        beforeToolCall: (event, stage) => event.toolUse.name === 'b' && stage.note(event.interrupt({ name: 'q' })),
      },
    })
  }

  same('a tool asks twice, and null, false and 0 are answers', 'interrupt interrupt interrupt endTurn', {
    replies: [calls('c')],
    tools: { c: (_stage, _input, { interrupt }) => ['x', 'y', 'z'].map((name) => interrupt({ name })) },
    async drive(stage) {
      let result = await stage.run('hi')
      for (const response of [null, false, 0]) result = await stage.run(answers(result, response))
    },
  })

  same('every hook gets to ask, and answers may come one at a time', 'interrupt interrupt endTurn', (sdk) => ({
    replies: [calls('a')],
    async drive(stage) {
      for (const name of ['x', 'y']) stage.hook('beforeTools', (event) => stage.note(event.interrupt({ name })))
      const paused = await stage.run('hi')
      stage.note(String(paused))
      for (const { interruptResponse } of answers(paused)) {
        await stage.run([new sdk.InterruptResponseContent(interruptResponse)])
      }
    },
  }))

  same('an answer does not outlive its turn, though the id comes again', 'interrupt interrupt endTurn', {
    replies: [calls('c'), calls('c')],
    tools: { c: asks },
    drive: answering('one', 'two'),
  })

  same('a response given up front does not pause', 'endTurn', {
    replies: [calls('c')],
    tools: { c: (_stage, _input, { interrupt }) => interrupt({ name: 'q', response: 'known' }) },
  })

  same(
    'other input, mixed input and unknown ids lose nothing',
    'interrupt TypeError TypeError TypeError Error endTurn',
    {
      replies: [calls('c')],
      tools: { c: asks },
      async drive(stage) {
        const good = answers(await stage.run('hi'))
        for (const bad of ['other', [], [...good, { text: 'x' }], answers({ interrupts: [{ id: 'nope' }] })])
          await stage.run(bad)
        await stage.run(good)
      },
    },
  )

  same('an afterInvocation hook can answer', 'endTurn', {
    replies: [calls('c')],
    tools: { c: asks },
    hooks: {
      afterInvocation: first((event) => {
        event.resume = answers({ interrupts: [{ id: 'tool:c1:q' }] })
      }),
    },
  })

  differs(
    'a second click on a stale answer is an error, and not a second reply',
    {
      replies: [calls('c')],
      tools: { c: asks },
      async drive(stage) {
        const approval = answers(await stage.run('hi'))
        await stage.run(approval)
        await stage.run(approval)
      },
    },
    ({ outcomes, requests }) =>
      assert.deepEqual([kinds(outcomes), requests.length], [['interrupt', 'endTurn', 'Error'], 2]),
  )

  differs(
    'a resume that is cancelled before it begins adds nothing, and the agent takes new input',
    {
      replies: [calls('a', 'c')],
      tools: { c: asks },
      async drive(stage) {
        await stage.run(answers(await stage.run('hi')), { cancelSignal: AbortSignal.abort() })
        await stage.run('never mind')
      },
    },
    ({ outcomes, history }) => {
      assert.deepEqual(kinds(outcomes), ['interrupt', 'cancelled', 'endTurn'])
      assert.match(history[2], /^user: success\(a1 "from a"\) error\(c2 "The run was cut off before/)
    },
  )

  differs(
    'calls that pause together each get an event',
    { replies: [calls('c', 'c')], tools: { c: asks } },
    ({ streamed }) => assert.equal(only('interrupt', streamed).length, 2),
  )

  differs(
    'a cancel in a resumed turn keeps the results from before the pause, and frees the agent',
    {
      replies: [calls('a', 'c')],
      tools: { c: asks },
      hooks: { beforeTools: nth(2, cancels) },
      drive: (stage) => answering('yes')(stage).then(() => stage.run('again')),
    },
    ({ outcomes, history }) => {
      assert.deepEqual(kinds(outcomes), ['interrupt', 'cancelled', 'endTurn'])
      assert.equal(history[2], 'user: success(a1 "from a") error(c2 "Tool execution cancelled")')
    },
  )

  differs(
    'a hook that cancels a resumed turn does not hide that a tool has run',
    {
      replies: [calls('a', 'c')],
      tools: { c: asks },
      hooks: { beforeTools: nth(2, (event) => Object.assign(event, { cancel: 'no' })) },
      drive: answering('yes'),
    },
    ({ history }) => assert.equal(history[2], 'user: success(a1 "from a") error(c2 "no")'),
  )

  differs(
    'a resume that a hook denies does not leave the agent paused with nothing to answer',
    {
      replies: [calls('c')],
      tools: { c: asks },
      hooks: { beforeInvocation: nth(2, (event) => Object.assign(event, { cancel: true })) },
      drive: (stage) => answering('yes')(stage).then(() => stage.run('again')),
    },
    ({ outcomes }) => assert.deepEqual(kinds(outcomes), ['interrupt', 'endTurn', 'endTurn']),
  )

  test('a cancel wins over a pause', async () => {
    const { outcomes, history, notes } = await play(belay, {
      replies: [calls('c', 'a')],
      tools: { c: asks },
      hooks: { afterTools: cancels },
      drive: (stage) => stage.run('hi').then(() => stage.note(stage.agent.pendingInterrupts, stage.agent.unfinished)),
    })
    assert.deepEqual([kinds(outcomes), notes], [['cancelled'], [[], false]])
    assert.equal(history[2], 'user: error(c1 "Tool execution cancelled") success(a2 "from a")')
  })
})

describe('confirm', () => {
  for (const response of [true, 'y', 'YES', ' Yes\n', false, 'no', '', 'yes please', 1, { yes: true }]) {
    same(`the response ${JSON.stringify(response)}`, 'interrupt endTurn', (sdk) => ({
      config: { interventions: [confirming(sdk)] },
      replies: [calls('a')],
      drive: answering(response),
    }))
  }

  for (const response of [1, 2]) {
    same(`its own evaluate reads a response given up front: ${response}`, 'endTurn', (sdk) => ({
      config: { interventions: [confirming(sdk, { response, evaluate: (n) => n === 2 })] },
      replies: [calls('a')],
    }))
  }

  same('anywhere but before a tool it does nothing', 'endTurn', (sdk) => ({
    config: {
      interventions: [handlerOf(sdk, 'guard', { beforeModelCall: () => sdk.InterventionActions.confirm('?') })],
    },
  }))
})

describe('HumanInTheLoop', () => {
  const lists = { 'interrupt endTurn': [undefined, ['a'], ['*', '!b'], ['b', '!b']], endTurn: [['*'], ['a', 'b']] }
  for (const [endings, each] of Object.entries(lists)) {
    for (const allowedTools of each) {
      same(
        `allowedTools: ${allowedTools}`,
        endings,
        (sdk) => ({
          config: { interventions: [hitl(sdk, { allowedTools })] },
          replies: [calls('a', 'b')],
          drive: answering('y'),
        }),
        { without: [INTERRUPT_EVENTS] },
      )
    }
  }

  same(
    'trust is remembered, but not for a tool that must always ask',
    'interrupt interrupt endTurn',
    (sdk) => ({
      config: { interventions: [hitl(sdk, { enableTrust: true, allowedTools: ['!b'] })] },
      replies: [calls('a', 'b'), calls('a', 'b')],
      drive: (stage) => answering('Trust')(stage).then(() => stage.note(stage.agent.appState.getAll())),
    }),
    { without: [INTERRUPT_EVENTS] },
  )

  same('ask answers without a pause', 'endTurn', (sdk) => ({
    config: { interventions: [hitl(sdk, { ask: async (prompt) => prompt.includes('"a"') })] },
    replies: [calls('a', 'b')],
  }))

  same('a classifier chooses the calls to ask about, once each', 'interrupt endTurn', (sdk) => {
    const judged = []
    const classifier = ({ toolUse: { name } }) =>
      judged.push(name) && { requiresHumanInTheLoop: name === 'b', reason: 'risky' }
    return {
      config: { interventions: [hitl(sdk, { classifier })] },
      replies: [calls('a', 'b')],
      drive: (stage) => answering('y')(stage).then(() => stage.note(judged)),
    }
  })

  test("a model's verdict lets a call by, and with no verdict a person is asked", async () => {
    const verdict = (asks) =>
      reply('toolUse', toolUse('strands_structured_output', 'v', `{"requiresHumanInTheLoop":${asks}}`))
    const outcomeOf = async (...judge) => {
      const config = { interventions: [hitl(belay, { classifier: true })] }
      const { outcomes, toolRuns } = await play(belay, { config, replies: [calls('a'), ...judge] })
      return [kinds(outcomes)[0], toolRuns.length]
    }
    assert.deepEqual(await outcomeOf(verdict(false)), ['endTurn', 1])
    for (const judge of [[verdict(true)], [[boom()]], [says('fine'), says('fine')], Array(3).fill(verdict('"no"'))]) {
      assert.deepEqual(await outcomeOf(...judge), ['interrupt', 0])
    }
  })

  test("the classifier's model is retried only as the agent's is", async () => {
    const config = { interventions: [hitl(belay, { classifier: true })], retryStrategy: null }
    const verdict = reply('toolUse', toolUse('strands_structured_output', 'v', '{"requiresHumanInTheLoop":false}'))
    const { outcomes } = await play(belay, {
      config,
      replies: [calls('a'), [boom(belay.ModelThrottledError)], verdict],
    })
    assert.deepEqual(kinds(outcomes), ['interrupt'])
  })
})

describe('approvals fail closed', () => {
  const neverRuns = (title, scenario) => differs(title, scenario, ({ toolRuns }) => assert.deepEqual(toolRuns, []))

  neverRuns('a hook that swallows its interrupt', {
    replies: [calls('a')],
    hooks: {
      beforeToolCall(event) {
        assert.throws(() => event.interrupt({ name: 'q' }))
      },
    },
  })

  neverRuns('an async evaluate that says no', (sdk) => ({
    config: { interventions: [confirming(sdk, { response: 'no', evaluate: async () => false })] },
    replies: [calls('a')],
  }))

  neverRuns('a hook that swaps an allowed tool for another', (sdk) => ({
    config: { interventions: [hitl(sdk, { allowedTools: ['a'] })] },
    replies: [calls('a')],
    hooks: { beforeToolCall: (event) => Object.assign(event, { selectedTool: event.agent.toolRegistry.get('b') }) },
  }))

  test("an evaluate that throws, even with onError 'proceed'", async () => {
    const config = { interventions: [confirming(belay, { response: 'y', evaluate: throws(boom()) }, 'proceed')] }
    const { outcomes, toolRuns } = await play(belay, { config, replies: [calls('a')] })
    assert.deepEqual([outcomes, toolRuns], [['Error(boom)'], []])
  })

  differs(
    'one approval does not pass a second call with the same id',
    (sdk) => ({
      config: { interventions: [hitl(sdk)], toolExecutor: 'sequential' },
      replies: [reply('toolUse', toolUse('a', 'same'), toolUse('b', 'same'))],
      drive: answering('y'),
    }),
    ({ toolRuns, history }) => {
      assert.deepEqual(toolRuns, ['a(same a {"n":1})'])
      assert.match(history[2], /error\(same "Not run: another call has the same id/)
    },
  )

  test('the question that a person sees is about the call that their answer passes', async () => {
    const { notes, toolRuns } = await play(belay, {
      config: { interventions: [hitl(belay)] },
      replies: [reply('toolUse', toolUse('a', 'same'), toolUse('b', 'same'))],
      hooks: { interrupt: (event, stage) => stage.note(event.interrupt.reason) },
      drive: answering('y'),
    })
    assert.deepEqual([notes, toolRuns], [['Approve "a"?\n  Input: {"n":1}'], ['a(same a {"n":1})']])
  })

  test('whatever throws and wherever the consumer leaves, only approved calls run, once each', async () => {
    let [stops, runs] = [0, 0]
    for (let seed = 1; seed <= 500; seed++) {
      const { pick, below, some } = seeded(spread(seed))
      let ids = 0
      const call = () => toolUse(pick(['a', 'slow']), `id${++ids}`)
      const by = pick(['hooks', 'consumer'])
      const stop = pick([cancels, by === 'hooks' ? throws(boom()) : leaves])
      const approved = new Set()
      const { toolRuns } = await play(belay, {
        config: { interventions: [hitl(belay)], toolExecutor: pick(['concurrent', 'sequential']) },
        replies: [0, 1].map(() => reply('toolUse', call(), ...some(2, call))),
        tools: { slow: settle },
        [by]: { [pick(EVENTS)]: nth(1 + below(3), (...args) => ++stops && stop(...args)) },
        async drive(stage) {
          const { agent } = stage
          await stage.run('hi')
          for (let step = 0; step < 12; step++) {
            const interrupts = agent.pendingInterrupts.filter(() => below(3) > 0)
            const response = pick(['yes', 'yes', 'no'])
            if (response === 'yes') for (const { id } of interrupts) approved.add(id.split(':')[2])
            if (interrupts.length > 0) await stage.run(answers({ interrupts }, response))
            else if (agent.unfinished && below(2)) await agent.resume().catch(() => {})
            else await stage.run('something else')
            await settle()
          }
        },
      })
      const ran = toolRuns.map((run) => /id\d+/.exec(run)[0])
      runs += ran.length
      assert.deepEqual(
        ran,
        [...new Set(ran)].filter((id) => approved.has(id)),
        `seed ${seed}`,
      )
    }
    assert.ok(stops > 250 && runs > 250, `only ${stops} stops and ${runs} runs`)
  })
})
