// Input during a run: steer, queue and unqueue.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { AfterInvocationEvent, BeforeInvocationEvent } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { copyOf } from '../../test-support/storage.js'
import {
  countingTool,
  heard,
  idOf,
  loaded,
  screen,
  scripted,
  sessionIn,
  shout,
  untilReply,
  untilStatus,
} from './support.js'

const queued = (store) => store.getSnapshot().queued.map(({ kind, parts }) => `${kind}: ${parts[0].text}`)

/** A store whose run is held in a tool. */
async function working(config) {
  const slow = countingTool('slow', { held: true })
  const replies = (call) => (call.messages.length === 1 ? { toolCalls: [{ name: 'slow' }] } : shout(call))
  const tab = scripted(replies, { tools: [slow.tool], ...config })
  const sent = tab.store.send('Go')
  await untilReply(tab.store, '[slow running]')
  return { ...tab, slow, sent }
}

test('steering comes after the results, and the queue after the run', async () => {
  const { agent, model, store, slow, sent } = await working()
  await store.queue('q1')
  await store.steer('s1')
  await agent.steer('s2')
  await Promise.all([store.queue('never'), store.steer('nor this'), store.queue('q2'), store.queue(' ')])
  for (const { id, parts } of store.getSnapshot().queued) if (parts[0].text.startsWith('n')) await store.unqueue(id)
  assert.deepEqual(queued(store), ['steer: s1', 'steer: s2', 'queue: q1', 'queue: q2'])
  const ids = store.getSnapshot().queued.map(({ id }) => id)
  slow.release()
  await sent

  assert.deepEqual(heard(model.calls[1]), ['Go', 'slow()', '<toolResultBlock>', 's1', 's2'])
  assert.deepEqual(screen(store).slice(2), [
    'user: s1',
    'user: s2',
    'assistant: S2',
    'user: q1',
    'assistant: Q1',
    'user: q2',
    'assistant: Q2',
  ])
  assert.deepEqual([['s1', 's2', 'q1', 'q2'].map((text) => idOf(store, text)), queued(store)], [ids, []])
})

test('on an idle store they are send, and in the same tick as send they come after it', async () => {
  const { store } = scripted(shout, sessionIn(new InMemoryStorage()))
  await store.steer('a')
  await store.queue('b')
  await Promise.all([store.send('c'), store.steer('d'), store.queue('e')])
  assert.deepEqual(
    screen(store).filter((line) => line.startsWith('user')),
    [...'abcde'].map((text) => `user: ${text}`),
  )
  assert.equal(screen(store).at(-1), 'assistant: E')
})

test('steering that comes too late for its run starts the next, unless a hook refuses that', async () => {
  const { agent, store } = scripted(shout)
  const late = ['b', 'c']
  agent.addHook(AfterInvocationEvent, () => void (late[0] && store.steer(late.shift())))
  agent.addHook(BeforeInvocationEvent, (event) => {
    event.cancel = late.length === 0 && 'Closed'
  })
  await store.send('a')
  assert.deepEqual(screen(store), ['user: a', 'assistant: A', 'user: b', 'assistant: B', 'assistant: Closed'])
  assert.deepEqual(queued(store), ['steer: c'])
})

for (const [kind, durable] of Object.entries({ plain: false, durable: true })) {
  test(`in a ${kind} session they outlast a stop and a reload, and resume() sends them`, async () => {
    const storage = new InMemoryStorage()
    const before = await working(sessionIn(storage, durable))
    await Promise.all([before.store.steer('s'), before.store.queue('q')])
    const stopped = before.store.stop()
    before.slow.release()
    await stopped
    assert.deepEqual([queued(before.store), before.model.calls.length], [['steer: s', 'queue: q'], 1])

    const { store } = scripted(shout, sessionIn(await copyOf(storage), durable))
    await loaded(store)
    assert.deepEqual(queued(store), ['steer: s', 'queue: q'])
    await store.resume()
    assert.deepEqual(screen(store).slice(-4), ['user: s', 'assistant: S', 'user: q', 'assistant: Q'])
  })

  test(`in a ${kind} session they wait through an approval, and one that is taken back stays so`, async () => {
    const storage = new InMemoryStorage()
    const guards = () => ({ tools: [countingTool('pay').tool], interventions: [new HumanInTheLoop()] })
    const before = scripted([{ toolCalls: [{ name: 'pay' }] }], { ...guards(), ...sessionIn(storage, durable) }).store
    await before.send('Go')
    await Promise.all([before.steer('no'), before.steer('s'), before.queue('no'), before.queue('q')])
    for (const { id, parts } of before.getSnapshot().queued) if (parts[0].text === 'no') await before.unqueue(id)

    const { store } = scripted(shout, { ...guards(), ...sessionIn(await copyOf(storage), durable) })
    await store.approve((await untilStatus(store, 'paused')).approvals[0].id)
    assert.deepEqual(screen(store).slice(1), [
      'assistant: [pay success]',
      'user: s',
      'assistant: S',
      'user: q',
      'assistant: Q',
    ])
  })
}

test('they outlast a crash in the middle of a tool', async () => {
  const storage = new InMemoryStorage()
  const before = await working(sessionIn(storage))
  await Promise.all([before.store.steer('s'), before.store.queue('q')])
  const { store } = scripted(shout, sessionIn(await copyOf(storage)))
  await untilStatus(store, 'unfinished')
  assert.deepEqual(queued(store), ['steer: s', 'queue: q'])
  await store.resume()
  assert.deepEqual(screen(store).slice(1), [
    'assistant: [slow error]',
    'user: s',
    'assistant: S',
    'user: q',
    'assistant: Q',
  ])
  before.slow.release()
})

test('the queue waits through a failure, and goes on after retry() with its own options', async () => {
  const { store } = scripted(shout, { faults: [503], retryStrategy: null })
  const invocationState = { user: 7 }
  await Promise.all([store.send('a'), store.queue('b', { invocationState })])
  assert.deepEqual([store.getSnapshot().status.type, queued(store)], ['failed', ['queue: b']])
  await store.retry()
  assert.deepEqual(screen(store), ['user: a', 'assistant: A', 'user: b', 'assistant: B'])
  assert.equal(store.getSnapshot().status.result.invocationState, invocationState)
})
