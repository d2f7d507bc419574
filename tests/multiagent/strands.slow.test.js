// The same programs on Belay and on Strands. tests/multiagent/runs.test.js has what differs.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { trace } from '@opentelemetry/api'
import * as theirs from '@strands-agents/sdk/multiagent'
import { InMemoryStorage } from 'belay-agents/storage'
import { boom, says } from '../../test-support/agents/script.js'
import { readJson } from '../../test-support/storage.js'
import { agree as agreeOnRoots, strands as root } from '../../test-support/strands/compare.js'
import { answering, asks, belay, hands, member, steady, textOf, turns, uses, watch } from './cast.js'

const strands = { ...root, ...theirs }
const agree = (run) => agreeOnRoots((sdk) => run(sdk === root ? strands : belay))
const withoutUsage = (key, value) => (key === 'usage' ? undefined : value)
const DIAMOND = ['ab', 'ac', 'bd', 'cd'].map((pair) => [...pair])
const CHAIN = ['ab', 'bc'].map((pair) => [...pair])

/** `program` gets the package, `agent` to make members, and `run`. Their requests and histories are compared too. */
function both(name, program, check = () => {}) {
  test(name, async () => {
    const seen = await agree(async (sdk) => {
      const [agents, runs] = [[], []]
      const agent = (...args) => agents[agents.push(member(sdk, ...args)) - 1]
      const run = async (orchestrator, input = 'task', options = undefined) => {
        runs.push(await watch(orchestrator.stream(input, options)))
        return runs.at(-1).result
      }
      const notes = await program({ sdk, agent, run, all: (ids) => [...ids].map((id) => agent(id)) })
      const contents = (messages) => messages.map(({ role, content }) => ({ role, content }))
      const after = agents.map(({ model, messages }) => [model.requests.map(contents), contents(messages)])
      // Strands gives a node all that its agent has ever spent, so only first visits can be compared.
      const ended = runs.flatMap(({ events }) => events.filter(({ result }) => result?.status === 'COMPLETED'))
      const hasRevisit = new Set(ended.map(({ nodeId }) => nodeId)).size < ended.length
      return JSON.parse(JSON.stringify({ runs, notes, after }, hasRevisit ? withoutUsage : undefined))
    })
    check(seen.runs.at(-1), seen)
  })
}

const answers = (text) => (last) => assert.equal(textOf(last.result), text)
const ends = (status) => (last) => assert.equal(last.result.status, status)
const throws = (last) => assert.ok(last.threw)

both(
  'a diamond',
  ({ sdk, agent, run }) => {
    const order = turns(sdk)
    const nodes = [agent('a'), agent('b', [[order.after('c'), ...says('b1')]]), agent('c'), agent('d')]
    return run(new sdk.Graph({ nodes, edges: DIAMOND, plugins: [order] }))
  },
  answers('d1'),
)

both(
  'one at a time, twice, with blocks as input',
  async ({ sdk, all, run }) => {
    const graph = new sdk.Graph({ nodes: all('abcd'), edges: DIAMOND.slice(0, 3), maxConcurrency: 1 })
    await run(graph, [{ text: 'one' }, { text: 'two' }])
    await run(graph)
    return [graph.id, Object.entries(graph.config).map(String), graph.edges.map((edge) => edge.target.id)]
  },
  answers('c2|d2'),
)

both(
  'a failure ends only its own path',
  ({ sdk, agent, run }) => {
    const nodes = [agent('a'), agent('b', [[boom()]]), agent('c'), agent('d')]
    return run(new sdk.Graph({ nodes, edges: DIAMOND, maxConcurrency: 1 }))
  },
  ends('FAILED'),
)

for (const preserveContext of [false, true]) {
  both(
    `a cycle with conditions, preserveContext ${preserveContext}`,
    ({ sdk, agent, run }) => {
      const isGood = (state) => textOf(state.node('b')) === 'b2'
      const edges = [
        ['a', 'b'],
        { source: 'b', target: 'a', handler: (state) => !isGood(state) },
        { source: 'b', target: 'c', handler: async (state) => isGood(state) },
      ]
      const nodes = [{ agent: agent('a'), preserveContext }, agent('b'), agent('c')]
      return run(new sdk.Graph({ nodes, edges, sources: ['a'] }))
    },
    answers('c1'),
  )
}

both(
  'maxSteps of a graph',
  ({ sdk, all, run }) => run(new sdk.Graph({ nodes: all('a'), edges: [['a', 'a']], sources: ['a'], maxSteps: 2 })),
  throws,
)

both(
  'a signal that has aborted already',
  ({ sdk, all, run }) =>
    run(new sdk.Graph({ nodes: all('a'), edges: [] }), 'task', { cancelSignal: AbortSignal.abort() }),
  throws,
)

both(
  'a graph and a swarm within a graph',
  ({ sdk, agent, all, run }) => {
    const inner = new sdk.Graph({ id: 'inner', nodes: all('abc'), edges: CHAIN })
    const swarm = new sdk.Swarm({ nodes: [agent('s', [hands({ message: 'said' })])] })
    const edges = [
      ['inner', 'swarm'],
      ['swarm', 'z'],
    ]
    return run(new sdk.Graph({ nodes: [inner, { orchestrator: swarm, description: 'Two' }, agent('z')], edges }))
  },
  answers('z1'),
)

both(
  'a nested failure',
  ({ sdk, agent, run }) => {
    const inner = new sdk.Graph({ id: 'inner', nodes: [agent('a', [[boom()]])], edges: [] })
    return run(new sdk.Graph({ nodes: [inner, agent('z')], edges: [['inner', 'z']] }))
  },
  ends('FAILED'),
)

both(
  'custom nodes and agents, app state and invocationState',
  async ({ sdk, agent, run }) => {
    class Count extends sdk.Node {
      // biome-ignore lint/correctness/useYield: it has no events.
      async *handle(input, state, { invocationState }) {
        state.app.set('input', input)
        return { content: [new sdk.TextBlock(`${state.steps} ${invocationState.user}`)], structuredOutput: { n: 1 } }
      }
    }
    const wrapped = agent('b')
    const custom = { id: 'b', invoke() {}, stream: (...args) => wrapped.stream(...args) }
    const edges = [{ source: 'a', target: 'b', handler: ({ app }) => app.get('input') === 'task' }]
    await run(new sdk.Graph({ nodes: [new Count('a', {}), custom], edges }), 'task', { invocationState: { user: 'u' } })
  },
  answers('b1'),
)

both('a node run by itself', async ({ sdk, agent }) => {
  const state = new sdk.MultiAgentState({ nodeIds: ['a'] })
  const seen = await watch(new sdk.AgentNode({ agent: agent('a') }).stream('task', state))
  const result = new sdk.MultiAgentResult({ results: state.node('a').results, duration: 1 })
  return [seen, steady(sdk.MultiAgentResult.fromJSON(result.toJSON()))]
})

both(
  'hooks and plugins, in order',
  async ({ sdk, all, run }) => {
    const heard = []
    const names = Object.keys(theirs).filter((name) => name.endsWith('Event') && name !== 'NodeStreamUpdateEvent')
    const plugin = (name) => ({
      name,
      initMultiAgent(graph) {
        for (const event of names) graph.addHook(sdk[event], ({ type }) => void heard.push(`${name} ${type}`))
      },
    })
    const graph = new sdk.Graph({ nodes: all('abc'), edges: CHAIN, plugins: [plugin('one'), plugin('two')] })
    graph.addHook(sdk.BeforeNodeCallEvent, (event) => {
      event.cancel = event.nodeId === 'b' && 'Not now'
    })
    await run(graph)
    return heard
  },
  ends('CANCELLED'),
)

const gated = (sdk, orchestrator) => {
  orchestrator.addHook(sdk.BeforeNodeCallEvent, (event) => {
    if (event.nodeId === 'b') event.cancel = event.interrupt({ name: 'go', reason: { cost: 1 } }) !== 'yes'
  })
  return orchestrator
}

for (const [response, status] of [
  ['yes', 'COMPLETED'],
  ['no', 'CANCELLED'],
]) {
  both(
    `a hook's interrupt, answered ${response}`,
    async ({ sdk, all, run }) => {
      const graph = gated(sdk, new sdk.Graph({ nodes: all('abc'), edges: CHAIN }))
      await run(graph, answering(await run(graph), response))
    },
    ends(status),
  )
}

const asker = (sdk, agent, last = says('b2')) => agent('b', [uses('ask', 'call'), last], { tools: [asks(sdk)] })

both(
  "a tool's interrupt",
  async ({ sdk, agent, run }) => {
    const graph = new sdk.Graph({ nodes: [agent('a'), asker(sdk, agent), agent('c')], edges: CHAIN })
    await run(graph, answering(await run(graph)))
  },
  answers('c1'),
)

both(
  'a nested interrupt',
  async ({ sdk, agent, run }) => {
    const inner = new sdk.Graph({ id: 'inner', nodes: [agent('a'), asker(sdk, agent)], edges: [['a', 'b']] })
    const graph = new sdk.Graph({ nodes: [inner], edges: [] })
    await run(graph, answering(await run(graph)))
  },
  answers('b2'),
)

const circle = (agent) =>
  ['ab', 'ba', 'ca'].map(([id, agentId]) => agent(id, Array(3).fill(hands({ agentId, message: `from ${id}` }))))

both(
  'handoffs, with context',
  async ({ sdk, agent, run }) => {
    const nodes = [
      agent('b', [hands({ message: 'done' })]),
      agent('a', [hands({ agentId: 'b', message: 'go', context: { k: [1] } })]),
    ]
    const swarm = new sdk.Swarm({ nodes, start: 'a' })
    await run(swarm)
    return [swarm.id, swarm.start.id, Object.entries(swarm.config).map(String).sort()]
  },
  answers('done'),
)

both('maxSteps of a swarm', ({ sdk, agent, run }) => run(new sdk.Swarm({ nodes: circle(agent), maxSteps: 2 })), throws)

test('a swarm that goes round in circles', async () => {
  const { result } = await agree(async (sdk) => {
    const limits = { repetitiveHandoffDetectionWindow: 3, repetitiveHandoffMinUniqueAgents: 3 }
    const seen = await watch(
      new sdk.Swarm({ nodes: circle((...args) => member(sdk, ...args)), ...limits }).stream('task'),
    )
    return JSON.parse(JSON.stringify(seen, withoutUsage).replace(/(Repetitive handoff)[^"]*/g, '$1'))
  })
  assert.deepEqual([result.status, result.error, result.results.length], ['FAILED', 'Repetitive handoff', 3])
})

both(
  'a failure in a swarm',
  ({ sdk, agent, run }) => run(new sdk.Swarm({ nodes: [circle(agent)[0], agent('b', [[boom()]])] })),
  ends('FAILED'),
)

both(
  'an interrupt in a swarm',
  async ({ sdk, agent, run }) => {
    const swarm = new sdk.Swarm({ nodes: [circle(agent)[0], asker(sdk, agent, hands({ message: 'done' }))] })
    await run(swarm, answering(await run(swarm)))
  },
  answers('done'),
)

both('what is refused at construction', ({ sdk, all }) =>
  [
    () => new sdk.Graph({ nodes: [], edges: [] }),
    () => new sdk.Graph({ nodes: all('aa'), edges: [] }),
    () => new sdk.Graph({ nodes: all('a'), edges: [['a', 'z']] }),
    () => new sdk.Graph({ nodes: all('a'), edges: [['a', 'a']] }),
    () => new sdk.Graph({ nodes: all('ab'), edges: [], sources: ['a'] }),
    () => new sdk.Graph({ nodes: all('a'), edges: [], sources: ['z'] }),
    ...['maxSteps', 'maxConcurrency', 'timeout', 'nodeTimeout'].map(
      (limit) => () => new sdk.Graph({ nodes: all('a'), edges: [], [limit]: 0 }),
    ),
    () => new sdk.Swarm({ nodes: [] }),
    () => new sdk.Swarm({ nodes: all('a'), start: 'z' }),
    () => new sdk.Swarm({ nodes: all('ab'), repetitiveHandoffDetectionWindow: 2 }),
    () => new sdk.Swarm({ nodes: all('ab'), repetitiveHandoffDetectionWindow: 4, repetitiveHandoffMinUniqueAgents: 3 }),
    () => new sdk.AgentNode({ agent: { id: 'a', stream() {} }, preserveContext: true }),
  ].map((make) => assert.throws(make)),
)

const latest = (kind) => `session/s/scopes/multiAgent/${kind}/snapshots/snapshot_latest.json`
const session = (sdk, storage, more) => new sdk.SessionManager({ sessionId: 's', storage, ...more })

for (const multiAgentSaveLatestOn of ['node', 'invocation']) {
  both(`what is saved on each ${multiAgentSaveLatestOn}`, async ({ sdk, all, run }) => {
    const storage = new InMemoryStorage()
    const graph = new sdk.Graph({
      nodes: all('abc'),
      edges: CHAIN,
      sessionManager: session(sdk, storage, { multiAgentSaveLatestOn }),
    })
    const saved = []
    const look = async () => {
      const stored = (await storage.read(latest('graph'))) && (await readJson(storage, latest('graph')))
      saved.push(stored?.data.state.results.length)
      return stored
    }
    graph.addHook(sdk.BeforeNodeCallEvent, look)
    await run(graph)
    const { durable: _, ...snapshot } = await look()
    return [saved, steady(snapshot), await storage.list('')]
  })
}

const PAUSING = {
  "a graph's tool": (sdk, agent, replies, sessionManager) =>
    new sdk.Graph({
      nodes: [agent('a'), agent('b', replies, { tools: [asks(sdk)] }), agent('c')],
      edges: CHAIN,
      sessionManager,
    }),
  "a graph's hook": (sdk, agent, _, sessionManager) =>
    gated(sdk, new sdk.Graph({ nodes: [agent('a'), agent('b'), agent('c')], edges: CHAIN, sessionManager })),
  "a swarm's tool": (sdk, agent, replies, sessionManager) =>
    new sdk.Swarm({ nodes: [circle(agent)[0], agent('b', replies, { tools: [asks(sdk)] })], sessionManager }),
}

for (const [name, make] of Object.entries(PAUSING)) {
  test(`each SDK carries on the other's session, paused at ${name}`, async () => {
    const across = async ([first, firstOptions], [second, secondOptions]) => {
      const [storage, agents] = [new InMemoryStorage(), []]
      const before = make(
        first,
        (...args) => member(first, ...args),
        [uses('ask', 'call')],
        session(first, storage, firstOptions),
      )
      const paused = await before.invoke('task')
      const agent = (...args) => agents[agents.push(member(second, ...args)) - 1]
      const last = name.includes('swarm') ? hands({ message: 'done' }) : says('b2')
      const { status, content, results } = await make(
        second,
        agent,
        [last],
        session(second, storage, secondOptions),
      ).invoke(answering(paused))
      const requests = agents.map(({ model }) =>
        model.requests.map((messages) => messages.map(({ content }) => content)),
      )
      return steady({ status, content, ran: results.map(({ nodeId }) => nodeId), requests })
    }
    const expected = await across([strands], [strands])
    assert.deepEqual([expected.status, expected.requests[0]], ['COMPLETED', []])
    for (const ours of [[belay], [belay, { durable: true }]]) {
      for (const pair of [
        [ours, [strands]],
        [[strands], ours],
        [ours, ours],
      ])
        assert.deepEqual(await across(...pair), expected)
    }
  })
}

test("a plain session's next input goes on from the node that had not ended, whoever saved it", async () => {
  for (const [first, second] of [
    [strands, strands],
    [strands, belay],
    [belay, strands],
    [belay, belay],
  ]) {
    for (const kind of ['Graph', 'Swarm']) {
      const storage = new InMemoryStorage()
      const make = (sdk, maxSteps) => {
        const nodes =
          kind === 'Graph'
            ? [...'abc'].map((id) => member(sdk, id))
            : [member(sdk, 'a', [hands({ agentId: 'b', message: 'go' })]), member(sdk, 'b', [hands({ message: 'c1' })])]
        return [
          new sdk[kind]({
            nodes,
            ...(kind === 'Graph' && { edges: CHAIN }),
            maxSteps,
            sessionManager: session(sdk, storage),
          }),
          nodes,
        ]
      }
      await assert.rejects(make(first, 1)[0].invoke('task'))
      const [again, nodes] = make(second, 9)
      assert.equal(textOf(await again.invoke('task')), 'c1')
      assert.deepEqual(
        nodes.slice(0, 2).map(({ model }) => model.requests.length),
        [0, 1],
      )
      const [anew, others] = make(second, 9)
      await anew.invoke('next')
      assert.equal(others[0].model.requests.length, 1)
    }
  }
})

test("Strands' own Agent is a node of Belay's graph", async () => {
  const graph = new belay.Graph({ nodes: [member(strands, 'a'), member(belay, 'b')], edges: [['a', 'b']] })
  const { inside, result } = await watch(graph.stream('task'))
  assert.deepEqual([inside.a[0], result.results.map(textOf)], ['agentNode custom beforeInvocationEvent', ['a1', 'b1']])
})

test('spans', async (t) => {
  let spans
  const startSpan = (name, { attributes }, context) => {
    const span = {
      name,
      spanContext: () => ({ traceId: '1'.repeat(32), spanId: '1'.repeat(16), traceFlags: 1 }),
      isRecording: () => false,
      setAttributes: (more) => Object.assign(attributes, more),
      setAttribute: (key, value) => Object.assign(attributes, { [key]: value }),
      setStatus: ({ code }) => Object.assign(attributes, { code }),
      addEvent() {},
      recordException() {},
      end() {
        const kept = Object.entries(attributes).filter(([key]) => !/time|provider\.name/.test(key))
        const parent = name.startsWith('node') ? trace.getSpan(context).name : undefined
        if (/^(node|invoke_graph|invoke_swarm) /.test(name)) spans.push({ name, parent, ...Object.fromEntries(kept) })
      },
    }
    return span
  }
  trace.setGlobalTracerProvider({ getTracer: () => ({ startSpan }) })
  t.after(() => trace.disable())
  const seen = await agree(async (sdk) => {
    spans = []
    const traceAttributes = { team: 'x' }
    await new sdk.Graph({ nodes: [member(sdk, 'a')], edges: [], traceAttributes }).invoke('task')
    await new sdk.Swarm({ nodes: [member(sdk, 's', [hands({ message: 'm' })])], traceAttributes }).invoke('task')
    return spans
  })
  assert.deepEqual(
    seen.map(({ name }) => name),
    ['node a', 'invoke_graph graph', 'node s', 'invoke_swarm swarm'],
  )
})
