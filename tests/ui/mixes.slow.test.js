// A person who does anything at any moment, on a network that fails.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { NullConversationManager } from 'belay-agents'
import { randomFaults } from 'belay-agents/testing'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { seeded } from '../../test-support/random.js'
import { countingTool, line, scripted } from './support.js'

async function play(seed) {
  const random = seeded(seed)
  const pick = (...options) => random.pick(options)
  let count = 0
  const calls = () => ({ text: `Turn ${count++}`, toolCalls: [{ name: pick('read', 'pay') }, { name: 'pay' }] })
  const { agent, store } = scripted(() => pick(() => `Answer ${count++} in a few words`, calls)(), {
    faults: randomFaults({ seed, rate: 0.3, faults: ['drop', 'cut', 'reset'] }),
    tools: [countingTool('read').tool, countingTool('pay').tool],
    interventions: [new HumanInTheLoop({ allowedTools: ['read'] })],
    conversationManager: new NullConversationManager(),
    retryStrategy: null,
  })

  const seen = new Map()
  const inputs = []
  for (let step = 0; step < 30; step++) {
    const state = store.getSnapshot()
    if (!seen.has(state)) seen.set(state, JSON.stringify(state))
    const answer = () => pick(store.approve, store.deny)(pick(...state.approvals).id)
    const send = () => store.send(`Input ${inputs.push(step)}`)
    const usual = state.approvals.length > 0 ? answer : state.busy ? () => {} : send
    const done = pick(usual, usual, usual, store.stop, store.retry, store.resume)()
    const ticks = pick(0, 3, 30, 300, 'all')
    if (ticks === 'all') await done
    else for (let tick = 0; tick < ticks; tick++) await undefined
  }
  await store.stop()
  return { agent, store, seen, inputs }
}

test('whatever is done, no input is lost, no snapshot changes, and what is shown as whole is the history', async () => {
  const statuses = new Set()
  for (let seed = 1; seed <= 40; seed++) {
    const { agent, store, seen, inputs } = await play(seed)
    const { messages } = store.getSnapshot()
    const whole = (messages) => messages.filter(({ status }) => status === 'complete').map(line)
    const fresh = scripted([], { messages: agent.messages }).store.getSnapshot()
    assert.deepEqual(whole(messages), whole(fresh.messages), `seed ${seed}`)
    assert.deepEqual(
      messages.filter(({ role }) => role === 'user').map(({ parts }) => parts[0].text),
      inputs.map((_, n) => `Input ${n + 1}`),
      `seed ${seed}`,
    )
    assert.ok(!messages.some(({ status }) => status === 'pending'), `seed ${seed}`)
    for (const [state, json] of seen) {
      assert.equal(JSON.stringify(state), json, `seed ${seed}`)
      const ids = [...state.messages, ...(state.reply ? [state.reply] : [])].map(({ id }) => id)
      assert.equal(new Set(ids).size, ids.length, `seed ${seed}`)
      statuses.add(state.status.type)
    }
  }
  assert.deepEqual([...statuses].sort(), ['failed', 'idle', 'loading', 'paused', 'streaming', 'unfinished'])
})
