// SessionManager against the real Strands: the same behaviour, and each opens what the other stored.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { InMemoryStorage as StrandsStorage } from '@strands-agents/sdk/storage'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { agentOf, plain, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, messageStart, messageStop, says, text } from '../../test-support/agents/script.js'
import { LATEST, readJson } from '../../test-support/storage.js'
import { agree, strands } from '../../test-support/strands/compare.js'

const newStorage = (sdk) => new (sdk === belay ? InMemoryStorage : StrandsStorage)()
const mask = (value) => JSON.stringify(value).replace(/[\da-f]{8}-[\da-f]{4}-7[\da-f-]{21}/g, 'uuid7')
const withoutTime = ({ createdAt, ...snapshot }) => ({ ...snapshot, hasTime: !Number.isNaN(Date.parse(createdAt)) })

function sessionAgent(sdk, session, replies, config) {
  const manager = new sdk.SessionManager(session)
  return { manager, agent: agentOf(sdk, replies, { sessionManager: manager, ...config }) }
}

/** Each write that `act` causes, with its key and its snapshot. */
function writesOf(session, replies, act = (agent) => agent.invoke('hi'), configure = () => ({})) {
  return agree(async (sdk) => {
    const writes = []
    const storage = newStorage(sdk)
    const write = storage.write.bind(storage)
    storage.write = (key, data) => {
      writes.push([mask(key), withoutTime(JSON.parse(new TextDecoder().decode(data)))])
      return write(key, data)
    }
    const config = { tools: [toolOf(sdk, 'clock')], ...configure(sdk) }
    const { agent, manager } = sessionAgent(sdk, { storage, ...session }, replies, config)
    await act(agent, manager)
    return writes
  })
}

describe('writes what Strands writes', () => {
  for (const [saveLatestOn, count] of Object.entries({ invocation: 1, message: 5, trigger: 0 })) {
    test(`with saveLatestOn: ${saveLatestOn}`, async () => {
      assert.equal((await writesOf({ saveLatestOn }, [calls('clock')])).length, count)
    })

    test(`with saveLatestOn: ${saveLatestOn} and a trigger`, async () => {
      const snapshotTrigger = ({ agentData }) => agentData.messages.length === 4
      const writes = await writesOf({ saveLatestOn, snapshotTrigger }, [], async (agent) => {
        for (const input of ['one', 'two', 'three']) await agent.invoke(input)
      })
      assert.equal(writes.filter(([key]) => key.includes('immutable_history/snapshot_uuid7.json')).length, 1)
    })

    test(`with saveLatestOn: ${saveLatestOn}, when a guardrail redacts the input`, () => {
      const redaction = { type: 'modelRedactionEvent', inputRedaction: { replaceContent: '[gone]' } }
      return writesOf({ saveLatestOn }, [[messageStart, ...text('no'), messageStop('guardrailIntervened'), redaction]])
    })
  }

  test('after a failure', async () => {
    assert.equal((await writesOf({}, [[boom()]], (agent) => assert.rejects(agent.invoke('hi')))).length, 1)
  })

  test('after a cancel', async () => {
    const configure = (sdk) => ({ tools: [toolOf(sdk, 'clock', (_input, { agent }) => agent.cancel() ?? 'noon')] })
    assert.equal((await writesOf({}, [calls('clock')], undefined, configure)).length, 1)
  })

  test('before the window is trimmed', async () => {
    const configure = (sdk) => ({ conversationManager: new sdk.SlidingWindowConversationManager({ windowSize: 2 }) })
    const writes = await writesOf({}, [], (agent) => agent.invoke('one').then(() => agent.invoke('two')), configure)
    assert.equal(writes.at(-1)[1].data.messages.length, 4)
  })

  test('for a named session and agent, with state and a system prompt', () => {
    const config = { id: 'helper_2', appState: { b: 1, a: [null] }, systemPrompt: [{ text: 'Be brief.' }] }
    return writesOf({ sessionId: 'chat-1' }, [], undefined, () => config)
  })
})

test("keys: the agent's storage is the fallback, and a namespaced view gets no prefix", async () => {
  const keys = await agree(async (sdk) => {
    const storage = newStorage(sdk)
    await sessionAgent(sdk, { sessionId: 'a' }, [], { storage }).agent.invoke('hi')
    await sessionAgent(sdk, { sessionId: 'b', storage }, [], { storage: newStorage(sdk) }).agent.invoke('hi')
    await sessionAgent(sdk, { sessionId: 'c', storage: storage.namespace('ann') }).agent.invoke('hi')
    const others = newStorage(sdk === belay ? strands : belay)
    await sessionAgent(sdk, { sessionId: 'd', storage: others.namespace('bob') }).agent.invoke('hi')
    return [...(await storage.list('')), ...(await others.list(''))].map((key) => key.split('/scopes')[0])
  })
  assert.deepEqual(keys, ['ann/c', 'session/a', 'session/b', 'bob/d'])
})

test('a history of snapshots is listed in pages, restored and deleted', () =>
  agree(async (sdk) => {
    const storage = newStorage(sdk)
    await sessionAgent(sdk, { storage, sessionId: 'chat-2' }).agent.invoke('a neighbour')
    const { agent: target, manager } = sessionAgent(sdk, { storage, sessionId: 'chat' })
    const seen = [manager.name, manager.sessionId, target.sessionId, await manager.restoreSnapshot({ target })]
    for (let step = 0; step < 20; step++) {
      target.appState.set('step', step)
      await manager.saveSnapshot({ target, isLatest: false })
    }
    const ids = await manager.listSnapshotIds({ target })
    for (const page of [{}, { limit: 0 }, { limit: 2 }, { startAfter: ids[16] }, { startAfter: ids[3], limit: 1 }]) {
      for (const snapshotId of await manager.listSnapshotIds({ target, ...page })) {
        seen.push(await manager.restoreSnapshot({ target, snapshotId }), target.appState.get('step'))
      }
    }
    seen.push(await manager.restoreSnapshot({ target, snapshotId: 'absent' }))
    await assert.rejects(manager.restoreSnapshot({ target, snapshotId: '../x' }))
    await assert.rejects(manager.listSnapshotIds({ target, startAfter: 'x' }))
    await manager.deleteSession()
    return [seen, await storage.list('')]
  }))

test("restoring replaces the constructor's messages, state and system prompt, before later hooks see them", () =>
  agree(async (sdk) => {
    const storage = newStorage(sdk)
    await sessionAgent(sdk, { storage }, [], { appState: { old: 1 } }).agent.invoke('stored')
    const messages = [{ role: 'user', content: [{ text: 'given' }] }]
    const { agent } = sessionAgent(sdk, { storage }, [], { messages, systemPrompt: 'new', appState: { given: 1 } })
    let seen
    agent.addHook(sdk.BeforeInvocationEvent, () => {
      seen = [transcript(agent.messages), agent.systemPrompt, agent.appState.getAll()]
    })
    await agent.invoke('next')
    return seen
  }))

test('the older SnapshotStorage gets the same saves, lists and deletes', () =>
  agree(async (sdk) => {
    const seen = []
    let latest = null
    const snapshot = {
      async saveSnapshot(params) {
        seen.push(mask({ ...params, snapshot: undefined }))
        if (params.isLatest) latest = params.snapshot
      },
      loadSnapshot: async ({ snapshotId }) => (snapshotId ? null : latest),
      listSnapshotIds: async (params) => [JSON.stringify(params)],
      deleteSession: async (params) => void seen.push(params),
    }
    await sessionAgent(sdk, { storage: { snapshot }, snapshotTrigger: () => true }).agent.invoke('hi')
    const { agent: target, manager } = sessionAgent(sdk, { storage: { snapshot } })
    await target.initialize()
    await manager.deleteSession()
    const isFound = await manager.restoreSnapshot({ target, snapshotId: 'absent' })
    return [seen, transcript(target.messages), isFound, await manager.listSnapshotIds({ target, limit: 2 })]
  }))

const SIDES = { Strands: [strands, {}], Belay: [belay, {}], 'durable Belay': [belay, { durable: true }] }

for (const [writerName, [writer, writerOptions]] of Object.entries(SIDES)) {
  for (const [readerName, [reader, readerOptions]] of Object.entries(SIDES)) {
    if (writerName === readerName) continue

    describe(`${readerName} opens what ${writerName} stored`, () => {
      test('a conversation with media, state and a history of snapshots', async () => {
        const storage = newStorage(writer)
        const session = { storage, snapshotTrigger: () => true }
        const config = { tools: [toolOf(writer, 'clock', () => ({ z: 1, a: 2 }))], systemPrompt: 'Be brief.' }
        const first = sessionAgent(writer, { ...session, ...writerOptions }, [calls('clock')], config).agent
        first.appState.set('cart', ['é', 1.5])
        first.modelState.set('cursor', 'c1')
        await first.invoke([{ text: 'Look' }, { image: { format: 'png', source: { bytes: Uint8Array.of(0, 255) } } }])

        const { agent, manager } = sessionAgent(reader, { ...session, ...readerOptions }, [says('again')])
        await agent.initialize()
        const dataOf = (each) => JSON.parse(JSON.stringify(each.takeSnapshot({ preset: 'session' }).data))
        assert.deepEqual(dataOf(agent), dataOf(first))
        assert.deepEqual([...agent.messages[0].content[1].source.bytes], [0, 255])

        await agent.invoke('More')
        const back = sessionAgent(writer, { ...session, ...writerOptions }).agent
        await back.initialize()
        assert.deepEqual(dataOf(back), dataOf(agent))
        const ids = await manager.listSnapshotIds({ target: agent })
        assert.equal(ids.length, 2)
        const restored = new Set()
        for (const snapshotId of ids) {
          await manager.restoreSnapshot({ target: agent, snapshotId })
          restored.add(agent.messages.length)
        }
        assert.deepEqual(restored, new Set([4, 6]))
      })

      for (const via of ['a session', 'loadSnapshot']) {
        test(`interrupts from a tool and a hook, through ${via}`, async () => {
          const ran = []
          function guarded(sdk, replies, session) {
            const tools = [
              toolOf(sdk, 'free', () => `free ${ran.push('free')}`),
              toolOf(sdk, 'asks', (_input, context) => `got ${context.interrupt({ name: 'pin', reason: { n: 4 } })}`),
              toolOf(sdk, 'pay', () => `paid ${ran.push('pay')}`),
            ]
            const agent = session
              ? sessionAgent(sdk, session, replies, { tools }).agent
              : agentOf(sdk, replies, { tools })
            agent.addHook(sdk.BeforeToolCallEvent, (event) => {
              if (event.toolUse.name === 'pay') event.interrupt({ name: 'approve' })
            })
            return agent
          }
          const storage = newStorage(writer)
          const paused = await guarded(writer, [calls('free', 'asks', 'pay')], { storage, ...writerOptions }).invoke(
            'Go',
          )
          assert.equal(paused.interrupts.length, 2)

          const agent = guarded(reader, [], via === 'a session' && { storage, ...readerOptions })
          if (via === 'loadSnapshot') agent.loadSnapshot(await readJson(storage, LATEST))
          await agent.initialize()
          if (reader === belay) assert.deepEqual(plain(agent.pendingInterrupts), plain(paused.interrupts))
          await agent.invoke(
            paused.interrupts.map(({ id }) => ({ interruptResponse: { interruptId: id, response: 7 } })),
          )
          assert.deepEqual(ran, ['free', 'pay'])
          assert.deepEqual(transcript(agent.messages).slice(2), ['user: free 1,got 7,paid 2', 'assistant: done'])
        })
      }
    })
  }
}
