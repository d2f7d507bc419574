// The page dies after each write of a conversation that uses every action, and is opened again.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { SlidingWindowConversationManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { contentsOf, storageWith } from '../../test-support/storage.js'
import { heard, idOf, kept, line, loaded, screen, scripted, sessionIn, shout } from './support.js'

/** `paid` gets the input of each run of the tool. */
function open(storage, durable, paid) {
  const pay = tool({ name: 'pay', description: 'Pays', callback: ({ bill }) => `paid ${paid.push(bill)}` })
  const replies = (call) => {
    const bill = call.messages.at(-1).content[0].text
    return bill?.startsWith('bill') ? { toolCalls: [{ name: 'pay', input: { bill } }] } : shout(call)
  }
  return scripted(replies, {
    tools: [pay],
    interventions: [new HumanInTheLoop()],
    conversationManager: new SlidingWindowConversationManager({ windowSize: 4 }),
    ...sessionIn(storage, durable),
  })
}

const approve = (store) => store.approve(store.getSnapshot().approvals[0].id)

async function converse(store) {
  await Promise.all([store.send('a'), store.queue('bill 1')])
  await store.steer('s')
  await approve(store)
  await store.regenerate()
  await store.send('bill 2')
  const paused = idOf(store, 'bill 2')
  await store.edit(paused, 'b')
  await store.switchBranch(paused)
  await approve(store)
  await store.edit(idOf(store, 'a'), 'c')
}

/** Every message on every branch, by its id. */
async function everything(store, found = new Map()) {
  const { messages, reply } = store.getSnapshot()
  const shown = reply ? [...messages, reply] : messages
  for (const message of shown) found.set(message.id, line(message))
  for (const other of shown.flatMap(({ siblings }) => siblings)) {
    if (!found.has(other)) await store.switchBranch(other).then(() => everything(store, found))
  }
  return found
}

/** Makes one of two writes that are under way together land first. */
const ORDERS = { 'the session': /transcript/, 'the transcript': /snapshots|journal/ }

for (const [kind, durable] of Object.entries({ plain: false, durable: true })) {
  for (const [first, delayed] of Object.entries(ORDERS)) {
    test(`a ${kind} chat survives a cut at each write, when ${first} is written first`, async () => {
      const [storage, paid, cuts] = [new InMemoryStorage(), [], []]
      const { store } = open(storage, durable, paid)
      const write = storage.write.bind(storage)
      let settled = []
      storage.write = async (key, data) => {
        if (delayed.test(key)) await new Promise(setImmediate)
        await write(key, data)
        cuts.push({ paid: [...paid], settled, contents: await contentsOf(storage) })
      }
      // What was on screen when an action resolved has to be there after any later cut.
      const noting =
        (action) =>
        async (...given) => {
          await action(...given)
          const { messages, busy } = store.getSnapshot()
          if (!busy) settled = [...settled, ...messages.filter(({ status }) => status === 'complete')]
        }
      const { getSnapshot, ...actions } = store
      await converse({
        getSnapshot,
        ...Object.fromEntries(Object.entries(actions).map(([name, action]) => [name, noting(action)])),
      })
      assert.deepEqual(paid, ['bill 1', 'bill 2'])
      assert.ok(cuts.length > 15)

      for (const [at, cut] of cuts.entries()) {
        const storage = await storageWith(cut.contents)
        const { agent, model, store } = open(storage, durable, cut.paid)
        await loaded(store)
        const note = `cut ${at}: ${screen(store).join(' / ')}`
        for (let step = 0; step < 4; step++) await (store.getSnapshot().approvals[0] ? approve(store) : store.resume())
        await store.send('z')
        assert.deepEqual([store.getSnapshot().status.type, store.getSnapshot().queued], ['idle', []], note)
        if (durable) assert.equal(new Set(cut.paid).size, cut.paid.length, note)

        const said = store.getSnapshot().messages.filter(({ status, parts }) => status === 'complete' && parts[0].text)
        const known = heard(model.calls.at(-1)).filter((words) => !/^<|\(\)$/.test(words))
        assert.deepEqual(
          [...known, 'Z'],
          said.slice(-known.length - 1).map(({ parts }) => parts[0].text),
          note,
        )
        assert.equal(agent.unfinished, false, note)

        const again = open(await storageWith(await contentsOf(storage)), durable, []).store
        await loaded(again)
        assert.deepEqual(kept(again), kept(store), note)
        const found = await everything(again)
        for (const message of cut.settled) assert.equal(found.get(message.id), line(message), note)
      }
    })
  }
}
