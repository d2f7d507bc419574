import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { describeError, describeResult } from '../../test-support/agents/describe.js'
import { blockStart, blockStop, calls, delta, metadata, reply, says, text } from '../../test-support/agents/script.js'
import { EVENTS, first, play, progress, sets, settle } from '../../test-support/agents/stage.js'
import { strands } from '../../test-support/strands/compare.js'
import { same } from '../../test-support/strands/scenarios.js'

same('a new agent has its defaults, and needs no await before use', '', {
  drive({ agent, sdk, record: { notes } }) {
    agent.appState.set('k', 1)
    agent.cancel()
    notes.push(agent.id, agent.description, agent.systemPrompt, agent.appState.get('k'), agent.isInvoking)
    notes.push(agent.cancelSignal.aborted, agent.toolExecutor instanceof sdk.ConcurrentToolExecutor)
    notes.push(
      agent.name,
      agent.toolRegistry.get('a').name,
      agent.tools.map((tool) => tool.name),
    )
    notes.push(/^[0-9a-f]{8}$/.test(agent.sessionId))
  },
})

same('a missing or string model means Bedrock', '', {
  drive(stage) {
    const { Agent, BedrockModel } = stage.sdk
    for (const { model } of [new Agent(), new Agent({ model: 'some.model' })]) {
      stage.note(model instanceof BedrockModel, model.getConfig().modelId)
    }
  },
})

same('there is no turn limit, and the history is trimmed to a window of 40', 'endTurn endTurn', {
  replies: Array.from({ length: 30 }, () => calls('a')),
  async drive(stage) {
    await stage.run('hi')
    stage.note(stage.history)
    await stage.run('again')
  },
})

same('plugins, then the initialized hooks, run once, at the first invocation', 'endTurn endTurn', (sdk) => {
  const steps = []
  const plugin = (name) => ({
    name,
    initAgent: () => settle().then(() => void steps.push(name)),
    getTools: () => [sdk.tool({ name, description: 'From a plugin', callback: () => name })],
  })
  return {
    config: { plugins: [plugin('one'), plugin('two')] },
    hooks: { initialized: () => steps.push('initialized'), beforeInvocation: () => steps.push('invocation') },
    async drive(stage) {
      await settle()
      steps.push('constructed')
      await stage.run('hi')
      await stage.agent.initialize()
      await stage.run('again')
      stage.note(steps)
    },
  }
})

same('history, system prompt and tools are read again before each model call', 'endTurn', {
  replies: [calls('a')],
  config: { systemPrompt: 'old', messages: [{ role: 'user', content: [{ text: 'dropped' }] }] },
  hooks: {
    afterTools({ agent }, stage) {
      agent.messages.splice(0, 1)
      agent.systemPrompt = 'new'
      agent.toolRegistry.remove('b')
      agent.toolRegistry.add(stage.tool('c', () => 'from c'))
    },
  },
})

same('what a beforeModelCall hook changes reaches that very call', 'endTurn', {
  hooks: {
    beforeModelCall({ agent }, stage) {
      agent.messages = [new stage.sdk.Message({ role: 'user', content: [new stage.sdk.TextBlock('replaced')] })]
      agent.systemPrompt = 'late'
      agent.toolRegistry.remove('b')
    },
  },
})

same('the model gets copies of the messages, and the usual options', 'endTurn', {
  config: { systemPrompt: [{ text: 'rules' }, { cachePoint: { cacheType: 'default' } }] },
  replies: [
    [
      (stage) => {
        const { messages, options } = stage.request
        stage.note(Object.keys(options).sort(), options.toolSpecs, messages[0] instanceof stage.sdk.Message)
        stage.note(messages[0].trackingId === stage.agent.messages[0].trackingId)
        messages[0].content[0].text = 'scribbled'
        messages.pop()
      },
      ...says('ok'),
    ],
  ],
})

same('what a model writes to modelState is kept', 'endTurn', {
  config: { modelState: { given: 1 } },
  replies: [
    [
      ({ request }) => request.options.modelState.set('written', request.options.modelState.get('given')),
      ...says('ok'),
    ],
  ],
  hooks: { afterInvocation: ({ agent }, stage) => stage.note(agent.modelState.getAll()) },
})

const exchange = [
  { role: 'user', content: [{ text: 'one' }] },
  { role: 'assistant', content: [{ text: 'two' }] },
  { role: 'user', content: [{ text: 'three' }] },
]
const inputs = {
  'an empty string': () => '',
  'block instances': (sdk) => [new sdk.TextBlock('one'), new sdk.TextBlock('two')],
  'block data': () => [{ text: 'look' }, { image: { format: 'png', source: { bytes: new Uint8Array([1, 2]) } } }],
  'message instances': (sdk) => exchange.map((data) => sdk.Message.fromMessageData(data)),
  'message data': () => exchange,
  'an empty list': () => [],
}
for (const [kind, input] of Object.entries(inputs)) {
  same(`input may be ${kind}`, 'endTurn', {
    config: { messages: exchange.slice(0, 2) },
    drive: (stage) => stage.run(input(stage.sdk)),
  })
}

same('invoke drains the stream, and gives the result of its last event', '', {
  replies: [calls('a')],
  async drive(stage) {
    let announced
    stage.hook('agentResult', (event) => {
      announced = event.result
    })
    const result = await stage.agent.invoke('hi')
    stage.note(describeResult(result), result === announced, result instanceof stage.sdk.AgentResult)
    stage.note(result.lastMessage === stage.agent.messages.at(-1))
  },
})

same('a stream starts at the first pull, and advances only when pulled', '', {
  replies: [calls('c')],
  tools: { c: progress },
  async drive(stage) {
    const { hooked, requests, toolRuns } = stage.record
    const stream = stage.agent.stream('hi')
    do {
      await settle()
      stage.note(
        `${hooked.length} hooked, ${requests.length} requests, ${toolRuns.length} tools, ${stage.agent.isInvoking}`,
      )
    } while (!(await stream.next()).done)
  },
})

same('a second invocation is refused and leaves the first alone', 'ConcurrentInvocationError endTurn', {
  replies: [calls('c')],
  tools: { c: async (stage) => (await stage.run('second')) instanceof stage.sdk.ConcurrentInvocationError },
})

same('a tool may run another agent', 'endTurn', {
  replies: [calls('c'), says('inner'), says('outer')],
  tools: { c: async ({ sdk, model }) => String(await new sdk.Agent({ model, printer: false }).invoke('nested')) },
})

same('invocationState is one object for all events, tools and the result', 'endTurn endTurn', {
  replies: [calls('c', 'd')],
  tools: { c: progress, d: (_stage, _input, { invocationState }) => invocationState.bump() },
  async drive(stage) {
    const invocationState = { big: 1n, bump: () => String(++invocationState.big) }
    const removers = EVENTS.map((kind) =>
      stage.hook(kind, (event) => assert.ok(event.invocationState === invocationState && event.agent === stage.agent)),
    )
    assert.equal((await stage.run('hi', { invocationState })).invocationState, invocationState)
    for (const remove of removers) remove()
    stage.note((await stage.run('again')).invocationState)
  },
})

same('state is copied on read and write, and must be JSON', '', {
  drive(stage) {
    for (const state of [stage.agent.appState, stage.agent.modelState]) {
      const list = [1]
      state.set('list', list)
      list.push(2)
      state.get('list').push(3)
      stage.note(state.get('list'))
      for (const bad of [() => {}, Symbol(), undefined])
        assert.throws(() => state.set('k', bad), stage.sdk.JsonValidationError)
    }
  },
})

const limited = [
  [{ turns: 2 }, 'limitTurns'],
  [{ turns: 1.5 }, 'limitTurns'],
  [{ turns: 4, totalTokens: undefined }, 'endTurn'],
  [{ totalTokens: 30 }, 'limitTotalTokens'],
  [{ totalTokens: 31 }, 'limitTotalTokens'],
  [{ outputTokens: 5 }, 'limitOutputTokens'],
  [{ outputTokens: 1, totalTokens: 1 }, 'limitTotalTokens'],
  [{ outputTokens: 1, totalTokens: 1, turns: 1 }, 'limitTurns'],
]
for (const [limits, ending] of limited) {
  same(`limits ${JSON.stringify(limits)} end with ${ending}`, ending, {
    replies: [calls('a'), calls('a'), calls('a')],
    options: { limits },
  })
}

same('limits start afresh for each invocation and each resume', 'limitTurns limitTotalTokens', {
  replies: [calls('a'), calls('a'), calls('a')],
  hooks: { afterInvocation: first(sets({ resume: 'go on' })) },
  async drive(stage) {
    await stage.run('hi', { limits: { turns: 1 } })
    await stage.run('again', { limits: { totalTokens: 15 } })
  },
})

test('a bad limit is a TypeError that names it, and adds nothing', async () => {
  const drive = async (stage) => {
    for (const [key, value] of [
      ['turns', 0],
      ['turns', '2'],
      ['turns', null],
      ['totalTokens', -1],
      ['totalTokens', Infinity],
      ['outputTokens', Number.NaN],
      ['tokens', 1],
    ]) {
      await assert.rejects(stage.agent.invoke('hi', { limits: { [key]: value } }), {
        name: 'TypeError',
        message: new RegExp(key),
      })
    }
  }
  for (const sdk of [strands, belay]) assert.deepEqual((await play(sdk, { drive })).history, [])
})

const withoutIds = (value) =>
  JSON.parse(JSON.stringify(value, (key, item) => (key === 'trackingId' ? typeof item : item)))

same('a result prints its text and reasoning, and serialises compactly', 'endTurn', {
  replies: [
    reply(
      'endTurn',
      [blockStart, delta({ type: 'reasoningContentDelta', text: 'hm\nso' }), blockStop],
      text('one'),
      text('two'),
    ),
  ],
  consumer: { agentResult: ({ result }, stage) => stage.note(String(result), withoutIds(result)) },
})

same('events serialise without the agent and the invocation state', 'endTurn ModelError', {
  replies: [calls('c'), says('ok'), [new Error('boom')]],
  tools: { c: progress },
  consumer: Object.fromEntries(EVENTS.map((kind) => [kind, (event, stage) => stage.note(withoutIds(event))])),
  async drive(stage) {
    await stage.run('hi')
    stage.note(describeError(await stage.run('again')))
  },
})

const usages = {
  'no usage': [],
  'cached tokens counted apart': [
    metadata({ cacheReadInputTokens: 100, cacheWriteInputTokens: 1000, totalTokens: 1115 }),
  ],
  'cached tokens counted within': [metadata({ cacheReadInputTokens: 4 })],
}
for (const [kind, usage] of Object.entries(usages)) {
  same(`input tokens are projected after a reply with ${kind}`, 'endTurn', {
    config: { systemPrompt: 'Answer briefly.' },
    replies: [[...calls('a').slice(0, -1), ...usage]],
  })
}

same("a model's own countTokens is asked only about what no usage covers, and may fail", 'endTurn endTurn', {
  replies: [calls('a')],
  async drive(stage) {
    stage.model.countTokens = async (messages, options) => {
      stage.note(messages.length, options?.toolSpecs?.length)
      if (stage.record.requests.length === 2) throw new Error('cannot count')
      return 1000
    }
    await stage.run('hi')
    await stage.run('again')
  },
})
