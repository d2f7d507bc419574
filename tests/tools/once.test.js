// A tool runs at most once, only as it was approved, and never after Stop.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setImmediate as tick } from 'node:timers/promises'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, reply, text, toolUse } from '../../test-support/agents/script.js'

const { AfterToolCallEvent, BeforeToolCallEvent, SessionManager, ToolResultEvent } = belay

const answer = ({ id }, response = true) => [{ interruptResponse: { interruptId: id, response } }]
const never = () => new Promise(() => {})

/** `paid` has the input of each run of the tool. */
function paying(config, replies = [calls('pay')]) {
  const paid = []
  const tools = [toolOf(belay, 'pay', (input) => paid.push({ ...input }) && 'paid'), toolOf(belay, 'mail')]
  return { paid, agent: agentOf(belay, replies, { tools, ...config }) }
}

const durably = (storage = new InMemoryStorage()) => new SessionManager({ storage, durable: true })

test('an edit in place is made once, though its hook runs again after the pause', async () => {
  const { agent, paid } = paying({ interventions: [new HumanInTheLoop()] })
  agent.addHook(BeforeToolCallEvent, ({ toolUse }) => {
    toolUse.input.n *= 100
  })
  const [asked] = (await agent.invoke('Pay')).interrupts
  assert.match(asked.reason, /\{"n":100\}$/)
  await agent.invoke(answer(asked))
  assert.deepEqual(paid, [{ n: 100 }])
})

test('a call that is no longer the one which was shown is asked about again', async () => {
  const { agent, paid } = paying({ interventions: [new HumanInTheLoop()] })
  let account = 'savings'
  agent.addHook(BeforeToolCallEvent, ({ toolUse }) => {
    toolUse.input = { account }
  })
  const [first] = (await agent.invoke('Pay')).interrupts
  account = 'company'
  const [second] = (await agent.invoke(answer(first))).interrupts
  assert.match(second.reason, /company/)
  assert.deepEqual(paid, [])
  await agent.invoke(answer(second))
  assert.deepEqual(paid, [{ account: 'company' }])
})

test('a no cannot be turned into a yes', async () => {
  const { agent, paid } = paying()
  agent.addHook(BeforeToolCallEvent, (event) => {
    event.cancel = !event.interrupt({ name: 'boss' })
    event.interrupt({ name: 'account' })
  })
  const [boss] = (await agent.invoke('Pay')).interrupts
  const [account] = (await agent.invoke(answer(boss, false))).interrupts
  await assert.rejects(agent.invoke(answer(boss, true)), /answered already/)
  assert.equal((await agent.invoke([...answer(boss, false), ...answer(account)])).stopReason, 'endTurn')
  assert.deepEqual(paid, [])
})

test('of calls that share an id, the one that is asked about is the one that runs', async () => {
  const paid = []
  async function pay({ n }, { interrupt }) {
    if (n === 1000) await tick()
    return interrupt({ name: 'sure', reason: n }) && paid.push(n)
  }
  const both = reply('toolUse', toolUse('pay', 'same', '{"n":1000}'), toolUse('pay', 'same', '{"n":1}'))
  const agent = agentOf(belay, [both], { tools: [toolOf(belay, 'pay', pay)] })
  const [asked] = (await agent.invoke('Pay')).interrupts
  await agent.invoke(answer(asked))
  assert.deepEqual(paid, [asked.reason])
})

test('Stop does not wait for an open question', { timeout: 60_000 }, async () => {
  const ask = () => tick().then(() => agent.cancel() ?? never())
  const { agent, paid } = paying({ interventions: [new HumanInTheLoop({ ask })] })
  assert.equal((await agent.invoke('Pay')).stopReason, 'cancelled')
  assert.deepEqual(paid, [])
})

test('Stop while the start is being stored keeps the tool from running', async () => {
  const storage = new InMemoryStorage()
  const write = storage.write.bind(storage)
  storage.write = (key, data) => {
    if (Buffer.from(data).includes('"started"')) agent.cancel()
    return write(key, data)
  }
  const { agent, paid } = paying({ sessionManager: durably(storage) })
  assert.equal((await agent.invoke('Pay')).stopReason, 'cancelled')
  assert.deepEqual(paid, [])
})

test("a tool that is stored as started does not wait for another call's hook", async () => {
  const { agent, paid } = paying({ sessionManager: durably() }, [calls('pay', 'mail')])
  let paidMeanwhile
  agent.addHook(BeforeToolCallEvent, async ({ toolUse }) => {
    if (toolUse.name !== 'mail') return
    await tick()
    paidMeanwhile = paid.length
  })
  await agent.invoke('Pay')
  assert.equal(paidMeanwhile, 1)
})

for (const [eventClass, result] of [
  [ToolResultEvent, /^user: paid$/],
  // The hook may be a guard, so a result that it never passed is not sent.
  [AfterToolCallEvent, /outcome is unknown/],
]) {
  for (const goOn of [(agent) => agent.resume(), (agent) => agent.invoke('Again')]) {
    test(`after a ${eventClass.name} hook throws, the model learns of the call: ${goOn}`, async () => {
      const { agent, paid } = paying()
      const remove = agent.addHook(eventClass, () => Promise.reject(boom()))
      await assert.rejects(agent.invoke('Pay'), /boom/)
      assert.deepEqual([agent.unfinished, transcript(agent.messages)], [true, ['user: Pay']])
      remove()
      await goOn(agent)
      assert.match(transcript(agent.messages)[2], result)
      assert.equal(paid.length, 1)
    })
  }
}

/** The result that a parent gets from calling this child. */
async function resultFrom(child, options) {
  const asks = reply('toolUse', toolUse('child', 'c1', '{"input":"Go"}'))
  const parent = agentOf(belay, [asks], { tools: [child.asTool({ name: 'child', ...options })] })
  await parent.invoke('Go')
  const [{ status, content }] = parent.messages[2].content
  return `${status}: ${content.map((block) => block.text).join(' ')}`
}

test('a child that fails says which tools it had run', async () => {
  const { agent } = paying({}, [calls('pay'), [boom()]])
  assert.equal(await resultFrom(agent), 'error: Error: boom\nBefore that, it ran these tools: pay.')
})

test("a child's half answer is an error, also for a delegate", async () => {
  for (const delegate of [false, true]) {
    const child = agentOf(belay, [reply('modelContextWindowExceeded', text('First,'))])
    const expected = 'error: The agent stopped early: modelContextWindowExceeded. First,'
    assert.equal(await resultFrom(child, { delegate }), expected)
  }
})

test('a child with a session has to keep its context', () => {
  const child = agentOf(belay, [], { name: 'child', sessionManager: durably() })
  assert.throws(() => child.asTool(), /preserveContext/)
  assert.equal(child.asTool({ preserveContext: true }).name, 'child')
})
