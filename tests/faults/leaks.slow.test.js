// Whatever Rust holds is a root for the garbage collector, so a run that it kept would keep its agent for ever.
import assert from 'node:assert/strict'
import { getEventListeners } from 'node:events'
import { describe, test } from 'node:test'
import { Agent, BeforeModelCallEvent, ConstantBackoff, DefaultModelRetryStrategy, tool } from 'belay-agents'
import { lookUp, replyTo } from '../../test-support/faults/script.js'
import { unreachable } from '../../test-support/faults/simulation.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { collect } from './gc.js'
import { newPanickingModel } from './panic-scene.js'

const AGENTS = 20

/** The engine may keep the last object or two in a register or a cache. A leak keeps them all. */
const STRAGGLERS = 2

/** An agent whose hook, tool and `fetch` all capture it. `fault` may answer in the model's place. */
async function newAgent(protocol, fault) {
  async function fetch(_, init) {
    agent.appState.set('isBusy', true)
    const { reply } = replyTo(protocol.turns(JSON.parse(init.body)))
    return fault?.(init) ?? protocol.wire.response(protocol.wire.reply(reply))
  }
  const agent = new Agent({
    model: await protocol.belay({ fetch }),
    tools: [tool({ ...lookUp([]), callback: () => agent.name })],
    retryStrategy: new DefaultModelRetryStrategy({ maxAttempts: 2, backoff: new ConstantBackoff({ delayMs: 0 }) }),
  })
  agent.addHook(BeforeModelCallEvent, () => agent.appState.set('isBusy', false))
  return agent
}

/** Pulls up to an event of that type, and drops the iterator without ending it. */
async function abandonAt(type, agent, options) {
  const events = agent.stream('knots', options)
  while ((await events.next()).value.type !== type);
}

/** Has `use` make and run an agent, many times, and gives how many of those agents can be collected no more. */
async function survivorsOf(use) {
  const agents = await Promise.all(Array.from({ length: AGENTS }, async () => new WeakRef(await use())))
  const count = () => agents.filter((agent) => agent.deref()).length
  await collect(() => count() <= STRAGGLERS)
  return count()
}

async function assertCollected(use) {
  const survivors = await survivorsOf(use)
  assert.ok(survivors <= STRAGGLERS, `${survivors} of ${AGENTS} agents survived`)
}

test('an agent that is held is counted', async () => {
  const held = []
  assert.equal(await survivorsOf(async () => held[held.push(await newAgent(PROTOCOLS.chat)) - 1]), held.length)
})

for (const protocol of [PROTOCOLS.chat, PROTOCOLS.vercel]) {
  const after = (play, fault) => async () => {
    const agent = await newAgent(protocol, fault)
    await play(agent)
    return agent
  }

  describe(`an agent on ${protocol.name} is collected`, () => {
    test('after a run', () => assertCollected(after((agent) => agent.invoke('knots'))))

    test('after a run that failed', () =>
      assertCollected(after((agent) => assert.rejects(agent.invoke('knots')), unreachable)))

    for (const type of ['beforeModelCallEvent', 'modelStreamUpdateEvent', 'beforeToolCallEvent', 'agentResultEvent']) {
      test(`when its iterator is dropped at ${type}`, () => assertCollected(after((agent) => abandonAt(type, agent))))
    }

    test('when its iterator is dropped in a reply that is still open, whose request then ends', async () => {
      let open = 0
      function holdOpen() {
        open++
        const frames = protocol.wire.textReply('One', 'Two').slice(0, 2)
        const start = (body) => frames.forEach((frame) => void body.enqueue(Buffer.from(frame)))
        return new Response(new ReadableStream({ start, cancel: () => void open-- }))
      }
      await assertCollected(after((agent) => abandonAt('modelStreamUpdateEvent', agent), holdOpen))
      if (!protocol.wraps) assert.ok(open <= STRAGGLERS, `${open} requests are open`)
    })

    test('after a run on a signal that lives on, which keeps no listener', async () => {
      const { signal } = new AbortController()
      await assertCollected(after((agent) => agent.invoke('knots', { cancelSignal: signal })))
      assert.deepEqual(getEventListeners(signal, 'abort'), [])
    })

    test('when its iterator is dropped on such a signal', async () => {
      const { signal } = new AbortController()
      await assertCollected(after((agent) => abandonAt('modelStreamUpdateEvent', agent, { cancelSignal: signal })))
      assert.equal(signal.aborted, false)
    })
  })
}

test('an agent is collected after a panic', () =>
  assertCollected(async () => {
    const agent = new Agent({ model: await newPanickingModel() })
    agent.addHook(BeforeModelCallEvent, () => agent.appState.set('isBusy', true))
    await assert.rejects(agent.invoke('Hi'), /runtime failed/)
    return agent
  }))
