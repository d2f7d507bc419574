// A graph or a swarm in the store and in the inspector.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, Graph, Swarm, tool } from 'belay-agents'
import { Recorder } from 'belay-agents/inspector'
import { OpenAIModel } from 'belay-agents/models/openai'
import { BeforeNodeCallEvent, Node } from 'belay-agents/multiagent'
import { useAgent } from 'belay-agents/react'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { getAgentStore } from 'belay-agents/ui'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { useAgent as useInVue } from 'belay-agents/vue'
import { createElement } from 'react'
import { renderToString } from 'react-dom/server'
import { effectScope, ref, watch } from 'vue'
import { z } from 'zod'
import * as chat from '../../test-support/providers/chat-wire.js'
import { countingTool, kept, line, loaded, openResponse, sessionIn, until, waiting } from '../ui/support.js'

const calls = (name, input) => ({ toolCalls: [{ name, input, toolUseId: 'call_0' }] })
const afterTool = (first, then) => (call) => (call.messages.length > 1 ? then : first)

function node(id, replies = () => id.toUpperCase(), { faults, ...config } = {}) {
  return new Agent({ id, model: new ScriptedModel({ replies, faults }), retryStrategy: null, ...config })
}

/** A node whose requests get these responses in turn. */
function fedNode(id, ...opened) {
  const clientConfig = { baseURL: 'http://127.0.0.1/v1', fetch: async () => opened.shift().response }
  const model = new OpenAIModel({ api: 'chat', modelId: 'test', apiKey: 'dummy-key', clientConfig })
  return new Agent({ id, model, retryStrategy: waiting(1) })
}

const chain = (nodes, options) =>
  new Graph({ nodes, edges: nodes.slice(1).map(({ id }, at) => [nodes[at].id, id]), ...options })
const linesOf = ({ messages, reply }) =>
  [...messages, ...(reply ? [reply] : [])].map((each) => line({ ...each, role: each.node ?? each.role }))
const screen = (store) => linesOf(store.getSnapshot())
const statuses = (store) => String(store.getSnapshot().nodes.map(({ id, status }) => `${id} ${status}`))
const statusOf = (store) => store.getSnapshot().status.type
const shows = (store, ...lines) => until(store, (state) => lines.every((each) => linesOf(state).includes(each)))

/** What a reload at this moment would find. */
async function copyOf(storage) {
  const copy = new InMemoryStorage()
  for (const key of await storage.list('')) await copy.write(key, await storage.read(key))
  return copy
}

test('each message has its node, tasks queue, and what is unchanged is shared', async () => {
  const graph = chain([node('a', () => ({ text: 'A', usage: { inputTokens: 2, outputTokens: 1 } })), node('b')])
  const store = getAgentStore(graph)
  assert.equal(getAgentStore(graph), store)
  assert.equal(statuses(store), 'a pending,b pending')
  await store.send('one')
  const first = store.getSnapshot()
  assert.deepEqual([first.status.result.status, statuses(store)], ['COMPLETED', 'a complete,b complete'])
  await Promise.all([store.send('two'), store.queue('three')])
  await graph.invoke('four')
  const tasks = ['one', 'two', 'three', 'four']
  assert.deepEqual(
    screen(store),
    tasks.flatMap((task) => [`user: ${task}`, 'a: A', 'b: B']),
  )
  const { messages, usage } = store.getSnapshot()
  assert.equal(messages[1], first.messages[1])
  assert.deepEqual([usage.totalTokens, new Set(messages.map(({ id }) => id)).size], [12, 12])
  for (const acting of [() => store.steer('x'), () => store.edit(messages[0].id, 'x'), store.regenerate]) {
    await assert.rejects(acting, /a graph or a swarm cannot do this/)
  }
})

test("nodes stream at once, a retry withdraws only its own node's text, and a stop keeps each half", async () => {
  const [a, aAgain, b] = [openResponse(), openResponse(), openResponse()]
  const store = getAgentStore(new Graph({ nodes: [fedNode('a', a, aAgain), fedNode('b', b)], edges: [] }))
  const sending = store.send('go')
  a.say('Wrong')
  b.say('Right')
  const both = await shows(store, 'a (pending): Wrong', 'b (pending): Right')
  assert.equal(both.nodes[0].reply, both.messages[1])
  assert.equal(both.nodes[1].reply, both.reply)
  a.drop()
  const withdrawn = await until(store, ({ nodes }) => !nodes[0].reply)
  assert.deepEqual(linesOf(withdrawn), ['user: go', 'b (pending): Right'])
  assert.equal(withdrawn.reply, both.reply)
  aAgain.say('Better')
  await shows(store, 'a (pending): Better')
  await store.stop()
  await sending
  assert.deepEqual(screen(store), ['user: go', 'a (stopped): Better', 'b (stopped): Right'])
  assert.deepEqual([statusOf(store), statuses(store)], ['idle', 'a stopped,b stopped'])
})

test('a node asks while another speaks, and a stop ends both', async () => {
  const b = openResponse()
  const a = node('a', [calls('work')], { tools: [countingTool('work').tool], interventions: [new HumanInTheLoop()] })
  const store = getAgentStore(new Graph({ nodes: [a, fedNode('b', b)], edges: [] }))
  void store.send('go')
  b.say('Half')
  const { approvals, busy } = await shows(store, 'a (pending): [work paused]', 'b (pending): Half')
  assert.deepEqual([approvals[0].node, busy], ['a', true])
  await store.stop()
  assert.deepEqual(screen(store), ['user: go', 'a (stopped): [work abandoned]', 'b (stopped): Half'])
  assert.deepEqual([statusOf(store), statuses(store)], ['idle', 'a stopped,b stopped'])
})

test('a cycle shows each visit, and a limit is a failure that retry() does not run again', async () => {
  const nodes = [node('a', ['A1', 'A2']), node('b', ['B1'])]
  const edges = [
    ['a', 'b'],
    ['b', 'a'],
  ]
  const store = getAgentStore(new Graph({ nodes, edges, sources: ['a'], maxSteps: 3 }))
  await store.send('go')
  assert.match(store.getSnapshot().status.error.message, /maxSteps/)
  await store.retry()
  assert.deepEqual([statusOf(store), ...screen(store)], ['idle', 'user: go', 'a: A1', 'b: B1', 'a: A2'])
})

test('a node that waits to try again says so', async () => {
  const store = getAgentStore(chain([node('a', undefined, { faults: [503], retryStrategy: waiting(20_000) })]))
  void store.send('go')
  await until(store, ({ status, nodes }) => status.type === 'retrying' && nodes[0].status === 'retrying')
  await store.stop()
})

test('a node that fails fails the chat, and retry() carries on only that one', async () => {
  const nodes = [node('a', ['A']), node('b', ['One two three four'], { faults: ['drop'] }), node('c')]
  const store = getAgentStore(chain(nodes))
  await store.send('go')
  assert.equal(store.getSnapshot().status.error.name, 'ModelNetworkError')
  assert.equal(statuses(store), 'a complete,b failed,c pending')
  assert.match(screen(store)[2], /^b \(failed\): One/)
  await store.retry()
  assert.deepEqual(screen(store), ['user: go', 'a: A', 'b: One two three four', 'c: C'])
})

for (const durable of [true, false]) {
  test(`approvals of two nodes, one nested, outlast a reload, with durable: ${durable}`, async () => {
    const [storage, paid] = [new InMemoryStorage(), []]
    const pay = tool({
      name: 'pay',
      description: 'Pays',
      inputSchema: z.object({ sum: z.number() }),
      callback: ({ sum }) => paid.push(sum),
    })
    const payer = () =>
      node('a', afterTool(calls('pay', { sum: 9 }), 'Done'), { tools: [pay], interventions: [new HumanInTheLoop()] })
    const open = () => {
      const nodes = [payer(), chain([payer()], { id: 'team' })]
      return getAgentStore(new Graph({ nodes, edges: [], ...sessionIn(storage, durable) }))
    }
    const before = open()
    await before.send('go')
    const store = open()
    const { approvals } = await loaded(store)
    assert.deepEqual(kept(store), kept(before))
    assert.deepEqual([statusOf(store), statuses(store)], ['paused', 'a paused,team paused,team/a paused'])
    assert.deepEqual(screen(store), ['user: go', 'a (pending): [pay paused]', 'team/a (pending): [pay paused]'])
    const [outer, inner] = ['a', 'team/a'].map((id) => approvals.find(({ node }) => node === id))
    assert.equal(inner.toolUseId, 'call_0')
    await assert.rejects(store.approve(inner.id, { input: { sum: 'all' } }), /cannot take this input/)
    await store.approve(inner.id, { input: { sum: 5 } })
    await store.deny(outer.id, { reason: 'Too much' })
    assert.deepEqual(paid, [5])
    assert.deepEqual(screen(store), ['user: go', 'a: [pay denied]', 'a: Done', 'team/a: [pay success]', 'team/a: Done'])
    assert.match(JSON.stringify(store.getSnapshot().messages[1].parts[0].result), /Too much/)
    await until(before, (state) => !state.busy && String(linesOf(state)) === String(screen(store)))
  })
}

/** Resumes a chat from each write that left it unfinished, and gives the stores. */
async function resumedAtEachWrite(open) {
  const [storage, cuts, stores] = [new InMemoryStorage(), [], []]
  const write = storage.write.bind(storage)
  let last = Promise.resolve()
  storage.write = (...args) =>
    (last = last.then(() => write(...args)).then(async () => cuts.push(await copyOf(storage))))
  await open(storage).send('go')
  for (const cut of cuts) {
    const store = open(cut)
    const { status, nodes = [] } = await loaded(store)
    if (status.type !== 'unfinished') continue
    assert.ok(nodes.every((each) => each.status !== 'running'))
    await store.resume()
    const again = open(cut)
    await loaded(again)
    assert.deepEqual(kept(again), kept(store))
    stores.push(store)
  }
  assert.ok(stores.length > 5)
  return stores
}

const worker = (id) => node(id, afterTool(calls('work'), id.toUpperCase()), { tools: [countingTool('work').tool] })

test('a reload at any write shows every finished node, and resume() ends the chat as if it had not been cut', async () => {
  const nodes = () => [node('a'), worker('b'), chain([node('c')], { id: 'team' })]
  for (const store of await resumedAtEachWrite((storage) => getAgentStore(chain(nodes(), sessionIn(storage))))) {
    assert.match(String(screen(store)), /^user: go,a: A,b: \[work (success|error)\],b: B,team\/c: C$/)
    assert.equal(statuses(store), 'a complete,b complete,team complete,team/c complete')
  }
})

test("a reload at any write shows each of a swarm's messages once", async () => {
  const hands = (id, output) => node(id, () => calls('strands_structured_output', output))
  const nodes = () => [hands('a', { agentId: 'b', message: 'Yours' }), hands('b', { message: 'Done' })]
  const open = (storage) => getAgentStore(new Swarm({ nodes: nodes(), maxSteps: 5, ...sessionIn(storage) }))
  for (const store of await resumedAtEachWrite(open))
    assert.deepEqual(screen(store), ['user: go', 'a: Yours', 'b: Done'])
})

test('a reload at any write shows each reply of an agent that is a tool once', async () => {
  const open = (storage) => {
    const tools = [worker('b').asTool({ name: 'b', description: 'Helps' })]
    return getAgentStore(node('a', afterTool(calls('b', { input: 'x' }), 'A'), { tools, ...sessionIn(storage) }))
  }
  for (const store of await resumedAtEachWrite(open)) {
    const { steps } = store.getSnapshot().messages.at(-2).parts[0]
    assert.match(String(steps.map(line)), /^user: x,assistant: \[work (success|error)\],assistant: B$/)
  }
})

test('another tab follows the nodes as they speak, and can stop them', async () => {
  const [storage, a, b] = [new InMemoryStorage(), openResponse(), openResponse()]
  const open = () =>
    getAgentStore(new Graph({ nodes: [fedNode('a', a), fedNode('b', b)], edges: [], ...sessionIn(storage) }))
  const [first, second] = [open(), open()]
  const alive = setInterval(() => {}, 1000)
  await loaded(second)
  const sending = first.send('go')
  a.say('Left')
  b.say('Right')
  await shows(second, 'a (pending): Left', 'b (pending): Right')
  await Promise.all([second.stop(), sending]).finally(() => clearInterval(alive))
  assert.deepEqual(screen(second), ['user: go', 'a (stopped): Left', 'b (stopped): Right'])
})

test("a swarm's agents show what they hand on, as it arrives", async () => {
  const last = openResponse()
  const first = node('a', [calls('strands_structured_output', { agentId: 'b', message: 'Yours' })])
  const store = getAgentStore(new Swarm({ nodes: [first, fedNode('b', last)] }))
  const sending = store.send('go')
  const piece = (fields) => last.write(chat.chunk({ tool_calls: [{ index: 0, ...fields }] }))
  piece({ id: 'out', function: { name: 'strands_structured_output', arguments: '{"message":"All ' } })
  const { reply } = await shows(store, 'b (pending): All ')
  piece({ function: { arguments: 'done"}' } })
  last.finish('tool_calls')
  await sending
  assert.deepEqual(screen(store), ['user: go', 'a: Yours', 'b: All done'])
  assert.equal(store.getSnapshot().messages[2].id, reply.id)
})

test('a run from before the store, a node that is no agent, and hooks that ask and skip', async () => {
  class Stamp extends Node {
    // biome-ignore lint/correctness/useYield: it has no events
    async *handle() {
      return { content: [{ text: 'Stamped' }] }
    }
  }
  const graph = chain([node('a'), new Stamp('stamp', {})])
  await graph.invoke('before')
  const store = getAgentStore(graph)
  await loaded(store)
  assert.deepEqual(screen(store), ['user: before', 'a: A', 'stamp: Stamped'])
  graph.addHook(BeforeNodeCallEvent, (event) => {
    event.cancel = event.nodeId === 'stamp' && !event.interrupt({ name: 'sure' })
  })
  await store.send('now')
  const [approval] = store.getSnapshot().approvals
  assert.deepEqual([approval.node, statuses(store)], ['stamp', 'a complete,stamp paused'])
  await store.deny(approval.id)
  assert.deepEqual([statusOf(store), statuses(store)], ['idle', 'a complete,stamp skipped'])
})

test('the hooks take a graph', async () => {
  const graph = chain([node('a')])
  assert.equal(renderToString(createElement(() => useAgent(graph).nodes[0].status)), 'pending')
  const scope = effectScope()
  const { nodes, send, agent } = scope.run(() => useInVue(ref(graph)))
  await send('go')
  await new Promise((resolve) =>
    watch(nodes, () => nodes.value[0].status === 'complete' && resolve(), { immediate: true }),
  )
  assert.equal(nodes.value[0].status, 'complete')
  assert.equal(agent.value, graph)
  scope.stop()
})

test('the inspector has a step for each node, and a run that is carried on stays one', async () => {
  const graph = chain([node('a'), chain([node('b')], { id: 'team' })])
  const recorder = new Recorder(graph)
  recorder.inject(['ok', 503])
  await graph.invoke('go')
  await graph.resume()
  const outline = ({ kind, name, outcome, steps }) => [
    ...(kind === 'node' ? [`${name} ${outcome}`] : kind === 'attempt' ? [outcome] : []),
    ...steps.flatMap(outline),
  ]
  const [run, other] = recorder.runs
  assert.deepEqual([run.outcome, run.texts.input, run.texts.output, other], ['success', 'go', 'B', undefined])
  assert.equal(String(outline(run)), 'a success,success,team error,b error,error,team success,b success,success')
})
