import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { test } from 'node:test'
import { promisify } from 'node:util'
import { Agent, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { copyOf, hang, hangIn } from '../../test-support/storage.js'
import { countingTool, idOf, screen, untilReply } from '../ui/support.js'
import { eventually, isCollected, plain, reloaded, rowOf, started, tab, titles } from './support.js'

const onlyTheMark = async (storage, id) => assert.deepEqual(await storage.list(''), [`belay.threads/${id}/removed`])

/** A thread that is held in the first of its two tool calls. */
async function running(storage) {
  const work = countingTool('work', { held: true })
  const call = { toolCalls: [{ name: 'work' }] }
  const page = tab({ storage, replies: [call, call, 'Done.'], agent: { tools: [work.tool] } })
  const id = await page.threads.create()
  const sent = getAgentStore(await page.threads.open(id)).send('Work')
  await eventually(() => work.runs === 1)
  return { ...page, id, work, sent }
}

test('the list follows another tab', async () => {
  const storage = new InMemoryStorage()
  const other = await reloaded(storage)
  const apart = await reloaded(storage.namespace('bob'))
  const { threads, id, work, sent } = await running(storage)
  await eventually(() => rowOf(other, id)?.title === 'Work')
  assert.equal(rowOf(other, id).status, 'streaming')
  assert.equal(rowOf(await reloaded(storage), id).status, 'streaming')
  await other.rename(id, 'Renamed')
  work.release()
  await sent
  await eventually(() => rowOf(other, id).status === 'idle')
  assert.deepEqual(other.getSnapshot(), threads.getSnapshot())
  assert.deepEqual(titles(threads), ['Renamed'])
  await other.remove(id)
  await eventually(() => titles(threads).length === 0)
  assert.deepEqual(titles(apart), [])
})

test('a run whose tab has gone is unfinished, until it is carried on', async () => {
  const { storage, id, work, sent } = await running()
  const threads = await reloaded(await copyOf(storage))
  await eventually(() => rowOf(threads, id).status === 'unfinished')
  await (await threads.open(id)).resume()
  assert.equal(rowOf(threads, id).status, 'idle')
  work.release()
  await sent
})

test('two tabs do not keep the process alive', async () => {
  const script = `
    import { reloaded, started, tab } from '${new URL('support.js', import.meta.url)}'
    const { threads, storage } = tab()
    ;(await reloaded(storage)).subscribe(() => {})
    await started(threads, 'Hi')
    console.log('done')`
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    timeout: 120_000,
  })
  assert.equal(stdout, 'done\n')
})

const REMOVERS = {
  'its own tab': (page) => page.threads,
  'another tab': (page) => tab({ storage: page.storage }).threads,
  'a tab that it cannot hear': (page) => tab({ storage: plain(page.storage) }).threads,
}

for (const [name, removerOf] of Object.entries(REMOVERS)) {
  test(`a running thread that ${name} removes stops, and stays removed`, async () => {
    const page = await running()
    await removerOf(page).remove(page.id)
    await onlyTheMark(page.storage, page.id)
    page.work.release()
    await page.sent
    assert.deepEqual([page.work.runs, page.model.calls.length], [1, 1])
    assert.deepEqual(titles(page.threads), [])
    await onlyTheMark(page.storage, page.id)
    assert.deepEqual(titles(await reloaded(page.storage)), [])
  })

  for (const prompts of [[], ['Hello']]) {
    test(`a thread of ${prompts.length} prompts that ${name} removes takes no message and no name`, async () => {
      const page = tab()
      const { threads, storage, model } = page
      const id = await threads.create()
      const agent = await threads.open(id)
      const store = getAgentStore(agent)
      for (const prompt of prompts) await store.send(prompt)
      await removerOf(page).remove(id)
      await store.send('Still there?')
      assert.match(store.getSnapshot().status.error.message, /deleted/)
      assert.equal(screen(store).at(-1), 'user (failed): Still there?')
      await assert.rejects(agent.invoke('Anyone?'), /deleted/)
      await threads.rename(id, 'Back')
      await threads.remove(id)
      await assert.rejects(threads.open(id), /no thread/)
      assert.equal(model.calls.length, prompts.length)
      assert.deepEqual(titles(threads), [])
      await onlyTheMark(storage, id)
    })
  }
}

test('whichever write is on its way when the thread is removed, none stays', async () => {
  for (let held = 1; ; held++) {
    const storage = new InMemoryStorage()
    const { threads: remover } = tab({ storage })
    const id = await remover.create()
    const late = hang()
    const slow = hangIn(plain(storage), 'write', late.stuck, (_, count) => count === held)
    const { threads } = tab({ storage: slow, title: () => 'Made up' })
    const store = getAgentStore(await threads.open(id))
    const done = store.send('Hello').then(() => threads.rename(id, 'Mine'))
    if (await Promise.race([late.reached, done.then(() => true)])) return assert.ok(held > 5)
    await remover.remove(id)
    await late.release()
    await done
    await onlyTheMark(storage, id)
  }
})

test('a removal that is cut short is finished by the next page', async () => {
  const { threads, storage } = tab()
  const { id } = await started(threads, 'Hello')
  const failing = hangIn(plain(storage), 'delete', () => Promise.reject(new Error('disk')))
  await assert.rejects(tab({ storage: failing }).threads.remove(id), /Could not delete .*: disk/)
  assert.deepEqual(titles(await reloaded(storage)), [])
  await eventually(async () => (await storage.list('')).length === 1)
  await onlyTheMark(storage, id)
})

test('the next page deletes what a run wrote after its removal, if its tab did not live to undo that', async () => {
  const work = countingTool('work', { held: true })
  const { threads, storage } = tab({ replies: [{ toolCalls: [{ name: 'work' }] }], agent: { tools: [work.tool] } })
  const id = await threads.create()
  const store = getAgentStore(await threads.open(id))
  const sent = store.send('Hello')
  await untilReply(store, '[work running]')
  const [key] = await storage.list('session/')
  const late = await storage.read(key)
  await threads.remove(id)
  const left = await copyOf(storage)
  await left.write(key, late)
  work.release()
  await sent

  await reloaded(left)
  await eventually(async () => (await left.list('')).length === 1)
  await onlyTheMark(left, id)
})

test("a session that the app begins under a removed thread's id is left alone", async () => {
  const { threads, storage, model } = tab()
  const { id } = await started(threads, 'Hello')
  await threads.remove(id)
  await new Agent({ model, sessionManager: new SessionManager({ storage, sessionId: id }) }).invoke('Later')
  const before = await storage.list('')
  assert.ok(before.length > 1)
  await reloaded(storage)
  assert.deepEqual(await storage.list(''), before)
})

test('a thread that is removed while it is exported gives an error, and no file', async () => {
  const { threads: remover, storage } = tab()
  const { id } = await started(remover, 'Hello')
  const late = hang()
  const { threads } = tab({ storage: hangIn(plain(storage), 'read', late.stuck, (key) => key.startsWith('session/')) })
  const refused = assert.rejects(threads.export(id), /There is no thread/)
  await late.reached
  await remover.remove(id)
  await late.release()
  await refused
})

test("deleting a thread's session removes the thread", async () => {
  const { threads, storage } = tab()
  const { id, agent } = await started(threads, 'Hello')
  await agent.sessionManager.deleteSession()
  assert.deepEqual(titles(threads), [])
  await onlyTheMark(storage, id)
})

test('a list that only its subscriber holds goes on following', async () => {
  const storage = new InMemoryStorage()
  let shown = []
  const watcher = await (async ({ threads }) => {
    threads.subscribe(() => (shown = titles(threads)))
    await threads.refresh()
    return new WeakRef(threads)
  })(tab({ storage }))
  assert.equal(await isCollected(watcher, 3), false)
  await started(tab({ storage }).threads, 'Hello')
  await eventually(() => shown[0] === 'Hello')
})

test('the status in the list is that of the branch that is shown', async () => {
  const pay = tool({ name: 'pay', description: 'Pays.', needsApproval: true, callback: () => 'Paid' })
  const { threads, storage } = tab({ replies: ['Hi.', { toolCalls: [{ name: 'pay' }] }], agent: { tools: [pay] } })
  const other = await reloaded(storage)
  const { id, agent } = await started(threads, 'Hello')
  const store = getAgentStore(agent)
  await store.edit(idOf(store, 'Hello'), 'Pay')
  const { updatedAt } = rowOf(threads, id)
  const [idle, paused] = store.getSnapshot().messages[0].siblings
  for (const [status, version] of Object.entries({ idle, paused })) {
    await store.switchBranch(version)
    assert.equal(store.getSnapshot().status.type, status)
    await eventually(() => [threads, other].every((list) => rowOf(list, id)?.status === status))
  }
  assert.equal(rowOf(threads, id).updatedAt, updatedAt)
})

test('a thread whose last save failed is idle once retry() has stored it', async () => {
  const storage = plain(new InMemoryStorage())
  const { write } = storage
  const { threads } = tab({ storage })
  const id = await threads.create()
  const store = getAgentStore(await threads.open(id))
  const isLastSave = (key, data) => key.endsWith('snapshot_latest.json') && Buffer.from(data).includes('Noted.')
  storage.write = (key, data) => (isLastSave(key, data) ? Promise.reject(new Error('Full')) : write(key, data))
  await store.send('Hello')
  await eventually(() => rowOf(threads, id).status === 'failed')
  storage.write = write
  await store.retry()
  assert.equal(store.getSnapshot().status.type, 'idle')
  await eventually(() => rowOf(threads, id).status === 'idle')
})
