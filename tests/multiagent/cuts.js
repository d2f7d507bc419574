// Random graphs and swarms, with faults and approvals, cut off at each write and carried on in a new page.
import assert from 'node:assert/strict'
import { InMemoryStorage } from 'belay-agents/storage'
import { messageStart, reply, says, text, toolUse } from '../../test-support/agents/script.js'
import { seeded, spread } from '../../test-support/random.js'
import { storageWith } from '../../test-support/storage.js'
import { answering, belay, hands, textOf } from './cast.js'

const hash = (words) => [...words].reduce((sum, letter) => (Math.imul(sum, 31) + letter.charCodeAt(0)) >>> 0, 7)

/** Plain data. Its result does not depend on the order in which parallel nodes end. */
function randomShape(seed) {
  const { below, pick, some } = seeded(spread(seed))
  let count = 0
  const agent = () => ({
    id: `n${count++}`,
    turns: some(2, () => [pick(['act', 'read', 'pay']), ...some(1, () => pick(['act', 'pay']))]),
    fault: pick([null, null, 'dropped', 'failed']),
    ticks: below(4),
    isGated: below(5) === 0,
    preserveContext: below(3) === 0,
  })
  const kinds = {
    swarm: () => ({ kind: 'swarm', nodes: [agent(), agent()], handoffs: 1 + below(2) }),
    cycle: () => ({ kind: 'cycle', nodes: [agent(), agent()] }),
    graph(depth) {
      const node = () => (depth > 0 && below(4) === 0 ? shape(depth - 1) : agent())
      const nodes = [node(), node(), ...some(depth + 1, node)]
      const edges = nodes.flatMap((target, index) =>
        nodes.slice(0, index).flatMap((source) => (below(5) < 2 ? [[source.id, target.id, below(4) === 0]] : [])),
      )
      return { kind: 'graph', nodes, edges, maxConcurrency: pick([2, 9]) }
    },
  }
  const shape = (depth) => ({ id: `g${count++}`, ...kinds[pick(['graph', 'graph', 'swarm', 'cycle'])](depth) })
  return shape(1)
}

/** What has happened outside the page, which a cut does not undo. */
const newWorld = () => ({ ran: [], results: [], faults: [], asked: [], finished: [] })

/** Answers from its history alone. Every node uses the same call ids, as small models do. */
function modelOf(node, world, answer) {
  return new (class extends belay.Model {
    updateConfig() {}
    getConfig() {
      return { modelId: 'cast', contextWindowLimit: 100_000 }
    }
    async *stream(messages) {
      const inputs = messages.filter(({ role, content }) => role === 'user' && content[0].text)
      const visit = `${node.id}#${hash(inputs.map(textOf).join())}`
      const turn = (messages.length - 1 - messages.indexOf(inputs.at(-1))) / 2
      assert.ok(!world.finished.includes(visit), `${visit} had finished`)
      world.asked.push(visit)
      for (let tick = 0; tick < node.ticks; tick++) await new Promise(setImmediate)
      const tools = node.turns[turn]
      if (!tools && node.fault && !world.faults.includes(visit)) {
        world.faults.push(visit)
        yield* [messageStart, ...text('half')]
        throw node.fault === 'dropped' ? new belay.ModelThrottledError('boom') : new Error('boom')
      }
      const call = (name, n) =>
        toolUse(name, `call${turn}-${n}`, JSON.stringify({ key: `${visit} ${name} ${turn}-${n}` }))
      yield* tools ? reply('toolUse', ...tools.map(call)) : answer(visit, textOf(inputs.at(-1)))
    }
  })()
}

function agentOf(node, world, answer = (visit) => says(visit)) {
  const tools = ['act', 'read', 'pay'].map((name) =>
    belay.tool({
      name,
      description: 'A tool.',
      idempotent: name === 'read',
      needsApproval: name === 'pay',
      async callback({ key }) {
        world.ran.push(key)
        await new Promise(setImmediate)
        return key
      },
    }),
  )
  const retryStrategy = new belay.DefaultModelRetryStrategy({ backoff: new belay.ConstantBackoff({ delayMs: 0 }) })
  const agent = new belay.Agent({ id: node.id, model: modelOf(node, world, answer), tools, retryStrategy })
  return { agent, preserveContext: node.preserveContext }
}

export function build(shape, world = newWorld(), options = {}) {
  const { id, kind, nodes } = shape
  const [first, second] = nodes.map((node) => node.id)
  const members = () => nodes.map((node) => (node.kind ? build(node, world) : agentOf(node, world)))
  const passing = (node) => (visit, input) => {
    const left = Number(/^left (\d)/.exec(input)?.[1] ?? shape.handoffs)
    return hands({
      ...(left > 0 && { agentId: node.id === first ? second : first }),
      message: `left ${left - 1} ${visit}`,
    })
  }
  const condition = (source, target) => (state) => hash(target + textOf(state.node(source))) % 3 > 0
  const again = (state) => state.node(second).results.length < 2
  const made = {
    swarm: () => new belay.Swarm({ id, nodes: nodes.map((node) => agentOf(node, world, passing(node))), ...options }),
    cycle: () => {
      const edges = [[first, second], { source: second, target: first, handler: again }]
      return new belay.Graph({ id, nodes: members(), edges, sources: [first], ...options })
    },
    graph: () => {
      const edges = shape.edges.map(([source, target, isConditional]) =>
        isConditional ? { source, target, handler: condition(source, target) } : [source, target],
      )
      return new belay.Graph({ id, nodes: members(), edges, maxConcurrency: shape.maxConcurrency, ...options })
    },
  }[kind]()
  made.addHook(belay.BeforeNodeCallEvent, (event) => {
    if (nodes.find((node) => node.id === event.nodeId).isGated) event.interrupt({ name: 'go' })
  })
  made.addHook(belay.NodeResultEvent, ({ nodeId, result }) => {
    const visit = world.asked.findLast((each) => each.startsWith(`${nodeId}#`))
    if (result.status === 'COMPLETED' && visit) world.finished.push(visit)
  })
  made.addHook(belay.NodeStreamUpdateEvent, ({ inner: { event } }) => {
    if (event.type === 'toolResultEvent') world.results.push(event.result.content[0].text ?? '')
  })
  return made
}

const brief = (result) => result.structuredOutput?.message ?? textOf(result)

/** Does what a page does when it loads: whatever is left. Questions are answered one at a time. */
export async function carryOn(shape, storage, world = newWorld()) {
  const sessionManager = new belay.SessionManager({ storage, durable: true })
  const run = build(shape, world, { sessionManager })
  await run.initialize()
  const state = new belay.MultiAgentState()
  let hasBegun = await sessionManager.restoreSnapshot({ target: run, state })
  for (let round = 0; !hasBegun || run.unfinished || run.pendingInterrupts.length > 0; round++) {
    assert.ok(round < 200, 'it goes on for ever')
    const interrupts = run.pendingInterrupts.slice(0, 1)
    const invoked = run.unfinished ? run.resume() : run.invoke(hasBegun ? answering({ interrupts }, true) : 'task')
    hasBegun = true
    await invoked.catch((error) => assert.match(error.message, /disk is full/))
  }
  await sessionManager.restoreSnapshot({ target: run, state })
  return { ...world, outcome: state.results.map((each) => `${each.status} ${brief(each)}`).sort() }
}

/** Gives how many cuts it tried. With `every`, it tries only one write in so many. */
export async function checkCuts(seed, every = 1) {
  const shape = randomShape(seed)
  const [storage, world, cuts, contents] = [new InMemoryStorage(), newWorld(), [], {}]
  for (const method of ['write', 'delete']) {
    const call = storage[method].bind(storage)
    storage[method] = async (key, data) => {
      await new Promise(setImmediate)
      if (data) cuts.push({ contents: { ...contents }, world: structuredClone(world) })
      if (data) contents[key] = data
      else delete contents[key]
      return call(key, data)
    }
  }
  const uncut = await carryOn(shape, storage, world)
  assert.ok(uncut.outcome.length > 0 && uncut.outcome.every((each) => each.startsWith('COMPLETED')), `seed ${seed}`)
  assert.deepEqual(uncut.ran, [...new Set(uncut.ran)], `seed ${seed}`)

  const check = ({ outcome, ran, results }, before, where) => {
    assert.deepEqual(outcome, uncut.outcome, where)
    const repeated = ran.filter((key, index) => ran.indexOf(key) !== index)
    assert.deepEqual(
      repeated.filter((key) => !key.includes(' read ') || before.includes(key)),
      [],
      where,
    )
    assert.deepEqual(
      ran.filter((key) => !uncut.ran.includes(key)),
      [],
      where,
    )
    // A tool whose start was stored may never have run. Its model is told so.
    const unknown = results.filter((said) => said.includes('unknown')).length
    assert.ok(uncut.ran.filter((key) => !ran.includes(key)).length <= unknown, where)
  }
  const tried = [...cuts.entries()].filter(([index]) => (index + seed) % every === 0)
  for (const [index, cut] of tried) {
    const seen = [...cut.world.results]
    check(await carryOn(shape, await storageWith(cut.contents), cut.world), seen, `seed ${seed}, cut at ${index}`)
  }

  const failing = seeded(spread(seed)).below(cuts.length)
  const flaky = new InMemoryStorage()
  const write = flaky.write.bind(flaky)
  let writes = 0
  flaky.write = (...args) => (writes++ === failing ? Promise.reject(new Error('The disk is full')) : write(...args))
  check(await carryOn(shape, flaky), [], `seed ${seed}, write ${failing} fails`)
  return tried.length
}
