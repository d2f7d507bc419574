// A plain session's tab loads the snapshot only when another tab has moved the conversation on.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, SessionManager } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { getAgentStore } from 'belay-agents/ui'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { copyOf, hang, hangIn, LATEST } from '../../test-support/storage.js'
import { countingTool, heard, loaded, screen, scripted, sessionIn, shout, until, untilReply } from './support.js'

const savingOn = (saveLatestOn, storage) => ({ sessionManager: new SessionManager({ storage, saveLatestOn }) })
const save = (target) => target.sessionManager.saveSnapshot({ target, isLatest: true })

test('a plain tab that nobody has overtaken keeps what it has not saved', async () => {
  const asking = () => ({ tools: [countingTool('pay').tool], interventions: [new HumanInTheLoop()] })
  for (const wasDurable of [false, true]) {
    const storage = new InMemoryStorage()
    const earlier = scripted([{ toolCalls: [{ name: 'pay' }] }], { ...sessionIn(storage, wasDurable), ...asking() })
    await earlier.store.send('a')
    await earlier.store.steer('b')
    const { agent, store } = scripted(shout, { ...sessionIn(await copyOf(storage), false), ...asking() })
    await loaded(store)
    // First over a snapshot that it has read, and then over one that it has written.
    for (const text of ['c', 'd']) {
      agent.appState.set('draft', text)
      await store.steer(text)
      assert.equal(agent.appState.get('draft'), text)
    }
  }
})

test('it keeps that after a slow write of its own, which a later one overtook', async () => {
  const late = hang()
  let writes = 0
  const storage = hangIn(new InMemoryStorage(), 'write', late.stuck, (key) => key === LATEST && ++writes === 1)
  const { agent, store, model } = scripted(shout, savingOn('trigger', storage))
  await store.send('a')
  const slow = save(agent)
  await late.reached
  await store.send('b')
  await save(agent)
  await store.send('c')
  await Promise.all([late.release(), slow])
  await store.send('d')
  assert.deepEqual(heard(model.calls.at(-1)), ['a', 'A', 'b', 'B', 'c', 'C', 'd'])
})

test('and when it saves while it reads', async () => {
  const [storage, late] = [new InMemoryStorage(), hang()]
  const { agent, store } = scripted(shout, savingOn('trigger', storage))
  await store.send('a')
  await save(agent)
  await store.send('b')
  const read = storage.read
  storage.read = async (key) => {
    if (key === LATEST) storage.read = read
    const data = await read.call(storage, key)
    if (key === LATEST) await late.stuck()
    return data
  }
  const sent = store.send('c')
  await late.reached
  await save(agent)
  agent.appState.set('draft', 'd')
  await Promise.all([late.release(), sent])
  assert.equal(agent.appState.get('draft'), 'd')
})

test('and when another tab saves the same conversation again', async () => {
  const storage = new InMemoryStorage()
  const here = scripted(shout, sessionIn(storage, false))
  await here.store.send('a')
  here.agent.appState.set('draft', 'b')
  const there = scripted(shout, sessionIn(storage, false))
  await loaded(there.store)
  there.agent.appState.set('other', true)
  await save(there.agent)
  await here.store.send('b')
  assert.equal(here.agent.appState.get('draft'), 'b')
})

test('a snapshot that the app loaded before there was a store outweighs what another tab has saved', async () => {
  const storage = new InMemoryStorage()
  const there = scripted(shout, sessionIn(storage, false))
  await there.store.send('a')
  const snapshot = there.agent.takeSnapshot({ preset: 'session' })
  const agent = new Agent({ model: new ScriptedModel({ replies: shout }), ...sessionIn(storage, false) })
  await agent.initialize()
  agent.loadSnapshot(snapshot)
  await there.store.send('b')
  const store = getAgentStore(agent)
  await loaded(store)
  await store.send('c')
  assert.deepEqual(screen(store), ['user: a', 'assistant: A', 'user: c', 'assistant: C'])
})

test('a snapshot from the middle of a run gives a tab that watches no second version of the prompt', async () => {
  const [storage, slow] = [new InMemoryStorage(), countingTool('pay', { held: true })]
  const replies = (call) => (shout(call) === 'PAY' ? { toolCalls: [{ name: 'pay' }] } : shout(call))
  const [here, there] = [0, 1].map(
    () => scripted(replies, { tools: [slow.tool], ...savingOn('message', storage) }).store,
  )
  await Promise.all([loaded(there), here.send('a')])
  await until(there, ({ messages, status }) => messages.length === 2 && status.type === 'idle')
  const sent = here.send('pay')
  const { messages } = await untilReply(there, '[pay running]')
  slow.release()
  await sent
  assert.equal(messages.at(-1).siblings.length, 1)
})
