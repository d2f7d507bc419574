import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import 'belay-agents/background-tasks'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import { boom, calls, reply, says, toolUse } from '../../test-support/agents/script.js'
import { answers, settle } from '../../test-support/agents/stage.js'
import { contentsOf, copyOf, hang, hangIn, storageWith } from '../../test-support/storage.js'

const sessionIn = (storage) => new belay.SessionManager({ storage, durable: true })
const behind = (replies, tools, config, options) =>
  agentOf(belay, replies, { tools, backgroundTasks: { always: ['*'], ...options }, ...config })
const tasksOf = (agent) => agent.appState.get('strands.backgroundTasks') ?? []

/** The outcomes that the model was given, as `status: text`. */
const outcomes = ({ messages }) =>
  messages.flatMap(({ content: [{ content: [first, second] = [] }] }) =>
    first?.json?.createdAt && first.json.status !== 'queued'
      ? `${first.json.status}: ${second?.text ?? first.json.error?.message}`
      : [],
  )

async function until(holds) {
  while (!holds()) await settle()
}

for (const idempotent of [false, true]) {
  test(`a cut at each write loses no task, and repeats none${idempotent ? ' that has finished' : ''}`, async () => {
    const cuts = []
    const open = (storage, replies, runs) => {
      const callback = async () => {
        runs.push('a')
        for (let n = 0; n < 5; n++) await settle()
        return 'late'
      }
      const tool = belay.tool({ name: 'a', description: 'A tool.', idempotent, callback })
      return behind(replies, [tool], { sessionManager: sessionIn(storage) })
    }
    const [storage, runs] = [new InMemoryStorage(), []]
    hangIn(storage, 'write', async () => cuts.push([await contentsOf(storage), [...runs]]))
    await open(storage, [calls('a')], runs).invoke('hi')

    const seen = new Set()
    for (const [contents, runs] of cuts) {
      const agent = open(await storageWith(contents), [], runs)
      await agent.initialize()
      const [before, status] = [runs.length, tasksOf(agent)[0]?.status]
      if (status) assert.equal(agent.unfinished, true)
      if (agent.unfinished) await agent.resume()
      assert.deepEqual(tasksOf(agent), [])
      if (!status) continue
      seen.add(status)
      const isUnknown = status === 'working' && !idempotent
      assert.equal(runs.length - before, status === 'completed' || isUnknown ? 0 : 1)
      assert.equal(outcomes(agent).length, 1)
      assert.match(outcomes(agent)[0], isUnknown ? /^failed.*outcome is unknown/ : /^completed: late/)
      assert.ok(agent.model.requests.every((request) => request.at(-1).role === 'user'))
    }
    assert.ok(seen.has('working') && seen.has('completed'))
  })
}

test('tasks take turns, and one that was queued at a reload is run', async () => {
  const [storage, slow] = [new InMemoryStorage(), hang()]
  const open = (where, replies) =>
    behind(
      replies,
      [toolOf(belay, 'a', slow.stuck), toolOf(belay, 'b')],
      { sessionManager: sessionIn(where) },
      { maxConcurrency: 1, waitForCompletion: false },
    )
  const agent = open(storage, [calls('a', 'b')])
  await agent.invoke('hi')
  await slow.reached
  assert.deepEqual(
    tasksOf(agent).map(({ status }) => status),
    ['working', 'queued'],
  )
  const later = open(await copyOf(storage))
  await later.invoke('and?')
  await until(() => tasksOf(later).every(({ status }) => status === 'completed'))
  await later.invoke('and now?')
  assert.deepEqual(
    outcomes(later).map((text) => text.split(':')[0]),
    ['failed', 'completed'],
  )
  await slow.release()
})

test('a task that ends between invocations keeps other tabs out, and is stored', async () => {
  const [storage, slow] = [new InMemoryStorage(), hang()]
  const tools = [toolOf(belay, 'a', () => slow.stuck().then(() => 'late'))]
  const open = (replies) => behind(replies, tools, { sessionManager: sessionIn(storage) }, { waitForCompletion: false })
  await open([calls('a')]).invoke('hi')
  const other = open()
  await assert.rejects(other.invoke('me too'), { name: /Locked|Busy|Concurrent/ })
  await slow.release()
  await settle()
  await other.invoke('and?')
  assert.deepEqual(outcomes(other), ['completed: late'])
})

test('a cancel stops the wait and the task, and a result that comes anyway is told', async () => {
  const slow = hang()
  let signal
  const tool = toolOf(belay, 'a', (_, context) => {
    signal = context.cancelSignal
    return slow.stuck().then(() => 'sent')
  })
  const agent = behind([calls('a')], [tool])
  const run = agent.invoke('hi')
  await until(() => agent.messages.length === 4)
  await settle()
  agent.cancel()
  await run
  assert.deepEqual([signal.aborted, agent.unfinished, tasksOf(agent)[0].status], [true, false, 'cancelled'])
  await slow.release()
  await agent.invoke('well?')
  assert.deepEqual(outcomes(agent), ['completed: sent'])
})

test('a failed model call leaves the task running, for resume to collect', async () => {
  const slow = hang()
  const tools = [toolOf(belay, 'a', (_, { cancelSignal }) => slow.stuck().then(() => `${cancelSignal.aborted}`))]
  const agent = behind([calls('a'), [boom()]], tools, { retryStrategy: null })
  await assert.rejects(agent.invoke('hi'), /boom/)
  await slow.release()
  await agent.resume()
  assert.deepEqual(outcomes(agent), ['completed: false'])
})

test('a timeout ends a task, and the model can cancel one', async () => {
  const tools = [toolOf(belay, 'a', hang().stuck)]
  const timed = behind([calls('a')], tools, {}, { timeout: 1 })
  await timed.invoke('hi')
  assert.match(outcomes(timed).join(), /^failed: It took more than 1 ms/)
  const agent = behind([calls('a')], tools, {}, { waitForCompletion: false })
  await agent.invoke('hi')
  await agent.tool.strands_manage_background_task.invoke({ mode: 'cancel', taskId: tasksOf(agent)[0].taskId })
  assert.equal(tasksOf(agent)[0].status, 'cancelled')
})

test('a tool that hangs past its timeout or a cancel holds up no later task', { timeout: 20_000 }, async () => {
  const tools = () => [toolOf(belay, 'a', hang().stuck), toolOf(belay, 'b')]
  const timed = behind([calls('a', 'b')], tools(), {}, { timeout: 200, maxConcurrency: 1 })
  await timed.invoke('hi')
  assert.match(outcomes(timed).join(), /^failed: It took more.*,completed: ok$/)

  const agent = behind([calls('a'), says('Wait'), calls('b')], tools(), {}, { maxConcurrency: 1 })
  const waiting = agent.invoke('hi')
  await until(() => agent.messages.length === 4)
  agent.cancel()
  await waiting
  await agent.invoke('again')
  assert.match(outcomes(agent).join(), /^cancelled: .*,completed: ok$/)
})

test('approval comes before the task, and is of the input that the tool gets', async () => {
  for (const response of [true, false]) {
    const tool = belay.tool({ name: 'a', description: 'A tool.', needsApproval: true, callback: JSON.stringify })
    const asks = reply('toolUse', toolUse('a', 'a1', '{"n":1,"_background_execution":true}'))
    const agent = agentOf(belay, [asks], { tools: [tool], backgroundTasks: true })
    const paused = await agent.invoke('hi')
    assert.deepEqual([paused.interrupts[0].input, tasksOf(agent)], [{ n: 1 }, []])
    await agent.invoke(answers(paused, response))
    assert.deepEqual(outcomes(agent), response ? ['completed: {"n":1}'] : [])
  }
})

test("a task's question pauses the run, and is answered after a reload", async () => {
  const storage = new InMemoryStorage()
  const tools = [toolOf(belay, 'a', (_, context) => context.interrupt({ name: 'colour', reason: 'Which?' }))]
  const paused = await behind([calls('a')], tools, { sessionManager: sessionIn(storage) }).invoke('hi')
  assert.deepEqual(
    paused.interrupts.map(({ name, toolName }) => [name, toolName]),
    [['colour', 'a']],
  )
  const agent = behind([], tools, { sessionManager: sessionIn(await copyOf(storage)) })
  await agent.invoke(answers(paused, 'red'))
  assert.deepEqual(outcomes(agent), ['completed: red'])
})

test("a child agent runs as a task, and its approval is the parent's", async () => {
  let runs = 0
  const pay = belay.tool({ name: 'pay', description: 'A tool.', needsApproval: true, callback: () => ++runs })
  const child = agentOf(belay, [calls('pay'), says('paid')], { name: 'clerk', tools: [pay] })
  const agent = behind([reply('toolUse', toolUse('clerk', 'c1', '{"input":"pay"}'))], [child])
  const paused = await agent.invoke('hi')
  assert.deepEqual([paused.interrupts[0].toolName, runs], ['pay', 0])
  await agent.invoke(answers(paused, true))
  assert.deepEqual([outcomes(agent), runs], [['completed: paid'], 1])
})

test('hooks and middleware see the real result once, and a hook that throws withholds it', async () => {
  const seen = []
  const agent = behind([calls('a')], [toolOf(belay, 'a', () => 'secret')])
  agent.addMiddleware(belay.ExecuteToolStage.Output, (output) => seen.push(output.result.content[0].text) && output)
  agent.addHook(belay.AfterToolCallEvent, ({ result }) => {
    seen.push(result.content[0].text)
    throw boom()
  })
  await agent.invoke('hi')
  assert.deepEqual([seen, outcomes(agent)], [['secret', 'secret'], ['failed: boom']])
})

test('the store shows the receipt and the outcome as cards, and steering ends a wait', async () => {
  const slow = hang()
  const agent = behind(
    [calls('a'), says('meanwhile'), says('steered'), says('at last')],
    [toolOf(belay, 'a', slow.stuck)],
  )
  const chat = getAgentStore(agent)
  const sent = chat.send('hi')
  await until(() => agent.messages.length === 4)
  await settle()
  await agent.steer('also')
  await until(() => agent.messages.length === 6)
  await slow.release()
  await sent
  const { messages } = chat.getSnapshot()
  const shown = messages.flatMap(({ parts }) => parts.map((part) => part.text ?? `${part.name} ${part.status}`))
  assert.deepEqual(shown, [
    'hi',
    'a success',
    'meanwhile',
    'also',
    'steered',
    'strands_manage_background_task success',
    'at last',
  ])
  assert.ok(messages.every(({ status }) => status === 'complete'))
})
