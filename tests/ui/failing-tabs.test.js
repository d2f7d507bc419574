// What one of two tabs could not store is still there when its storage works again.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { BeforeInvocationEvent, configureLogging } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { copyOf } from '../../test-support/storage.js'
import { countingTool, idOf, loaded, screen, scripted, sessionIn, shout, until, untilReply } from './support.js'

configureLogging({ debug() {}, info() {}, warn() {}, error() {} })

const queued = (store) => store.getSnapshot().queued.map(({ parts }) => parts[0].text)
const replies = (call) => (shout(call) === 'PAY' ? { toolCalls: [{ name: 'pay' }] } : shout(call))
const asking = () => ({ tools: [countingTool('pay').tool], interventions: [new HumanInTheLoop()] })
const TRANSCRIPT_WRITES = /^write .*transcript/

/** Its calls fail while `failing` matches their method and key. With `lands`, they take effect first. */
async function openTab(storage, durable, config) {
  const tab = {}
  const method = (name) => async (key, data) => {
    const fails = tab.failing?.test(`${name} ${key}`)
    const result = (!fails || tab.lands) && (await storage[name](key, data))
    if (fails) throw new Error('The disk is full')
    return result
  }
  const own = Object.fromEntries(['read', 'write', 'delete', 'list'].map((name) => [name, method(name)]))
  Object.assign(tab, scripted(replies, { ...sessionIn(own, durable), ...config }))
  await loaded(tab.store)
  return tab
}

async function reload(storage, durable) {
  const { store } = scripted(replies, sessionIn(await copyOf(storage), durable))
  await loaded(store)
  return store
}

/** The lines of every branch. */
async function everything(store) {
  const [lines, seen] = [new Set(), new Set()]
  const walk = async () => {
    const { messages } = store.getSnapshot()
    for (const line of screen(store)) lines.add(line)
    for (const { id } of messages) seen.add(id)
    for (const id of messages.flatMap(({ siblings }) => siblings)) {
      if (!seen.has(id)) await store.switchBranch(id).then(walk)
    }
  }
  await walk()
  return [...lines].sort()
}

for (const [kind, durable] of Object.entries({ plain: false, durable: true })) {
  test(`steering that a ${kind} session could not store is a failure, which retry mends`, async () => {
    const storage = new InMemoryStorage()
    const tab = await openTab(storage, durable, asking())
    await tab.store.send('pay')
    tab.failing = /^write (?!.*transcript)/
    await tab.store.steer('By card')
    assert.match(String(tab.store.getSnapshot().status.error), /The disk is full/)
    tab.failing = undefined
    await tab.store.retry()
    assert.equal(tab.store.getSnapshot().status.type, 'paused')
    assert.deepEqual(queued(await reload(storage, durable)), ['By card'])
  })

  test(`unsent input is kept when another ${kind} tab has read the reply before it from the history`, async () => {
    const storage = new InMemoryStorage()
    const here = await openTab(storage, durable)
    here.failing = TRANSCRIPT_WRITES
    await here.store.send('a')
    await Promise.all([here.store.send('b'), here.store.stop()])
    const unsent = screen(here.store).at(-1)
    here.failing = /./
    await (await openTab(storage, durable)).store.send('c')
    here.failing = undefined
    await here.store.retry()
    assert.match(unsent, /: b$/)
    assert.ok((await everything(await reload(storage, durable))).includes(unsent))
  })

  test(`queued input that was sent is not sent again, though no ${kind} tab stored that it had been`, async () => {
    const storage = new InMemoryStorage()
    const slow = countingTool('pay', { held: true })
    const here = await openTab(storage, durable, { tools: [slow.tool] })
    const sent = here.store.send('pay')
    await untilReply(here.store, '[pay running]')
    await here.store.queue('b')
    const stopped = here.store.stop()
    slow.release()
    await Promise.all([sent, stopped])
    const there = await openTab(storage, durable, asking())

    // It leaves the queue, and is stopped before the model has it.
    here.failing = TRANSCRIPT_WRITES
    const unhook = here.agent.addHook(BeforeInvocationEvent, () => assert.fail('Not now'))
    await here.store.resume()
    unhook()
    here.failing = /./
    await there.store.send('pay')
    here.failing = undefined
    await here.store.retry()
    await until(there.store, ({ queued }) => queued.length === 0)
    await there.store.queue('c')
    await there.store.approve(there.store.getSnapshot().approvals[0].id)
    assert.deepEqual(screen(there.store).slice(-3), ['assistant: Done', 'user: c', 'assistant: C'])
  })
}

test('a plain tab takes up a snapshot whose transcript was not stored, and its steering', async () => {
  const storage = new InMemoryStorage()
  const [here, there] = [await openTab(storage, false, asking()), await openTab(storage, false, asking())]
  here.failing = TRANSCRIPT_WRITES
  await here.store.send('pay')
  await here.store.steer('By card')
  await there.store.queue('b')
  assert.deepEqual([there.store.getSnapshot().status.type, queued(there.store)], ['paused', ['By card', 'b']])
})

test('a plain tab does not take an edit of the first message for a new conversation', async () => {
  const storage = new InMemoryStorage()
  const [here, there] = [await openTab(storage, false), await openTab(storage, false)]
  await here.store.send('a')
  await until(there.store, ({ messages }) => messages.length === 2)
  here.failing = TRANSCRIPT_WRITES
  await Promise.all([here.store.send('b'), here.store.stop()])
  const unsent = screen(here.store).at(-1)
  here.failing = /./
  await there.store.edit(idOf(there.store, 'a'), 'c')
  here.failing = undefined
  await here.store.retry()
  assert.match(unsent, /: b$/)
  assert.ok((await everything(await reload(storage, false))).includes(unsent))
})

test('nor its own write, which landed though it failed', async () => {
  const storage = new InMemoryStorage()
  const tab = await openTab(storage, false)
  await tab.store.send('a')
  Object.assign(tab, { failing: /^write .*snapshot/, lands: true })
  await tab.store.edit(idOf(tab.store, 'a'), 'b')
  tab.failing = undefined
  tab.agent.appState.set('draft', 'c')
  await tab.store.retry()
  assert.deepEqual(screen(tab.store), ['user: b', 'assistant: B'])
  assert.equal(tab.agent.appState.get('draft'), 'c')
})
