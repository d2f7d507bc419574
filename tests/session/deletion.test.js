import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { agentOf, transcript } from '../../test-support/agents/agents.js'
import { contentsOf, FOLDER, put } from '../../test-support/storage.js'

for (const durable of [false, true]) {
  describe(durable ? 'a deleted durable session' : 'a deleted session', () => {
    const managerOf = (storage, options) => new belay.SessionManager({ storage, durable, ...options })
    const holdsSecret = async (storage) =>
      Object.values(await contentsOf(storage)).some((bytes) => Buffer.from(bytes).includes('secret'))

    async function begun(options) {
      const storage = new InMemoryStorage()
      const config = { sessionManager: managerOf(storage, options), systemPrompt: 'Be brief.', appState: { given: 1 } }
      const agent = agentOf(belay, [], config)
      await agent.initialize()
      agent.appState.set('note', 'secret')
      agent.modelState.set('responseId', 'secret')
      await agent.invoke('secret')
      return { storage, agent }
    }

    test('is not stored or sent again by another agent, which starts afresh', async () => {
      const { storage, agent } = await begun()
      await agent.steer('secret too')
      await put(storage, `${FOLDER}transcript/0.json`, 'secret')
      let told = 0
      agent.sessionManager.conversationOf(agent).onDeleted.add(() => told++)
      await managerOf(storage).deleteSession()
      assert.deepEqual(await storage.list(''), [])
      await agent.invoke('new')
      assert.deepEqual(transcript(agent.messages), ['user: new', 'assistant: done'])
      assert.deepEqual([agent.model.requests.at(-1).length, await holdsSecret(storage), told], [1, false, 1])
      assert.deepEqual([agent.systemPrompt, agent.appState.getAll()], ['Be brief.', { given: 1 }])
    })

    test('does not replace the conversation that was begun in its place', async () => {
      const { storage, agent } = await begun()
      await managerOf(storage).deleteSession()
      await agentOf(belay, [], { sessionManager: managerOf(storage) }).invoke('other')
      await agent.invoke('new')
      assert.deepEqual(transcript(agent.messages), ['user: other', 'assistant: done', 'user: new', 'assistant: done'])
      assert.equal(await holdsSecret(storage), false)
    })

    test('is not brought back by a save or by steering', async () => {
      const { storage, agent } = await begun()
      await managerOf(storage).deleteSession()
      for (const isLatest of [false, true]) {
        const saved = agent.sessionManager.saveSnapshot({ target: agent, isLatest })
        await (durable && isLatest ? assert.rejects(saved, /has changed or deleted/) : saved)
      }
      assert.deepEqual(await storage.list(''), [])
      await agent.steer('new')
      await agent.invoke([])
      assert.deepEqual(
        [transcript(agent.messages), await holdsSecret(storage)],
        [['user: new', 'assistant: done'], false],
      )
    })

    test('stays deleted when a manager that takes no lock deletes it in mid-run', async () => {
      const { storage, agent } = await begun({ snapshotTrigger: () => true })
      const deleter = managerOf(storage, { durable: false })
      const remove = agent.addHook(belay.ModelMessageEvent, () => deleter.deleteSession())
      await agent.invoke('secret again')
      remove()
      assert.deepEqual(await storage.list(''), [])
      await agent.invoke('new')
      assert.deepEqual([agent.messages.length, await holdsSecret(storage)], [2, false])
    })

    test('is kept in memory, and stored again, by the agent whose own manager deleted it', async () => {
      const { storage, agent } = await begun()
      await agent.sessionManager.deleteSession()
      await agent.invoke('more')
      assert.deepEqual([agent.messages.length, await holdsSecret(storage)], [4, true])
    })
  })
}

test('work under the lock waits for a run, sees its end, and may run the agent itself', async () => {
  const storage = new InMemoryStorage()
  const [first, second] = [0, 1].map(() =>
    agentOf(belay, [], { sessionManager: new belay.SessionManager({ storage, durable: true }) }),
  )
  const conversation = second.sessionManager.conversationOf(second)
  const running = first.stream('one')
  await running.next()
  await assert.rejects(conversation.hold(), belay.ConcurrentInvocationError)
  async function work() {
    await second.invoke('two')
    await assert.rejects(first.invoke('three'), belay.ConcurrentInvocationError)
  }
  const waiting = conversation.hold({ wait: true }).then((release) => work().finally(release))
  for await (const _ of running);
  await waiting
  assert.equal(await first.sessionManager.conversationOf(first).catchUp(), true)
  assert.deepEqual(transcript(first.messages), ['user: one', 'assistant: done', 'user: two', 'assistant: done'])
})
