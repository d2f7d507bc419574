// Answers that carry an edit or a reason.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { BeforeToolCallEvent, BeforeToolsEvent, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { z } from 'zod'
import { countingTool, kept, loaded, screen, scripted, sessionIn, until } from './support.js'

const PAY = { name: 'pay', input: { amount: 90 } }

function paying(replies, { tools = [], ...config } = {}) {
  const paid = []
  const inputSchema = z.object({ amount: z.number().positive() })
  const callback = ({ amount }) => paid.push(amount)
  const pay = tool({ name: 'pay', description: 'Pays', inputSchema, needsApproval: true, callback })
  return { paid, ...scripted(replies, { tools: [pay, ...tools], ...config }) }
}

const firstOpen = (store) => store.getSnapshot().approvals[0]

test('a bad edit spends nothing, and the card, the transcript and the model show the one that ran', async () => {
  const storage = new InMemoryStorage()
  const { store, model, paid } = paying([{ toolCalls: [PAY] }, 'Done'], sessionIn(storage))
  await store.send('Pay')
  const before = store.getSnapshot()
  const { id, toolName, input } = firstOpen(store)
  assert.deepEqual([toolName, input], ['pay', { amount: 90 }])
  await assert.rejects(store.approve(id, { input: { amount: -1 } }), /TypeError: .*input\.amount/)
  assert.equal(store.getSnapshot(), before)

  await Promise.all([1, 2].map(() => store.approve(id, { input: { amount: 15 } })))
  assert.deepEqual(paid, [15])
  const card = store.getSnapshot().messages[1].parts[0]
  assert.deepEqual([card.input, card.output], [{ amount: 15 }, 1])
  assert.deepEqual(model.calls[1].messages[1].content[0].input, { amount: 15 })
  const again = paying([], sessionIn(storage)).store
  await loaded(again)
  assert.deepEqual(kept(again), kept(store))
})

test("the model is told a denial's reason, and a click's event is no edit", async () => {
  const { store, model, paid } = paying([{ toolCalls: [PAY, PAY] }, 'Done'])
  await store.send('Pay')
  const [first, second] = store.getSnapshot().approvals
  await assert.rejects(store.deny(first.id, { reason: 5 }), /the reason must be a string, but got 5/)
  await store.deny(first.id, { reason: 'Too much' })
  await store.approve(second.id, new Event('click'))
  assert.deepEqual([screen(store)[1], paid], ['assistant: [pay denied] | [pay success]', [90]])
  assert.match(JSON.stringify(model.calls[1].messages[2].content[0]), /Too much/)
})

test("the tab that has the run checks and takes another tab's edit", async () => {
  const storage = new InMemoryStorage()
  const slow = countingTool('slow', { held: true })
  const asksFirst = tool({
    name: 'first',
    description: 'Asks',
    needsApproval: true,
    callback: () => slow.tool.invoke({}),
  })
  const replies = [{ toolCalls: [{ name: 'first' }, PAY] }, 'Done']
  const here = paying(replies, { tools: [asksFirst], ...sessionIn(storage) })
  await here.store.send('Pay')
  const ended = here.store.approve(firstOpen(here.store).id)
  await until(here.store, ({ reply }) => reply?.parts[0].status === 'running')
  const { store } = paying([], sessionIn(storage))
  const { approvals } = await until(store, ({ busy, approvals }) => busy && approvals[0]?.toolName === 'pay')

  await assert.rejects(store.approve(approvals[0].id, { input: {} }), /TypeError: .*input\.amount/)
  void store.approve(approvals[0].id, { input: { amount: 3 } })
  await until(store, (state) => state.approvals.length === 0)
  slow.release()
  await ended
  assert.deepEqual(here.paid, [3])
  const { messages } = await until(store, (state) => state.messages.length === 3 && !state.busy)
  assert.deepEqual(messages[1].parts[1].input, { amount: 3 })
})

test("a no to a hook's own question is a denial, and a question about a whole turn takes no edit", async () => {
  const { store, agent } = scripted([{ toolCalls: [{ name: 'mail' }] }, 'Done'], { tools: [countingTool('mail').tool] })
  agent.addHook(BeforeToolsEvent, (event) => void event.interrupt({ name: 'all' }))
  agent.addHook(BeforeToolCallEvent, (event) => {
    if (!event.interrupt({ name: 'one' })) event.cancel = 'Not now'
  })
  await store.send('Mail')
  await assert.rejects(store.approve(firstOpen(store).id, { input: {} }), /only with the approval of one tool call/)
  await store.approve(firstOpen(store).id)
  await store.deny(firstOpen(store).id)
  assert.equal(screen(store)[1], 'assistant: [mail denied]')
})

test('a yes to the input from before an edit is not taken for a yes to the edit', async () => {
  const { store, agent, paid } = paying([{ toolCalls: [PAY] }, 'Done'])
  for (const name of ['one', 'two']) agent.addHook(BeforeToolCallEvent, (event) => void event.interrupt({ name }))
  await store.send('Pay')
  const [one, two] = store.getSnapshot().approvals
  // After the edit is checked, and before the agent has it.
  agent.runScope.followers.add({ begin: async () => void store.approve(two.id) })
  await store.approve(one.id, { input: { amount: 500 } })
  assert.deepEqual([firstOpen(store).name, firstOpen(store).input, paid], [two.name, { amount: 500 }, []])
})
