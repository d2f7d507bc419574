import assert from 'node:assert/strict'
import { test } from 'node:test'
import { BeforeInvocationEvent, ExecuteToolStage, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { countingTool, screen, scripted, untilReply, untilStatus } from './support.js'

const CALLS = {
  text: 'On it',
  toolCalls: [{ name: 'read' }, { name: 'pay', toolUseId: 'functions.pay:0' }, { name: 'mail', toolUseId: 'm' }],
}

function guarded(replies, { held, ...config } = {}) {
  const [read, pay, mail] = [countingTool('read'), countingTool('pay', { held }), countingTool('mail')]
  const interventions = [new HumanInTheLoop({ allowedTools: ['read'] })]
  const made = scripted(replies, { tools: [read.tool, pay.tool, mail.tool], interventions, ...config })
  return { ...made, pay, runs: () => [read.runs, pay.runs, mail.runs] }
}

const durable = (storage) => new SessionManager({ sessionId: 'chat', storage, durable: true })

test('a run pauses on its approvals, which are answered one by one', async () => {
  const { store, runs } = guarded([CALLS, 'Done'])
  await store.send('Go')
  const { approvals, status, busy } = store.getSnapshot()
  assert.deepEqual([status, busy], [{ type: 'paused' }, false])
  assert.deepEqual(
    approvals.map(({ toolUseId }) => toolUseId),
    ['functions.pay:0', 'm'],
  )
  assert.match(approvals[0].reason, /pay/)
  assert.equal(screen(store)[1], 'assistant (pending): On it | [read success] | [pay paused] | [mail paused]')
  await assert.rejects(store.send('Never mind'), /approvals must be answered first/)

  await store.approve(approvals[0].id)
  assert.equal(screen(store)[1], 'assistant (pending): On it | [read success] | [pay success] | [mail paused]')
  assert.equal(store.getSnapshot().approvals[0], approvals[1])
  await store.deny(approvals[1].id)
  assert.deepEqual(screen(store), [
    'user: Go',
    'assistant: On it | [read success] | [pay success] | [mail denied]',
    'assistant: Done',
  ])
  assert.deepEqual(runs(), [1, 1, 0])
})

test('an answer given while another’s tool runs is kept, and a second click changes nothing', async () => {
  const { store, pay, runs } = guarded([CALLS, 'Done'], { held: true })
  await store.send('Go')
  const [first, second] = store.getSnapshot().approvals
  store.approve(first.id)
  store.deny(first.id)
  await untilReply(store, '[pay running] | [mail paused]')
  const answered = store.approve(second.id)
  assert.deepEqual(store.getSnapshot().approvals, [])
  pay.release()
  await answered
  assert.deepEqual([screen(store).at(-1), runs()], ['assistant: Done', [1, 1, 1]])
})

test('Stop withdraws an answer that the agent has not had yet', async () => {
  const { store, pay, runs } = guarded([CALLS, 'Done'], { held: true })
  await store.send('Go')
  const [first, second] = store.getSnapshot().approvals
  store.approve(first.id)
  await untilReply(store, '[pay running] | [mail paused]')
  store.approve(second.id)
  const stopped = store.stop()
  pay.release()
  await stopped
  assert.deepEqual(runs(), [1, 1, 0])
})

test('an answer outlasts the failure of its run', async () => {
  const { agent, store, runs } = guarded([{ toolCalls: [{ name: 'pay' }] }, 'Done'])
  await store.send('Go')
  const remove = agent.addHook(BeforeInvocationEvent, () => Promise.reject(new Error('Not now')))
  await store.approve(store.getSnapshot().approvals[0].id)
  assert.deepEqual(
    [store.getSnapshot().status.type, screen(store)[1]],
    ['failed', 'assistant (failed): [pay abandoned]'],
  )

  remove()
  await store.retry()
  assert.deepEqual(screen(store), ['user: Go', 'assistant: [pay success]', 'assistant: Done'])
  assert.deepEqual(runs(), [0, 1, 0])
})

test('a tool’s own question gets any answer', async () => {
  const ask = tool({
    name: 'ask',
    description: 'Asks',
    callback: (_, { interrupt }) => interrupt({ name: 'size:shoe', reason: { choices: [41, 42] } }),
  })
  const { store } = scripted([{ toolCalls: [{ name: 'ask', toolUseId: 'a' }] }, 'Done'], { tools: [ask] })
  await store.send('Go')
  const [{ id, ...approval }] = store.getSnapshot().approvals
  assert.deepEqual(approval, {
    name: 'size:shoe',
    reason: { choices: [41, 42] },
    toolUseId: 'a',
    toolName: 'ask',
    input: {},
  })
  await store.respond(id, 42)
  assert.equal(store.getSnapshot().messages[1].parts[0].result.content[0].text, '42')
})

test('a paused run looks the same after a reload, and goes on', async () => {
  const storage = new InMemoryStorage()
  const before = guarded([CALLS], { sessionManager: durable(storage) })
  await before.store.send('Go')

  const { store, runs } = guarded(['Done'], { sessionManager: durable(storage) })
  const { approvals } = await untilStatus(store, 'paused')
  assert.deepEqual(approvals, before.store.getSnapshot().approvals)
  assert.deepEqual(screen(store), screen(before.store))
  await Promise.all(approvals.map(({ id }) => store.approve(id)))
  assert.deepEqual(screen(store), [
    'user: Go',
    'assistant: On it | [read success] | [pay success] | [mail success]',
    'assistant: Done',
  ])
  assert.deepEqual(runs(), [0, 1, 1])
})

test('a run that was cut off is unfinished until it is resumed', async () => {
  const storage = new InMemoryStorage()
  const replies = [{ toolCalls: [{ name: 'read' }] }, 'Lost']
  await guarded(replies, { sessionManager: durable(storage), faults: ['ok', 'reset'], retryStrategy: null }).store.send(
    'Go',
  )

  const { store, runs } = guarded(['Done'], { sessionManager: durable(storage) })
  await untilStatus(store, 'unfinished')
  await Promise.all([store.resume(), store.resume()])
  assert.deepEqual(screen(store), ['user: Go', 'assistant: [read success]', 'assistant: Done'])
  assert.deepEqual([store.getSnapshot().status.type, runs()], ['idle', [0, 0, 0]])
})

test('input that could not be stored is not lost', async (t) => {
  const storage = new InMemoryStorage()
  const { store } = scripted(['A', 'B'], { sessionManager: durable(storage) })
  await store.send('a')
  const write = t.mock.method(storage, 'write', () => Promise.reject(new Error('The disk is full')))
  await store.send('b')
  assert.match(store.getSnapshot().status.error.message, /The disk is full/)

  write.mock.restore()
  await store.retry()
  assert.deepEqual(screen(store), ['user: a', 'assistant: A', 'user: b', 'assistant: B'])
  const later = scripted([], { sessionManager: durable(storage) }).store
  await untilStatus(later, 'idle')
  assert.deepEqual(screen(later), screen(store))
})

test('a delegate’s steps stay out of the conversation, and its answer comes in', async () => {
  const read = countingTool('read')
  const { agent: child } = scripted([{ toolCalls: [{ name: 'read' }] }, 'From the child'], { tools: [read.tool] })
  const tools = [child.asTool({ name: 'child', description: 'Helps', delegate: true })]
  const { store } = scripted([{ toolCalls: [{ name: 'child', input: { input: 'Help' } }] }], { tools })
  await store.send('Go')
  assert.deepEqual(screen(store), ['user: Go', 'assistant: [child success]', 'assistant: From the child'])
})

test('what another tab has added comes before this tab’s input', async () => {
  const storage = new InMemoryStorage()
  const [here, there] = [['B'], ['A']].map((replies) => scripted(replies, { sessionManager: durable(storage) }).store)
  await untilStatus(here, 'idle')
  await there.send('a')
  await here.send('b')
  assert.deepEqual(screen(here), ['user: a', 'assistant: A', 'user: b', 'assistant: B'])
})

test("a child's question, and middleware's, belong to the call that they hold up", async () => {
  const replies = [{ toolCalls: [{ name: 'child', toolUseId: 'call:1', input: { input: 'Go' } }] }]
  const parent = () => scripted(replies, { tools: [guarded([CALLS]).agent.asTool({ name: 'child' })] })
  const [plain, wrapped] = [parent(), parent()]
  wrapped.agent.addMiddleware(ExecuteToolStage, async function* (context, next) {
    context.interrupt({ name: 'sure' })
    return yield* next(context)
  })
  for (const { store } of [plain, wrapped]) {
    await store.send('Go')
    assert.deepEqual(new Set(store.getSnapshot().approvals.map(({ toolUseId }) => toolUseId)), new Set(['call:1']))
    assert.equal(screen(store).at(-1), 'assistant (pending): [child paused]')
  }
})
