import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as belay from 'belay-agents'
import { SessionManager, StorageError } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { agentOf, transcript } from '../../test-support/agents/agents.js'
import { contentsOf, LATEST, put, readJson, storageWith } from '../../test-support/storage.js'

const GOOD = {
  scope: 'agent',
  schemaVersion: '1.0',
  createdAt: '2026-01-01T00:00:00.000Z',
  data: { messages: [{ role: 'user', content: [{ text: 'café' }] }], state: { n: 1 } },
  appData: {},
}
const withData = (data) => ({ ...GOOD, data: { ...GOOD.data, ...data } })
const TEXT = JSON.stringify(GOOD, null, 2)

const UNREADABLE = {
  'cut short': [TEXT.slice(0, 100), /not JSON/],
  empty: ['', /not JSON/],
  null: ['null', /must hold an object, but holds null/],
  'a bare history': [GOOD.data.messages, /holds an array/],
  'UTF-16': [Buffer.from(`\ufeff${TEXT}`, 'utf16le'), /UTF-8/i],
  'Latin-1': [Buffer.from(TEXT, 'latin1'), /UTF-8/i],
  newer: [{ ...GOOD, schemaVersion: '2.0' }, /2\.0/],
  "another scope's": [{ ...GOOD, scope: 'multiAgent' }, /multiAgent/],
  'without data': [{ ...GOOD, data: undefined }, /data/],
  'holding a bad message': [withData({ messages: [{ role: 'robot', content: [] }] }), /robot/],
  'holding bad state': [withData({ state: [] }), /state/i],
  'followed by a newer journal': [{ ...GOOD, durable: { version: 3 } }, /newer version of Belay wrote it, in format 3/],
  'holding bad progress': [{ ...GOOD, durable: { version: 1, journal: 'j', progress: 5 } }, /stored run/],
}

for (const durable of [false, true]) {
  describe(durable ? 'a durable session' : 'a session', () => {
    function open(storage, config) {
      const sessionManager = new SessionManager({ storage, durable })
      return { sessionManager, agent: agentOf(belay, [], { sessionManager, ...config }) }
    }

    for (const [name, [stored, cause]] of Object.entries(UNREADABLE)) {
      const namesKeyAndCause = (error) => {
        assert.ok(error instanceof StorageError, error)
        assert.ok(error.message.includes(`"${LATEST}"`), error.message)
        assert.match(error.message.split(LATEST)[1], cause)
        return true
      }

      test(`refuses a snapshot that is ${name}, and never overwrites it`, async () => {
        const storage = await storageWith({ [LATEST]: stored })
        const before = await contentsOf(storage)
        const { agent, sessionManager } = open(storage, { appState: { mine: true } })
        await assert.rejects(agent.initialize(), namesKeyAndCause)
        await assert.rejects(agent.invoke('hi'), namesKeyAndCause)
        await assert.rejects(sessionManager.saveSnapshot({ target: agent, isLatest: true }), namesKeyAndCause)
        assert.deepEqual([agent.messages, agent.appState.getAll()], [[], { mine: true }])
        assert.deepEqual(await contentsOf(storage), before)

        await sessionManager.deleteSession()
        await open(storage).agent.invoke('afresh')
      })

      test(`does not overwrite one that is ${name} and was stored while the agent lives`, async () => {
        const storage = new InMemoryStorage()
        const { agent } = open(storage)
        await agent.invoke('one')
        await put(storage, LATEST, stored)
        const before = await contentsOf(storage)
        await assert.rejects(agent.invoke('two'), namesKeyAndCause)
        assert.deepEqual(await contentsOf(storage), before)
        assert.deepEqual(transcript(agent.messages).slice(0, 2), ['user: one', 'assistant: done'])
      })
    }

    test('opens a snapshot that an editor saved with a BOM and CRLF', async () => {
      const { agent } = open(await storageWith({ [LATEST]: `\ufeff${TEXT.replaceAll('\n', '\r\n')}\r\n` }))
      await agent.initialize()
      assert.deepEqual(transcript(agent.messages), ['user: café'])
    })

    test('surfaces a failed write, keeps the conversation, and stores all of it later', async (t) => {
      const storage = new InMemoryStorage()
      const { agent } = open(storage)
      await agent.invoke('one')
      const cause = new Error('disk full')
      const write = t.mock.method(storage, 'write', () => Promise.reject(cause))
      await assert.rejects(agent.invoke('two'), {
        name: 'StorageError',
        message: /write "session.*": disk full/,
        cause,
      })
      assert.deepEqual(transcript(agent.messages).slice(0, 3), ['user: one', 'assistant: done', 'user: two'])
      write.mock.restore()
      await agent.invoke('three')
      assert.deepEqual((await readJson(storage, LATEST)).data.messages, JSON.parse(JSON.stringify(agent.messages)))
    })

    test('does not take a failed read for an empty session, and can try again', async (t) => {
      const storage = await storageWith({ [LATEST]: GOOD })
      t.mock.method(storage, 'read', () => Promise.reject(new Error('timed out')), { times: 1 })
      const { agent } = open(storage)
      await assert.rejects(agent.invoke('hi'), { name: 'StorageError', message: /read "session.*": timed out/ })
      assert.deepEqual(await readJson(storage, LATEST), GOOD)
      await agent.invoke('hi')
      assert.deepEqual(transcript(agent.messages), ['user: café', 'user: hi', 'assistant: done'])
    })
  })
}

test('options are checked by name and value', async () => {
  const storage = new InMemoryStorage()
  const snapshot = { saveSnapshot() {}, loadSnapshot() {} }
  for (const [options, message] of [
    [{ sessionId: 'My chat' }, /"sessionId" must be made of lower-case letters.*"My chat"/],
    [{ sessionId: 'chat\n' }, /"sessionId"/],
    [{ sessionID: 'chat' }, /Did you mean "sessionId"/],
    [{ storage: new Map() }, /"storage" must be a Storage/],
    [{ storage: { snapshot }, durable: true }, /since "durable" is on/],
    [{ saveLatestOn: 'always' }, /"saveLatestOn".*"always"/],
    [{ multiAgentSaveLatestOn: 'message' }, /must be "node" or "invocation"/],
  ]) {
    assert.throws(() => new SessionManager(options), { name: 'TypeError', message })
  }
  const start = (session, config) => agentOf(belay, [], { sessionManager: new SessionManager(session), ...config })
  await assert.rejects(start({}).initialize(), /there is no storage/)
  await assert.rejects(start({ storage }, { id: '../Other' }).initialize(), /"id" must be made of.*"\.\.\/Other"/)
})
