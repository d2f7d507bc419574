// A failure neither loses nor hides what was stored.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { calls, says } from '../../test-support/agents/script.js'
import { startMcpServer } from '../../test-support/mcp-server.js'
import { copyOf, hang, hangIn, LATEST, put, readJson } from '../../test-support/storage.js'
import { screen, until, untilStatus } from './support.js'

const limit = { timeout: 20_000 }
const CHAT = ['user: one', 'assistant: done']

function open(storage, options, replies, config) {
  const agent = agentOf(belay, replies, {
    sessionManager: new belay.SessionManager({ storage, ...options }),
    ...config,
  })
  return { agent, store: getAgentStore(agent) }
}

async function chatIn(options) {
  const storage = new InMemoryStorage()
  await open(storage, options).store.send('one')
  return storage
}

const ENDINGS = {
  'an answer': [[says('yes')], {}, 'idle'],
  'a limit': [[calls('a')], { limits: { turns: 1 } }, 'idle'],
  'a question': [[calls('asks')], {}, 'paused'],
}

for (const [kind, options] of Object.entries({ plain: {}, durable: { durable: true } })) {
  for (const [ending, [replies, sendOptions, status]] of Object.entries(ENDINGS)) {
    test(`retry() repeats the save of a ${kind} run that ended in ${ending}, and nothing else`, limit, async () => {
      let isFull = false
      const full = () => Promise.reject(new Error('Full'))
      const storage = hangIn(new InMemoryStorage(), 'write', full, () => isFull)
      const tools = [toolOf(belay, 'a'), toolOf(belay, 'asks', (_, { interrupt }) => interrupt({ name: 'sure' }))]
      const { agent, store } = open(storage, options, replies, { tools })
      agent.addHook(
        belay.AfterInvocationEvent,
        () => {
          isFull = true
        },
        { order: -1 },
      )
      await store.send('one', sendOptions)
      await store.retry()
      assert.match(store.getSnapshot().status.error.message, /Full/)
      isFull = false
      await store.retry()
      assert.deepEqual([store.getSnapshot().status.type, agent.model.requests.length], [status, 1])
      const { data } = await readJson(storage, LATEST)
      assert.deepEqual(data, agent.takeSnapshot({ preset: 'session' }).data)
    })
  }

  test(`a ${kind} chat is drawn while an MCP server answers 503, and goes on when it is back`, limit, async (t) => {
    let isDown = true
    const server = await startMcpServer({}, { intercept: (_, response) => isDown && response.writeHead(503).end() })
    const client = new belay.McpClient({ url: server.url })
    t.after(() => client.disconnect().then(() => server.stop()))
    const storage = await chatIn(options)
    const { store } = open(storage, options, [], { tools: [client] })
    await untilStatus(store, 'failed')
    assert.deepEqual(screen(store), CHAT)
    isDown = false
    await store.retry()
    await store.send('two')
    assert.deepEqual(screen(store), [...CHAT, 'user: two', 'assistant: done'])
  })

  test(`a ${kind} chat is drawn while a plugin hangs, above input that was stopped`, limit, async () => {
    const { stuck, release } = hang()
    const { store } = open(await chatIn(options), options, [], { plugins: [{ name: 'slow', initAgent: stuck }] })
    const { status } = await until(store, ({ messages }) => messages.length > 0)
    assert.deepEqual([status.type, screen(store)], ['loading', CHAT])
    for (const input of ['two', 'three']) await Promise.all([store.send(input), store.stop()])
    await release()
    await store.send('four')
    assert.deepEqual(screen(store), [
      ...CHAT,
      'user (stopped): two',
      'user (stopped): three',
      'user: four',
      'assistant: done',
    ])
  })
}

test("retry() repeats a trigger's snapshot", limit, async () => {
  const storage = hangIn(
    new InMemoryStorage(),
    'write',
    () => Promise.reject(new Error('Full')),
    (_, count) => count === 1,
  )
  const { agent, store } = open(storage, { saveLatestOn: 'trigger', snapshotTrigger: () => true })
  await store.send('one')
  await store.retry()
  assert.equal((await agent.sessionManager.listSnapshotIds({ target: agent })).length, 1)
  const { agent: other } = open(await copyOf(storage))
  await other.initialize()
  assert.deepEqual(transcript(other.messages), CHAT)
})

test('stored messages that have no ids are drawn once', limit, async () => {
  const storage = await chatIn()
  const snapshot = await readJson(storage, LATEST)
  for (const message of snapshot.data.messages) delete message.trackingId
  await put(storage, LATEST, snapshot)
  const { stuck, release } = hang()
  const { store } = open(storage, {}, [], { plugins: [{ name: 'slow', initAgent: stuck }] })
  await until(store, ({ messages }) => messages.length > 0)
  await release()
  await untilStatus(store, 'idle')
  assert.deepEqual(screen(store), CHAT)
})
