// Two agents on one storage behave as two tabs.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, SessionManager } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { contentsOf } from '../../test-support/storage.js'
import { eventually, isCollected } from '../threads/support.js'
import {
  countingTool,
  fed,
  heard,
  idOf,
  kept,
  loaded,
  openResponse,
  screen,
  scripted,
  sessionIn,
  shout,
  until,
  untilReply,
  untilStatus,
} from './support.js'

const untilIdleWith = (store, count) =>
  until(store, ({ messages, status }) => messages.length === count && status.type === 'idle')

for (const [kind, durable] of Object.entries({ plain: false, durable: true })) {
  async function twoTabs(replies, config = () => ({})) {
    const storage = new InMemoryStorage()
    const tabs = [0, 1].map(() => scripted(replies, { ...sessionIn(storage, durable), ...config() }))
    await Promise.all(tabs.map(({ store }) => loaded(store)))
    return [...tabs, storage]
  }

  test(`${kind} tabs follow each other's messages and branches`, async () => {
    const [here, there] = await twoTabs(shout)
    await here.store.send('a')
    await untilIdleWith(there.store, 2)
    await there.store.send('b')
    assert.deepEqual(heard(there.model.calls[0]), ['a', 'A', 'b'])
    await untilIdleWith(here.store, 4)
    const a = idOf(here.store, 'a')
    await here.store.edit(a, 'x')
    await untilIdleWith(there.store, 2)
    await there.store.switchBranch(a)
    await untilIdleWith(here.store, 4)
    assert.deepEqual([kept(here.store), heard(here.agent)], [kept(there.store), ['a', 'A', 'b', 'B']])
  })

  test(`a ${kind} tab that opens late sees a reply as it streams, and can stop it`, async () => {
    const storage = new InMemoryStorage()
    await scripted(shout, sessionIn(storage, durable)).store.send('a')
    const live = openResponse()
    const here = fed([live.response], sessionIn(storage, durable))
    const sent = here.send('b')
    live.say('Once')
    await untilReply(here, 'Once')
    const there = scripted([], sessionIn(storage, durable)).store
    await untilReply(there, 'Once')
    live.say(' upon')
    assert.equal((await untilReply(there, 'Once upon')).busy, true)
    assert.deepEqual(screen(there), ['user: a', 'assistant: A', 'user: b', 'assistant (pending): Once upon'])
    await Promise.all([there.stop(), sent])
    assert.deepEqual(
      [screen(there).at(-1), there.getSnapshot().status.type],
      ['assistant (stopped): Once upon', 'idle'],
    )
    assert.deepEqual(kept(there), kept(here))
  })

  test(`what is sent in two ${kind} tabs at once is answered in turn`, async () => {
    const [here, there] = await twoTabs(shout)
    await Promise.all([here.store.send('a'), there.store.send('b')])
    await untilIdleWith(here.store, 4)
    assert.deepEqual(screen(here.store), ['user: a', 'assistant: A', 'user: b', 'assistant: B'])
    assert.deepEqual([kept(there.store), heard(there.model.calls[0])], [kept(here.store), ['a', 'A', 'b']])
  })

  test(`an approval that both ${kind} tabs answer acts once, and not on the next call with its id`, async () => {
    const pay = countingTool('pay')
    const asks = () => ({ toolCalls: [{ name: 'pay', toolUseId: 'same' }] })
    const [here, there] = await twoTabs(asks, () => ({ tools: [pay.tool], interventions: [new HumanInTheLoop()] }))
    await here.store.send('Go')
    const [{ id }] = (await untilStatus(there.store, 'paused')).approvals
    await Promise.all([there.store.approve(id), here.store.approve(id)])
    await Promise.all([here, there].map(({ store }) => untilStatus(store, 'paused')))
    assert.deepEqual([pay.runs, kept(here.store)], [1, kept(there.store)])
  })

  test(`text from a ${kind} tab that has not heard of an approval waits in the queue`, async () => {
    const storage = new InMemoryStorage()
    const guards = () => ({ tools: [countingTool('pay').tool], interventions: [new HumanInTheLoop()] })
    const { store } = scripted(shout, { ...guards(), ...sessionIn(storage, durable) })
    await scripted([{ toolCalls: [{ name: 'pay' }] }], { ...guards(), ...sessionIn(storage, durable) }).store.send('Go')
    await Promise.all([store.send('a'), store.queue('b')])
    const { status, approvals, queued } = store.getSnapshot()
    assert.deepEqual([status.type, queued.map(({ parts }) => parts[0].text)], ['paused', ['a', 'b']])
    await store.approve(approvals[0].id)
    assert.deepEqual(screen(store).slice(2), ['assistant: Done', 'user: a', 'assistant: A', 'user: b', 'assistant: B'])
  })

  test(`steering that waits in one ${kind} tab is not dropped by the other`, async () => {
    const replies = (call) => (call.messages.length === 1 ? { toolCalls: [{ name: 'pay' }] } : shout(call))
    const [here, there] = await twoTabs(replies, () => ({
      tools: [countingTool('pay').tool],
      interventions: [new HumanInTheLoop()],
    }))
    await here.store.send('Go')
    const { approvals } = await untilStatus(there.store, 'paused')
    await here.store.steer('s')
    await there.store.approve(approvals[0].id)
    assert.deepEqual(screen(there.store).slice(2), ['user: s', 'assistant: S'])
  })

  test(`an edit of a message that another ${kind} tab has done away with is sent`, async () => {
    const [here, there, storage] = await twoTabs(shout)
    await here.store.send('a')
    const [prompt, reply] = (await untilIdleWith(there.store, 2)).messages
    await new SessionManager({ storage, durable }).deleteSession()
    await here.store.send('b')
    await until(there.store, ({ messages, busy }) => !busy && messages[0]?.parts[0].text === 'b')
    await there.store.regenerate(reply.id)
    await there.store.edit(prompt.id, 'c')
    assert.deepEqual(screen(there.store), ['user: b', 'assistant: B', 'user: c', 'assistant: C'])
  })

  test(`a deleted ${kind} conversation stays deleted`, async () => {
    const [here, there, storage] = await twoTabs(shout)
    await here.store.send('old secret')
    await untilIdleWith(there.store, 2)
    await new SessionManager({ storage, durable }).deleteSession()
    await there.store.edit(idOf(there.store, 'old secret'), 'new')
    assert.deepEqual([screen(there.store), heard(there.model.calls[0])], [['user: new', 'assistant: NEW'], ['new']])
    await here.store.send('more')
    assert.deepEqual(heard(here.model.calls[1]), ['new', 'NEW', 'more'])
    assert.doesNotMatch(
      Object.values(await contentsOf(storage))
        .map((bytes) => Buffer.from(bytes))
        .join(),
      /secret/i,
    )
  })
}

test('steering, the queue and answers reach the tab that is running', async () => {
  const storage = new InMemoryStorage()
  const [slow, pay] = [countingTool('slow', { held: true }), countingTool('pay')]
  const replies = (call) =>
    call.messages.length === 1 ? { toolCalls: [{ name: 'slow' }, { name: 'pay' }] } : shout(call)
  const open = () =>
    scripted(replies, { tools: [slow.tool, pay.tool], interventions: [new HumanInTheLoop()], ...sessionIn(storage) })
  const [here, there] = [open(), open()]
  await here.store.send('Go')
  const ran = here.store.approve(here.store.getSnapshot().approvals[0].id)
  const { approvals } = await untilReply(there.store, '[slow running] | [pay paused]')
  const answered = there.store.approve(approvals[0].id)
  await Promise.all([there.store.steer('s'), there.store.queue('no'), there.store.queue('q')])
  await there.store.unqueue(there.store.getSnapshot().queued[1].id)
  assert.deepEqual(kept(here.store).queued, kept(there.store).queued)
  slow.release()
  await Promise.all([ran, answered])
  await untilIdleWith(there.store, 6)
  assert.deepEqual(screen(there.store).slice(1), [
    'assistant: [slow success] | [pay success]',
    'user: s',
    'assistant: S',
    'user: q',
    'assistant: Q',
  ])
  assert.deepEqual([kept(there.store), there.model.calls.length], [kept(here.store), 0])
})

test('a tab that still shows an approval which was answered elsewhere can send and queue', async () => {
  for (const action of ['send', 'queue']) {
    const storage = new InMemoryStorage()
    const config = () => ({
      tools: [countingTool('pay').tool],
      interventions: [new HumanInTheLoop()],
      ...sessionIn(storage),
    })
    const { store } = scripted([{ toolCalls: [{ name: 'pay' }] }, 'A'], config())
    await store.send('Go')
    // An agent with no store tells nobody.
    const bare = new Agent({ model: new ScriptedModel({ replies: ['Paid'] }), ...config() })
    await bare.invoke([{ interruptResponse: { interruptId: store.getSnapshot().approvals[0].id, response: true } }])
    await store[action]('a')
    assert.deepEqual(screen(store), [
      'user: Go',
      'assistant: [pay success]',
      'assistant: Paid',
      'user: a',
      'assistant: A',
    ])
  }
})

test('a tab that follows never keeps the app from invoking its agent', async () => {
  const storage = new InMemoryStorage()
  const [here, there] = [0, 1].map(() => scripted(shout, sessionIn(storage)))
  await loaded(there.store)
  for (const input of 'abcde') await here.agent.invoke(input)
  await untilIdleWith(there.store, 10)
  assert.deepEqual(kept(there.store), kept(here.store))
})

test('two storages do not hear each other, even if both are the app’s own', async () => {
  const own = () => {
    const storage = new InMemoryStorage()
    return Object.fromEntries(['read', 'write', 'delete', 'list'].map((name) => [name, storage[name].bind(storage)]))
  }
  for (const make of [() => new InMemoryStorage(), own]) {
    const live = openResponse()
    const [here, there] = [fed([live.response], sessionIn(make())), scripted([], sessionIn(make())).store]
    const before = await loaded(there)
    const sent = here.send('a')
    live.say('Private')
    await untilReply(here, 'Private')
    assert.equal(there.getSnapshot(), before)
    live.finish()
    await sent
  }
})

test('a channel keeps no agent alive', async () => {
  const storage = new InMemoryStorage()
  const agent = await (async ({ agent, store }) => store.send('a').then(() => new WeakRef(agent)))(
    scripted(shout, sessionIn(storage)),
  )
  assert.ok(await isCollected(agent))
})

test('a store that only its subscriber holds goes on following, until it is unsubscribed', async () => {
  const storage = new InMemoryStorage()
  let [shown, isWanted] = [[], true]
  const watcher = await (async ({ agent, store }) => {
    const unsubscribe = store.subscribe(() => {
      shown = screen(store)
      if (!isWanted) unsubscribe()
    })
    await loaded(store)
    return new WeakRef(agent)
  })(scripted([], sessionIn(storage)))
  assert.equal(await isCollected(watcher, 3), false)
  const { store } = scripted(shout, sessionIn(storage))
  await store.send('a')
  await eventually(() => shown.at(-1) === 'assistant: A')
  isWanted = false
  await store.send('b')
  assert.ok(await isCollected(watcher))
})

test("how this tab's last run ended is not sent as the status of the app's next", async () => {
  const storage = new InMemoryStorage()
  const slow = countingTool('slow', { held: true })
  const here = scripted(['A', { toolCalls: [{ name: 'slow' }] }, 'B'], { tools: [slow.tool], ...sessionIn(storage) })
  const there = scripted([], sessionIn(storage)).store
  // The result holds this function, which no channel can carry.
  await here.agent.invoke('a', { invocationState: { navigate() {} } })
  const invoked = here.agent.invoke('b')
  await untilReply(there, '[slow running]')
  slow.release()
  assert.equal(String(await invoked), 'B')
  await untilIdleWith(there, 5)
  assert.deepEqual(kept(there), kept(here.store))
})

test('a tab reads a fold of steps that it already has, though they name a reply that has been dropped', async () => {
  const storage = new InMemoryStorage()
  let fails = false
  const faults = () => (fails ? 'drop' : undefined)
  const here = scripted(() => 'A reply in words', { faults, retryStrategy: null, ...sessionIn(storage) }).store
  const there = scripted([], sessionIn(storage)).store
  await Promise.all([loaded(there), here.send('first')])
  const [first] = (await untilIdleWith(there, 2)).messages
  // Enough rounds for a fold to begin between a half reply and the return to it.
  for (let round = 0; round < 12; round++) {
    fails = true
    await here.send('a')
    fails = false
    const half = here.getSnapshot().messages.at(-1)
    assert.equal(half.status, 'failed')
    await here.regenerate()
    await here.switchBranch(half.id)
    await here.resume()
    // It changes nothing, but has to catch up.
    await there.switchBranch(first.id)
    assert.deepEqual([there.getSnapshot().status.error, screen(there)], [undefined, screen(here)])
  }
})
