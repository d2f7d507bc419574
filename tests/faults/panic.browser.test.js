// A panic fails every live run, stops what they had going, and leaves the next invocation to work.
// In Node, an uncaught error fails this file by itself.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { Agent } from 'belay-agents'
import { startBrowser } from '../../test-support/browser.js'
import { refuse, TRANSIENT } from '../../test-support/faults/faults.js'
import { expectedOf } from '../../test-support/faults/script.js'
import { startFaultServer } from '../../test-support/faults/server.js'
import { hang, newEndpoint, Simulation, unreachable } from '../../test-support/faults/simulation.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { collect } from './gc.js'
import { newPanickingModel, panicAmongRuns } from './panic-scene.js'

const FAULTS = {
  stall: TRANSIENT['a stall in mid-body'],
  wait: refuse('throttle', { headers: { 'retry-after': '60' } }),
}
const RUNS = ['streaming', 'wrapped', 'waiting', 'in a tool', 'outer', 'inner', 'panicking', 'unpulled']
const RESTARTED = /^Belay's runtime failed \(.+\) and has been restarted\. The conversation is intact: invoke again\.$/
const PATIENCE = { timeout: 180_000 }

async function assertSurvivesTwice(t, play) {
  const server = await startFaultServer(PROTOCOLS.bedrock, { strike: ({ prompt }) => FAULTS[prompt] })
  t.after(() => server.close())
  for (const isNested of [false, true]) {
    const { errors, aborted, answers } = await play({ url: server.url, isNested })
    assert.deepEqual(Object.keys(errors), RUNS)
    for (const message of Object.values(errors)) assert.match(message, RESTARTED)
    assert.match(errors.panicking, /a panic at /)
    assert.deepEqual(aborted, isNested ? [true, true, true] : [true, true])
    assert.deepEqual(new Set(answers), new Set([expectedOf('knots').answer]))
    await server.until(({ open }) => open === 0)
  }
}

test('in Node, twice in a row', PATIENCE, async (t) => {
  await assertSurvivesTwice(t, panicAmongRuns)
  // The old instances' handles have finalizers.
  await collect()
})

test('in a page, twice in a row', PATIENCE, async (t) => {
  const browser = await startBrowser({ bundled: ['@ai-sdk/amazon-bedrock'] })
  t.after(() => browser.close())
  const page = await browser.newPage()
  const uncaught = []
  page.on('pageerror', (error) => uncaught.push(error))
  const play = async (scene) => (await import('/tests/faults/panic-scene.js')).panicAmongRuns(scene)
  await assertSurvivesTwice(t, (scene) => page.evaluate(play, scene))
  await page.requestGC()
  assert.deepEqual(uncaught, [])
})

test('no timer, listener or probe outlives it', PATIENCE, async (t) => {
  const page = new Simulation(t)
  page.respond = (call) => (call.isProbe ? hang(call) : unreachable())
  const invoke = async (model) => new Agent({ model: await model }).invoke('Hi').catch((error) => error)
  page.setOnline(false)
  const probing = invoke(PROTOCOLS.chat.belay({ url: newEndpoint() }))
  const offline = invoke(PROTOCOLS.chat.belay({ url: 'https://model.test' }))
  const panicking = page.after(1000).then(() => invoke(newPanickingModel()))

  for (const { message } of await page.settle(Promise.all([probing, offline, panicking])))
    assert.match(message, RESTARTED)
  assert.equal(page.pendingTimers, 0)
  assert.deepEqual(
    page.probes.map(({ init }) => init.signal.aborted),
    [true, true, true],
  )
  // A listener of the old instance would throw.
  page.setOnline(true)
  page.dispatch('securitypolicyviolation')
})

test('a trap that is no panic is survived too', PATIENCE, async (t) => {
  const { wire, belay } = PROTOCOLS.chat
  const agent = new Agent({ model: await belay({ fetch: async () => wire.response(wire.textReply('Hello')) }) })
  // An exception that Rust does not catch tears through its stack, as running out of memory does.
  const broken = t.mock.method(globalThis, 'setTimeout', () => assert.fail('There are no timers.'))
  await assert.rejects(agent.invoke('Hi'), { message: RESTARTED })
  broken.mock.restore()
  assert.equal(String(await agent.invoke([])), 'Hello')
})

test('no export returns a bare reference, which can crash Node 20 (see `Returned` in Rust)', () => {
  const signatures = readFileSync(new URL('../../target/generated/wasm/belay.d.ts', import.meta.url), 'utf8')
  assert.match(signatures, /readonly task_poll: /)
  assert.equal(signatures.match(/readonly .* => any;/g), null)
})
