// A stall is the server's silence. Time that the page spends elsewhere is not.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, ModelStreamUpdateEvent } from 'belay-agents'
import { hang, newEndpoint, Simulation } from '../../test-support/faults/simulation.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const STALL_MS = 10_000
const HOUR_MS = 3_600_000

// One for each stall clock: the native one, and that of a wrapped provider.
for (const protocol of [PROTOCOLS.chat, PROTOCOLS.vercel]) {
  const { wire } = protocol
  const frames = wire.textReply('One, ', 'two, ', 'three.')

  async function setUp(t, options = { stallTimeoutMs: STALL_MS }) {
    const model = await protocol.belay({ url: newEndpoint(), ...options })
    return { page: new Simulation(t), agent: new Agent({ model, retryStrategy: null }) }
  }

  async function assertAnswers(page, agent) {
    assert.equal(String(await page.settle(agent.invoke('Count.'))), 'One, two, three.')
  }

  describe(protocol.name, () => {
    test('silence is a stall after 600 s by default, and the request is aborted', async (t) => {
      const { page, agent } = await setUp(t, {})
      page.respond = hang
      const error = await page.settle(agent.invoke('Count.'))
      assert.deepEqual([error.kind, page.now], ['stalled', 600_000])
      assert.match(error.message, /600000 ms.*stallTimeoutMs/)
      assert.ok(page.requests[0].init.signal.aborted)
      assert.equal(page.pendingTimers, 0)
    })

    test('each piece of the reply starts the clock again', async (t) => {
      const { page, agent } = await setUp(t)
      // A wrapped provider makes no stream part of some frames.
      page.respond = () => page.stream(wire, frames, STALL_MS * (protocol.wraps ? 0.45 : 0.99))
      await assertAnswers(page, agent)
      assert.ok(page.now > 2 * STALL_MS)
    })

    test('a consumer that takes an hour over each event sees no stall', async (t) => {
      const { page, agent } = await setUp(t)
      page.respond = () => page.stream(wire, frames, 100)
      async function consume() {
        for await (const event of agent.stream('Count.')) {
          if (event.type === 'agentResultEvent') return String(event.result)
          await page.after(HOUR_MS)
        }
      }
      assert.equal(await page.settle(consume()), 'One, two, three.')
    })

    test('nor does a hook that takes as long', async (t) => {
      const { page, agent } = await setUp(t)
      page.respond = () => page.stream(wire, frames, 100)
      agent.addHook(ModelStreamUpdateEvent, () => page.after(HOUR_MS))
      await assertAnswers(page, agent)
    })

    test('a background tab, whose timers fire once a minute, sees no stall', async (t) => {
      const { page, agent } = await setUp(t)
      page.timerStepMs = 60_000
      page.respond = () => page.stream(wire, frames, STALL_MS * 0.45)
      await page.settle(page.after(50_000))
      await assertAnswers(page, agent)
    })

    for (const share of [0.1, 0.4, 0.6, 0.9]) {
      test(`a laptop that sleeps ${share * 100}% into a silence gives the server time to resume`, async (t) => {
        const { page, agent } = await setUp(t)
        const sleepAtMs = STALL_MS * share
        page.respond = () => page.stream(wire, frames, (index) => (index === 2 ? sleepAtMs + HOUR_MS + 2000 : 0))
        page.at(sleepAtMs, () => page.suspend(HOUR_MS))
        await assertAnswers(page, agent)
      })
    }

    test('a connection that died in that sleep is still found out', async (t) => {
      const { page, agent } = await setUp(t)
      page.respond = hang
      page.at(1000, () => page.suspend(HOUR_MS))
      assert.equal((await page.settle(agent.invoke('Count.'))).kind, 'stalled')
      assert.ok(page.now <= HOUR_MS + 1000 + STALL_MS)
    })

    test('a timeout too long for a timer does not fire at once', async (t) => {
      const { page, agent } = await setUp(t, { stallTimeoutMs: Number.MAX_SAFE_INTEGER })
      page.respond = () => page.stream(wire, frames, HOUR_MS)
      await assertAnswers(page, agent)
    })
  })
}
