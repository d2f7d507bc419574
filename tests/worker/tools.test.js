// Tools that stay in the page.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { test } from 'node:test'
import { ToolStreamUpdateEvent, tool } from 'belay-agents'
import { serveAgent } from 'belay-agents/worker'
import { z } from 'zod'
import { screen, scripted, until } from '../ui/support.js'
import { agentIn } from './support.js'

function withTool(options, inputs = [{}]) {
  const replies = inputs.flatMap((input) => [{ toolCalls: [{ name: 'page', input }] }, 'Done'])
  const { agent } = scripted(replies)
  const tools = [tool({ name: 'page', description: 'In the page', ...options })]
  const { store, workers } = agentIn(() => serveAgent(agent), { tools })
  const call = () => store.getSnapshot().messages.findLast(({ parts }) => parts[0].type === 'tool').parts[0]
  return { agent, store, workers, call }
}

test('progress and the result reach the agent, and a throw is an error result', async () => {
  async function* callback({ fails }) {
    yield 1
    yield { of: 2 }
    if (fails) throw new RangeError('Too far')
    return [3]
  }
  const { agent, store, call } = withTool({ callback }, [{}, { fails: true }])
  const progress = []
  agent.addHook(ToolStreamUpdateEvent, ({ event }) => void progress.push(event.data))
  await store.send('Go')
  assert.deepEqual(progress, [1, { of: 2 }])
  assert.deepEqual(call().result.content[0].json, { $value: [3] })
  await store.send('Again')
  assert.ok(call().result.error instanceof RangeError)
})

for (const [ending, end] of Object.entries({
  'a stop': ({ store }) => store.stop(),
  "the worker's death": ({ workers }) => workers[0].crash('Boom'),
})) {
  test(`${ending} cancels a call`, async () => {
    const events = new EventTarget()
    const chat = withTool({
      async callback(_, { cancelSignal }) {
        events.dispatchEvent(new Event('start'))
        await once(cancelSignal, 'abort')
        events.dispatchEvent(new Event('cancel'))
      },
    })
    const sent = chat.store.send('Go')
    await once(events, 'start')
    await Promise.all([once(events, 'cancel'), end(chat), sent])
    assert.equal(chat.store.getSnapshot().busy, false)
  })
}

test('needsApproval and the callback get the parsed input, and bad input asks nobody', async () => {
  const ran = []
  const inputSchema = z.object({ to: z.string().transform((to) => new URL(to)) })
  const needsApproval = ({ to }) => to.pathname !== '/safe'
  const inputs = [{ to: 'app:/safe' }, { to: 5 }, { to: 'app:/yes' }, { to: 'app:/no' }]
  const { store } = withTool({ inputSchema, needsApproval, callback: ({ to }) => ran.push(to.pathname) }, inputs)
  for (const answer of [undefined, undefined, store.approve, store.deny]) {
    await store.send('Go')
    const { approvals } = store.getSnapshot()
    assert.equal(approvals.length, answer ? 1 : 0)
    await answer?.(approvals[0].id)
  }
  assert.deepEqual(ran, ['/safe', '/yes'])
  const statuses = screen(store).flatMap((line) => line.match(/(?<=page )\w+/) ?? [])
  assert.deepEqual(statuses, ['success', 'error', 'success', 'denied'])
})

test('a tool can ask for itself', async () => {
  const { store, call } = withTool({ callback: (_, { interrupt }) => interrupt({ name: 'colour', reason: 'Which?' }) })
  void store.send('Go')
  const [{ id, reason }] = (await until(store, ({ status }) => status.type === 'paused')).approvals
  assert.equal(reason, 'Which?')
  await store.respond(id, 'red')
  assert.equal(call().result.content[0].text, 'red')
})

test('progress, output and an edited approval are in the state, and an edit is checked in the page', async () => {
  let release
  const released = new Promise((resolve) => (release = resolve))
  async function* callback({ n }) {
    yield { at: n }
    await released
    return n
  }
  const inputSchema = z.object({ n: z.number() })
  const { store, call } = withTool({ inputSchema, needsApproval: true, callback }, [{ n: 1 }])
  await store.send('Go')
  const [{ id, toolName, input }] = store.getSnapshot().approvals
  assert.deepEqual([toolName, input], ['page', { n: 1 }])
  await assert.rejects(store.approve(id, { input: { n: 'two' } }), { name: 'TypeError', message: /input\.n/ })
  const approved = store.approve(id, { input: { n: 2 } })
  await until(store, ({ reply }) => reply?.parts[0].progress?.at === 2)
  release()
  await approved
  assert.deepEqual([call().input, call().output], [{ n: 2 }, 2])
})

test('an edit that cannot cross does not approve the call as it was', async () => {
  const ran = []
  const inputSchema = z.object({ at: z.string() })
  const { store } = withTool({ inputSchema, needsApproval: true, callback: ({ at }) => ran.push(at) }, [{ at: 'old' }])
  await store.send('Go')
  const [{ id }] = store.getSnapshot().approvals
  for (const input of [Promise.resolve({ at: 'new' }), new WeakMap(), () => {}]) {
    await assert.rejects(store.approve(id, { input }), /input/)
  }
  await store.approve(id, { input: { at: new URL('app:new') } })
  assert.deepEqual(ran, ['app:new'])
})
