// What Belay's graphs and swarms do beyond Strands', or differently.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, messageStart, reply, says, text } from '../../test-support/agents/script.js'
import { copyOf, hang, put, readText } from '../../test-support/storage.js'
import { answering, asks, belay, hands, member, textOf, turns, uses } from './cast.js'

const { Graph, Swarm, SessionManager } = belay
const agent = (...args) => member(belay, ...args)
const statuses = ({ results }) => results.map(({ nodeId, status }) => `${nodeId} ${status}`)
const never = () => new Promise(() => {})
const LATEST = 'session/default-session/scopes/multiAgent/graph/snapshots/snapshot_latest.json'

class Step extends belay.Node {
  constructor(id, work = () => {}) {
    super(id, {})
    this.work = work
  }
  // biome-ignore lint/correctness/useYield: it has no events.
  async *handle(...args) {
    await this.work(...args)
    return { content: [{ text: this.id }] }
  }
}

/** An agent that calls `act` and then plays `then`. */
function acting(id, ran, ...then) {
  return agent(id, [uses('act', 'call'), ...then], { tools: [toolOf(belay, 'act', () => ran.push(id))] })
}

test('a cancel reaches every node at once, at any depth', async () => {
  const [signals, started] = [[], hang()]
  const waits = (_, { cancelSignal }) => {
    if (signals.push(cancelSignal) === 3) started.stuck()
    return new Promise((resolve) => cancelSignal.addEventListener('abort', () => resolve('stopped')))
  }
  const waiting = (id) => agent(id, [uses('wait', 'call')], { tools: [toolOf(belay, 'wait', waits)] })
  const nested = [new Graph({ id: 'in', nodes: [waiting('b')], edges: [] }), new Swarm({ nodes: [waiting('c')] })]
  const later = agent('later')
  const graph = new Graph({ nodes: [waiting('a'), ...nested, later], edges: [['a', 'later']] })
  const ended = []
  graph.addHook(belay.NodeResultEvent, ({ result }) => void ended.push(result.status))
  const stop = new AbortController()
  const invoked = graph.invoke('task', { cancelSignal: stop.signal })
  await started.reached
  stop.abort()
  assert.deepEqual(
    signals.map(({ aborted }) => aborted),
    [true, true, true],
  )
  await assert.rejects(invoked, { name: 'AbortError' })
  assert.deepEqual([ended, later.model.requests, graph.unfinished], [Array(3).fill('CANCELLED'), [], false])
  assert.equal((await graph.invoke('again')).results.find(({ nodeId }) => nodeId === 'later').status, 'COMPLETED')
})

test('a cancel gives up a node, a hook, a condition or a storage that hangs', async () => {
  const makers = [
    (stuck) => new Graph({ nodes: [new Step('a', stuck)], edges: [] }),
    (stuck) => new Graph({ nodes: [agent('a'), agent('b')], edges: [{ source: 'a', target: 'b', handler: stuck }] }),
    (stuck) => {
      const swarm = new Swarm({ nodes: [agent('a')] })
      swarm.addHook(belay.BeforeNodeCallEvent, stuck)
      return swarm
    },
    (write) => {
      const storage = Object.assign(new InMemoryStorage(), { write })
      return new Graph({
        nodes: [agent('a')],
        edges: [],
        sessionManager: new SessionManager({ storage, durable: true }),
      })
    },
  ]
  const check = async (make) => {
    const { stuck, reached } = hang()
    const run = make(stuck)
    const invoked = run.invoke('task')
    await reached
    await assert.rejects(run.invoke('meanwhile'), { name: 'ConcurrentInvocationError' })
    run.cancel()
    await assert.rejects(invoked, { name: 'AbortError' })
    assert.equal(run.isInvoking, false)
  }
  await Promise.all(makers.map(check))
})

test('each timeout names its option, and leaves a run that resumes with no tool repeated', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] })
  for (const [limits, own, message] of [
    [{ timeout: 50 }, {}, /graph 'graph'.*"timeout" of 50/],
    [{ nodeTimeout: 50 }, {}, /node 'a'.*"nodeTimeout" of 50/],
    [{ nodeTimeout: 1 }, { timeout: 50 }, /node 'a'.*"timeout" of 50/],
  ]) {
    const [ran, model] = [[], hang()]
    const graph = new Graph({
      nodes: [{ agent: acting('a', ran, [model.stuck], says('late')), ...own }],
      edges: [],
      ...limits,
    })
    const invoked = graph.invoke('task')
    await model.reached
    t.mock.timers.tick(50)
    await assert.rejects(invoked, { name: 'TimeoutError', message })
    assert.equal(graph.unfinished, true)
    const result = await graph.resume()
    assert.deepEqual([textOf(result), statuses(result), ran], ['late', ['a COMPLETED'], ['a']])
  }
})

test("a node's retry withdraws only that node's text", async () => {
  const bothSpoke = hang()
  const retryStrategy = new belay.DefaultModelRetryStrategy({ backoff: new belay.ConstantBackoff({ delayMs: 0 }) })
  const retried = hang()
  const flaky = agent(
    'a',
    [[messageStart, ...text('half'), bothSpoke.stuck, boom(belay.ModelThrottledError)], says('whole')],
    { retryStrategy },
  )
  const steady = agent('b', [reply('endTurn', text('one '), [bothSpoke.release, retried.stuck], text('two'))])
  const shown = { a: '', b: '' }
  for await (const { nodeId, inner } of new Graph({ nodes: [flaky, steady], edges: [] }).stream('task')) {
    shown[nodeId] &&= inner?.event.discard ? '' : shown[nodeId]
    if (inner?.event.discard) {
      assert.deepEqual(shown, { a: '', b: 'one ' })
      retried.release()
    }
    if (inner?.event.event?.delta?.text) shown[nodeId] += inner.event.event.delta.text
  }
  assert.deepEqual(shown, { a: 'whole', b: 'one two' })
})

test('resume() runs only the node that failed, from where it failed', async () => {
  const ran = []
  const graph = new Graph({
    nodes: [acting('a', ran), acting('b', ran, [boom()]), agent('c')],
    edges: [
      ['a', 'b'],
      ['b', 'c'],
    ],
  })
  await assert.rejects(graph.resume(), /no run to resume/)
  assert.deepEqual([(await graph.invoke('task')).status, graph.unfinished], ['FAILED', true])
  assert.deepEqual(statuses(await graph.resume()), ['a COMPLETED', 'b COMPLETED', 'c COMPLETED'])
  assert.deepEqual([ran, graph.unfinished], [['a', 'b'], false])
})

test('leaving the stream starts nothing more, runs the closing hooks, and can be resumed', async () => {
  const [ran, heard] = [[], []]
  const graph = new Graph({ nodes: [acting('a', ran), acting('b', ran)], edges: [['a', 'b']] })
  for (const type of [belay.AfterNodeCallEvent, belay.AfterMultiAgentInvocationEvent]) {
    graph.addHook(type, (event) => void heard.push(event.type))
  }
  for await (const { inner } of graph.stream('task')) if (inner?.event.type === 'toolResultEvent') break
  assert.deepEqual([ran, heard], [['a'], ['afterNodeCallEvent', 'afterMultiAgentInvocationEvent']])
  assert.deepEqual([(await graph.resume()).status, ran], ['COMPLETED', ['a', 'b']])
})

test("a hook's error stops the other nodes, and is thrown", async () => {
  const graph = new Graph({ nodes: [agent('a', [[never]]), agent('b')], edges: [] })
  graph.addHook(belay.NodeResultEvent, () => Promise.reject(boom()))
  await assert.rejects(graph.invoke('task'), /boom/)
  assert.equal(graph.nodes.get('a').agent.isInvoking, false)
})

test('half an answer leads nowhere', async () => {
  const graph = new Graph({
    nodes: [agent('a', [reply('contentFiltered', text('half'))]), agent('b')],
    edges: [['a', 'b']],
  })
  const result = await graph.invoke('task')
  assert.deepEqual([statuses(result), result.content], [['a FAILED'], []])
  assert.match(result.results[0].error.message, /contentFiltered/)
})

test('a cycle answers with its last node, and counts each token once', async () => {
  const edges = [['a', 'b'], { source: 'b', target: 'a', handler: ({ steps }) => steps < 4 }]
  const result = await new Graph({ nodes: [agent('a'), agent('b')], edges, sources: ['a'] }).invoke('task')
  assert.deepEqual([textOf(result), result.usage.totalTokens], ['b2', 60])
})

test('a pause holds up queued nodes, refuses new input, and survives a wrong answer', async () => {
  const order = turns(belay)
  const nodes = [
    agent('a', [uses('ask', 'call')], { tools: [asks(belay)] }),
    agent('b', [[order.after('a'), ...says('b1')]]),
    agent('c'),
    agent('d'),
  ]
  const graph = new Graph({ nodes, edges: [['b', 'c']], maxConcurrency: 2, plugins: [order] })
  const paused = await graph.invoke('task')
  assert.deepEqual([statuses(paused), graph.unfinished], [['a INTERRUPTED', 'b COMPLETED'], false])
  await assert.rejects(graph.invoke('other'), /pendingInterrupts/)
  await assert.rejects(graph.invoke(answering({ interrupts: [...paused.interrupts, { id: 'gone' }] })), /gone/)
  assert.deepEqual(graph.pendingInterrupts, paused.interrupts)
  assert.equal(textOf(await graph.invoke(answering(paused))), 'done|c1|d1')
})

test('calls that share an id share no approval, and an edit is checked by the right tool, after a reload too', async () => {
  const paid = []
  const inputSchema = { type: 'object', properties: { sum: { type: 'number' } } }
  const make = (storage, first) => {
    const payer = (id) => {
      const callback = ({ sum }) => paid.push(`${id} ${sum}`)
      const pay = belay.tool({ name: 'pay', description: 'Pays.', inputSchema, needsApproval: true, callback })
      return agent(id, first ? [uses('pay', 'call', { sum: 1 })] : [], { tools: [pay] })
    }
    const nodes = [payer('a'), new Graph({ id: 'in', nodes: [payer('b')], edges: [] })]
    return new Graph({ nodes, edges: [], sessionManager: new SessionManager({ storage, durable: true }) })
  }
  const storage = new InMemoryStorage()
  await make(storage, true).invoke('task')
  const graph = make(await copyOf(storage))
  await graph.initialize()
  const [first, second] = graph.pendingInterrupts
  assert.notEqual(first.id, second.id)
  assert.deepEqual([second.toolName, second.input], ['pay', { sum: 1 }])
  const edit = (input) => graph.invoke([{ interruptResponse: { interruptId: second.id, response: true, input } }])
  await assert.rejects(edit({ sum: 'all' }), /cannot take this input/)
  const rest = await edit({ sum: 2 })
  assert.deepEqual([paid, rest.interrupts], [['b 2'], [first]])
  await graph.invoke(answering(rest, false))
  assert.deepEqual([paid, graph.pendingInterrupts], [['b 2'], []])
})

test("a hook's answer lasts for the node's visit, a swallowed interrupt still pauses, and the handoff is kept", async () => {
  const second = agent('b', [uses('ask', 'call'), hands({ message: 'done', agentId: null })], { tools: [asks(belay)] })
  const swarm = new Swarm({ nodes: [agent('a', [hands({ agentId: 'b', message: 'go' })]), second] })
  swarm.addHook(belay.BeforeNodeCallEvent, (event) => {
    try {
      if (event.nodeId === 'b') event.interrupt({ name: 'enter' })
    } catch {}
  })
  const asked = []
  let result = await swarm.invoke('task')
  for (; result.interrupts; result = await swarm.invoke(answering(result)))
    asked.push(...result.interrupts.map(({ name }) => name))
  assert.deepEqual([asked, textOf(result), textOf(second.model.requests[0][0])], [['enter', 'sure'], 'done', 'go'])
})

test('a handoff to no agent goes back to the model', async () => {
  const first = agent('a', [hands({ agentId: 'a', message: 'go' }), hands({ message: 'done' })])
  assert.equal(textOf(await new Swarm({ nodes: [first, agent('b')] }).invoke('task')), 'done')
  assert.match(JSON.stringify(first.model.requests[1].at(-1)), /one of \[b\]/)
})

test('followers are told of the run, and of all that its nodes do', async () => {
  const storage = new InMemoryStorage()
  const make = () => {
    const nodes = [new Graph({ id: 'in', nodes: [agent('a')], edges: [] })]
    return new Graph({ nodes, edges: [], sessionManager: new SessionManager({ storage, durable: true }) })
  }
  await make().invoke('earlier')
  const [graph, told, shown, streamed] = [make(), [], [], []]
  const moments = ['reload', 'begin', 'record', 'showHelper', 'spend', 'end', 'release']
  const follower = Object.fromEntries(moments.map((moment) => [moment, () => void told.push(moment)]))
  graph.runScope.followers.add({ ...follower, show: (event) => shown.push(event) })
  for await (const event of graph.stream('task')) streamed.push(event)
  assert.deepEqual([[...new Set(told)], shown], [moments, streamed])
})

test('a durable graph runs in one tab at a time, keeps context across runs, and starts afresh once deleted', async () => {
  const [storage, model] = [new InMemoryStorage(), hang()]
  const make = (replies) => {
    const sessionManager = new SessionManager({ storage, durable: true })
    return new Graph({ nodes: [{ agent: agent('a', replies), preserveContext: true }], edges: [], sessionManager })
  }
  const [first, second] = [make([[model.stuck, ...says('one')]]), make([says('two')])]
  const invoked = first.invoke('1')
  await model.reached
  await assert.rejects(second.invoke('2'), { name: 'ConcurrentInvocationError' })
  await model.release()
  await invoked
  assert.deepEqual(statuses(await second.invoke('2')), ['a COMPLETED'])
  assert.deepEqual(transcript(second.nodes.get('a').agent.messages), [
    'user: 1',
    'assistant: one',
    'user: 2',
    'assistant: two',
  ])
  await first.sessionManager.deleteSession()
  assert.deepEqual(await storage.list(''), [])
  await second.invoke('3')
  assert.deepEqual(transcript(second.nodes.get('a').agent.messages), ['user: 3', 'assistant: done'])
})

test('stored data that cannot be read is refused, and left as it is', async () => {
  const storage = new InMemoryStorage()
  const make = () => new Graph({ nodes: [agent('a')], edges: [], sessionManager: new SessionManager({ storage }) })
  await make().invoke('task')
  const good = await readText(storage, LATEST)
  for (const [from, to, message] of [
    ['"multiAgent"', '"agent2"', /scope/],
    ['"orchestratorId":"graph"', '"orchestratorId":"other"', /orchestratorId/],
    ['"cut":false', '"cut":0', /cut/],
    ['"version":2', '"version":99', /newer version/],
  ]) {
    await put(storage, LATEST, good.replace(from, to))
    await assert.rejects(make().invoke('task'), { name: 'StorageError', message })
    assert.equal(await readText(storage, LATEST), good.replace(from, to))
  }
})

test('snapshots by hand, in a SnapshotStorage too', async () => {
  const kept = new Map()
  const snapshot = {
    saveSnapshot: async ({ location, snapshotId, snapshot }) =>
      void kept.set(`${location.scope} ${snapshotId}`, snapshot),
    loadSnapshot: async ({ location, snapshotId = 'latest' }) => kept.get(`${location.scope} ${snapshotId}`) ?? null,
  }
  const make = (replies) => {
    const nodes = [agent('a', replies, { tools: [asks(belay)] })]
    return new Graph({ nodes, edges: [], sessionManager: new SessionManager({ storage: { snapshot } }) })
  }
  const first = make([uses('ask', 'call')])
  const paused = await first.invoke('task')
  await first.sessionManager.saveSnapshot({ target: first, isLatest: false })
  const graph = make([])
  assert.equal(textOf(await graph.invoke(answering(paused))), 'done')
  const snapshotId = [...kept.keys()][1].replace('multiAgent ', '')
  assert.equal(await graph.sessionManager.restoreSnapshot({ target: graph, snapshotId }), true)
  assert.deepEqual(graph.pendingInterrupts, paused.interrupts)
})

test('the bytes that a session writes grow with the nodes, and a large plain run goes on after a reload', async () => {
  for (const durable of [true, false]) {
    const make = (count, storage, work) => {
      const nodes = Array.from({ length: count }, (_, n) => new Step(`n${n}`, () => work(n)))
      const edges = nodes.slice(1).map(({ id }, n) => [`n${n}`, id])
      return new Graph({ nodes, edges, sessionManager: new SessionManager({ storage, durable }) })
    }
    const bytesFor = async (count) => {
      const storage = new InMemoryStorage()
      const write = storage.write.bind(storage)
      let [bytes, copy] = [0]
      storage.write = (key, data) => {
        bytes += data.length
        return write(key, data)
      }
      await make(count, storage, async (n) => {
        if (n === count - 2) copy = await copyOf(storage)
      }).invoke('task')
      const ran = []
      await make(count, copy, (n) => ran.push(n)).resume()
      assert.deepEqual(ran, [count - 2, count - 1])
      return bytes
    }
    assert.ok((await bytesFor(240)) < 3.5 * (await bytesFor(80)))
  }
})

test('bad options and input name their cause', async () => {
  const nodes = [agent('a')]
  assert.throws(() => new Graph({ nodes, edges: [], maxstep: 1 }), /"maxstep" is unknown/)
  assert.throws(
    () => new Graph({ nodes: [agent(undefined, []), agent(undefined, [])], edges: [] }),
    /two nodes have the id 'agent'/,
  )
  assert.throws(() => new Graph({ nodes, edges: [['a', 'A']] }), /"A", which is the id of no node/)
  const graph = new Graph({ nodes, edges: [] })
  await assert.rejects(graph.invoke([{ role: 'user', content: [] }]), /not messages/)
  await assert.rejects(graph.invoke(5), /must be a string/)
  assert.equal(textOf(await graph.invoke('task')), 'a1')
})

test("a node's reasoning is not passed on as the user's words", async () => {
  const model = new ScriptedModel({ replies: [{ reasoning: 'Hmm', text: 'A' }] })
  const last = member(belay, 'b')
  await new belay.Graph({
    nodes: [new belay.Agent({ id: 'a', model, printer: false }), last],
    edges: [['a', 'b']],
  }).invoke('go')
  assert.deepEqual(last.model.requests[0][0].content, [{ text: 'go' }, { text: '[node: a]' }, { text: 'A' }])
})
