// Sessions that were stored without createThreads.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { Agent, configureLogging, SessionManager } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { contentsOf, LATEST, put, readJson, storageWith } from '../../test-support/storage.js'
import { plain, reloaded, rowOf, started, tab, titles } from './support.js'

configureLogging({ debug() {}, info() {}, warn() {}, error() {} })

function saved(storage, sessionId, prompt, id = 'agent') {
  const sessionManager = new SessionManager({ storage, sessionId })
  return new Agent({ id, model: new ScriptedModel({ replies: ['Yes.'] }), sessionManager }).invoke(prompt)
}

test('a cut run in format 1 is listed with its title and time, and left as it is', async () => {
  const sample = JSON.parse(readFileSync(new URL('../durable/format-1.json', import.meta.url), 'utf8'))
  const storage = await storageWith(sample)
  const before = await contentsOf(storage.namespace('session'))
  const threads = await reloaded(storage)
  const updatedAt = Date.parse('2026-12-26T08:06:22.427Z')
  const row = { id: 'default-session', title: 'Plan my trip', updatedAt, status: 'paused' }
  assert.deepEqual(threads.getSnapshot(), { threads: [row], status: { type: 'ready' } })
  assert.deepEqual(await contentsOf(storage.namespace('session')), before)
  assert.equal((await threads.open(row.id)).unfinished, true)
})

for (const [name, view] of Object.entries({ storage: (s) => s, namespace: (s) => s.namespace('ann'), plain })) {
  test(`plain snapshots of any agent are listed beside threads (${name})`, async () => {
    const storage = view(new InMemoryStorage())
    await saved(storage, 'one', 'By a helper', 'helper')
    const { threads } = tab({ storage })
    await started(threads, 'A thread')
    await saved(storage, 'threads', 'Saved later')
    await put(storage, 'session/notes/readme.txt', 'not a session')
    await threads.refresh()
    assert.deepEqual(titles(threads).sort(), ['A thread', 'By a helper', 'Saved later'])

    const agent = await threads.open('threads')
    await agent.invoke('And now?')
    assert.deepEqual([agent.messages.length, titles(threads)[0]], [4, 'Saved later'])
    await threads.remove('one')
    assert.deepEqual(titles(await reloaded(storage)), ['Saved later', 'A thread'])
  })
}

test('a session opens, and takes a name, before the list has found it', async () => {
  const { threads, storage } = tab()
  await threads.refresh()
  await saved(storage, 'late', 'Hello')
  await threads.rename('late', 'Named')
  assert.equal((await threads.open('late')).messages.length, 2)
  assert.deepEqual(titles(threads), ['Named'])
})

test('a session that cannot be opened is listed as failed, and hides no other', async () => {
  const storage = new InMemoryStorage()
  await saved(storage, 'good', 'Fine')
  await saved(storage, 'default-session', 'Mended')
  const snapshot = await readJson(storage, LATEST)
  await put(storage, LATEST, '{"scope":')
  const threads = await reloaded(storage)
  assert.deepEqual(titles(threads), ['Fine', ''])
  assert.equal(rowOf(threads, 'default-session').status, 'failed')
  await put(storage, LATEST, snapshot)
  await threads.refresh()
  assert.equal(rowOf(threads, 'default-session').title, 'Mended')
})
