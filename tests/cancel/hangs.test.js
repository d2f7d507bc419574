// Each row of "What a cancel waits for" in docs/agent.md, and what the code that was given up can do when it wakes.

// biome-ignore-all lint/performance/noDynamicNamespaceImportAccess: classes are listed by name, and nothing is bundled

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import * as belay from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { z } from 'zod'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, reply, says, toolUse } from '../../test-support/agents/script.js'
import { answers, EVENTS, handlerOf } from '../../test-support/agents/stage.js'
import { startMcpServer } from '../../test-support/mcp-server.js'
import { copyOf, hang, hangIn, LATEST } from '../../test-support/storage.js'

const { ExecuteToolStage, InvokeModelStage, SessionManager } = belay
const limit = { timeout: 20_000 }
const toolTurn = (config) => agentOf(belay, [calls('a')], { tools: [toolOf(belay, 'a')], ...config })
const setUp = (agent, change) => [change(agent), agent][1]
const hooked = (kind, hook) => setUp(toolTurn(), (agent) => agent.addHook(belay[`${kind}Event`], hook))
const wrapped = (stage, handler) => setUp(toolTurn(), (agent) => agent.addMiddleware(stage, handler))
const session = (storage, options) => ({ sessionManager: new SessionManager({ storage, ...options }) })
const stored = (method, options, when) => (stuck) =>
  toolTurn(session(hangIn(new InMemoryStorage(), method, stuck, when), options))
const checkedBy = (check) => z.object({ n: z.number() }).refine(async () => (await check()) ?? true)
const output = reply('toolUse', toolUse('strands_structured_output', 'out'))

async function reopened(storage, options) {
  const agent = agentOf(belay, [], session(await copyOf(storage), options))
  await agent.initialize()
  return transcript(agent.messages)
}

/** Each makes an agent that calls `stuck`. */
const PLACES = {
  "a plugin's initAgent": (initAgent) => toolTurn({ plugins: [{ name: 'stuck', initAgent }] }),
  "a guard's observeAgent": (observeAgent) => toolTurn({ interventions: [handlerOf(belay, 'g', { observeAgent })] }),
  async 'an MCP server that is connecting'(stuck, t) {
    const server = await startMcpServer({}, { intercept: () => stuck() })
    t.after(() => server.stop())
    return toolTurn({ tools: [new belay.McpClient({ url: server.url })] })
  },
  "a child agent's start": (initAgent) =>
    agentOf(belay, [calls('a')], { tools: [agentOf(belay, [], { name: 'a', plugins: [{ name: 's', initAgent }] })] }),
  'reading the session': stored('read'),
  'reading a durable session': stored('read', { durable: true }),
  'catching up under the lock': stored('read', { durable: true }, (_, count) => count > 1),
  'the last save': stored('write'),
  'the save of a message': stored('write', { saveLatestOn: 'message' }),
  "a trigger's snapshot": stored('write', { saveLatestOn: 'trigger', snapshotTrigger: () => true }),
  'a durable step': stored('write', { durable: true }),
  'the last snapshot of a durable run': stored('write', { durable: true }, (key, count) => key === LATEST && count > 1),
  'deleting old entries': stored('delete', { durable: true }),
  'listing old entries': stored('list', { durable: true }),
  'a SnapshotStorage': (saveSnapshot) =>
    toolTurn(session({ snapshot: { saveSnapshot, loadSnapshot: async () => null } })),
  ...Object.fromEntries(
    ['initialized', ...EVENTS]
      .filter((kind) => !['toolStreamUpdate', 'interrupt'].includes(kind))
      .map((kind) => [`a hook on ${kind}`, (stuck) => hooked(kind[0].toUpperCase() + kind.slice(1), stuck)]),
  ),
  'a guard': (beforeToolCall) => toolTurn({ interventions: [handlerOf(belay, 'g', { beforeToolCall })] }),
  'a risk classifier': (classifier) => toolTurn({ interventions: [new HumanInTheLoop({ classifier })] }),
  'an inline question': (ask) => toolTurn({ interventions: [new HumanInTheLoop({ ask })] }),
  "a router's strategy": (select) =>
    new belay.Agent({ model: new belay.ModelRouter([toolTurn().model, toolTurn().model], { strategy: { select } }) }),
  'a retry strategy'(computeRetryDecision) {
    const retryStrategy = Object.assign(new belay.DefaultModelRetryStrategy(), { computeRetryDecision })
    return agentOf(belay, [[boom()]], { retryStrategy })
  },
  'a conversation manager'(reduce) {
    const conversationManager = Object.assign(new belay.NullConversationManager(), { reduce })
    return agentOf(belay, [[boom(belay.ContextWindowOverflowError)]], { conversationManager })
  },
  'model middleware': (stuck) => wrapped(InvokeModelStage.Input, stuck),
  'middleware before a tool': (stuck) => wrapped(ExecuteToolStage.Input, stuck),
  'middleware after a tool': (stuck) => wrapped(ExecuteToolStage.Output, stuck),
  'a model': (stuck) => agentOf(belay, [[stuck]]),
  'a key function': (apiKey) =>
    new belay.Agent({
      model: new OpenAIModel({ apiKey, clientConfig: { baseURL: 'http://127.0.0.1/v1', fetch: assert.fail } }),
    }),
  'a token count': (countTokens) => setUp(toolTurn(), ({ model }) => Object.assign(model, { countTokens })),
  "a tool's schema": (stuck) =>
    toolTurn({
      tools: [belay.tool({ name: 'a', description: 'A.', inputSchema: checkedBy(stuck), callback: assert.fail })],
    }),
  'the schema of structured output': (stuck) => agentOf(belay, [output], { structuredOutputSchema: checkedBy(stuck) }),
}

/** Here the answer is whole before anything hangs. */
const AFTER_THE_ANSWER = /last s|trigger|SnapshotStorage|afterInvocation|agentResult|deleting/

/** Each starts a run, and gives how to stop it and its stop reason. */
const WAYS = {
  'cancel()': (agent) => [() => agent.cancel(), agent.invoke('hi').then(({ stopReason }) => stopReason)],
  cancelSignal(agent) {
    const controller = new AbortController()
    const run = agent.invoke('hi', { cancelSignal: controller.signal })
    return [() => controller.abort(), run.then(({ stopReason }) => stopReason)]
  },
  'stop()'(agent) {
    const { send, stop, getSnapshot } = getAgentStore(agent)
    const ending = ({ status }) => (status.type === 'idle' ? (status.result?.stopReason ?? 'cancelled') : status.error)
    return [stop, send('hi').then(() => ending(getSnapshot()))]
  },
}

describe('a run that hangs is ended by', { concurrency: true }, () => {
  for (const [way, start] of Object.entries(WAYS)) {
    for (const [place, agentWith] of Object.entries(PLACES)) {
      test(`${way} in ${place}`, limit, async (t) => {
        const { stuck, reached } = hang()
        const agent = await agentWith(stuck, t)
        const [stop, ending] = start(agent)
        await reached
        stop()
        assert.equal(await ending, AFTER_THE_ANSWER.test(place) ? 'endTurn' : 'cancelled')
        assert.deepEqual([agent.isInvoking, agent.cancelSignal.aborted], [false, false])
      })
    }
  }
})

async function cancelWhenStuck(agent, { reached }, input = 'hi') {
  const run = agent.invoke(input)
  await reached
  agent.cancel()
  return run
}

describe('after a cancel', { concurrency: true }, () => {
  test('a tool is waited for however long it takes, and its result is stored', limit, async () => {
    const [storage, { stuck, reached, release }] = [new InMemoryStorage(), hang()]
    const tools = [toolOf(belay, 'a', () => stuck().then(() => 'paid'))]
    const agent = toolTurn({ tools, ...session(storage, { durable: true }) })
    agent.addMiddleware(ExecuteToolStage.Output, (result) => sleep(1, result))
    reached.then(() => sleep(900)).then(release)
    await cancelWhenStuck(agent, { reached })
    assert.deepEqual((await reopened(storage)).slice(2), ['user: paid', 'assistant: Cancelled by user'])
  })

  test("a tool's hooks have the whole grace, whatever was given up while it ran", limit, async () => {
    const [hung, slow] = [hang(), hang()]
    const tools = [toolOf(belay, 'slow', () => slow.stuck().then(() => 'paid')), toolOf(belay, 'a')]
    const quick = ['a1', 'a2', 'a3'].map((id) => toolUse('a', id))
    const agent = agentOf(belay, [reply('toolUse', toolUse('slow', 's'), ...quick)], { tools })
    agent.addHook(belay.AfterToolCallEvent, ({ toolUse }) => (toolUse.name === 'a' ? hung.stuck() : sleep(100)))
    hung.reached.then(() => sleep(900)).then(slow.release)
    await cancelWhenStuck(agent, hung)
    assert.match(transcript(agent.messages)[2], /paid/)
  })

  test('the session is saved though another hook hangs', limit, async () => {
    const [storage, hung] = [new InMemoryStorage(), hang()]
    const agent = toolTurn(session(storage))
    agent.addHook(belay.BeforeModelCallEvent, hung.stuck)
    agent.addHook(belay.AfterInvocationEvent, hung.stuck, { order: -1 })
    await cancelWhenStuck(agent, hung)
    assert.deepEqual(await reopened(storage), ['user: hi', 'assistant: Cancelled by user'])
  })

  test('what a guard has not passed stays out of the history, and its late answer does too', limit, async () => {
    for (const stage of ['afterModelCall', 'afterToolCall']) {
      const hung = hang()
      const judge = () => hung.stuck().then(() => belay.InterventionActions.guide('overdue'))
      const agent = agentOf(belay, [stage === 'afterToolCall' ? calls('a') : says('secret')], {
        tools: [toolOf(belay, 'a', () => 'secret')],
        interventions: [handlerOf(belay, 'guard', { [stage]: judge })],
      })
      assert.equal((await cancelWhenStuck(agent, hung)).stopReason, 'cancelled')
      await hung.release()
      assert.doesNotMatch(JSON.stringify(agent.messages), /secret|overdue/)
    }
  })

  test('middleware that wakes starts no request and no tool', limit, async (t) => {
    for (const [stage, requests] of [
      [InvokeModelStage, 0],
      [ExecuteToolStage, 1],
    ]) {
      const [hung, callback] = [hang(), t.mock.fn()]
      const agent = toolTurn({ tools: [toolOf(belay, 'a', callback)] })
      agent.addMiddleware(stage.Input, (context) => hung.stuck().then(() => context))
      await cancelWhenStuck(agent, hung)
      await hung.release()
      assert.deepEqual([agent.model.requests.length, callback.mock.callCount()], [requests, 0])
    }
  })

  test('structured output that is checked again after a pause is given up too', limit, async () => {
    const hung = hang()
    let isResumed = false
    const structuredOutputSchema = checkedBy(() => (isResumed ? hung.stuck() : true))
    const tools = [toolOf(belay, 'a', (_, { interrupt }) => interrupt({ name: 'sure' }))]
    const both = reply('toolUse', toolUse('strands_structured_output', 'out'), toolUse('a', 'a1'))
    const agent = agentOf(belay, [both], { tools, structuredOutputSchema })
    const paused = await agent.invoke('hi')
    isResumed = true
    assert.equal((await cancelWhenStuck(agent, hung, answers(paused))).stopReason, 'cancelled')
  })

  test('a pass that a hook resumes has all the time that it needs', limit, async () => {
    const agent = agentOf(belay, [[() => agent.cancel()]])
    agent.addHook(belay.AfterInvocationEvent, (event) => {
      if (agent.model.requests.length > 1) return
      event.resume = 'again'
      agent.addHook(belay.AfterModelCallEvent, () => sleep(600))
    })
    assert.equal(String(await agent.invoke('hi')), 'done')
    assert.equal(agent.model.requests.length, 2)
  })

  for (const durable of [false, true]) {
    const kind = durable ? 'a durable session' : 'a session'
    const TURNS = ['user: one', 'assistant: done', 'user: two', 'assistant: done']

    test(`${kind} that was never read is not overwritten, and the next run reads it afresh`, limit, async () => {
      const [storage, hung] = [new InMemoryStorage(), hang()]
      await agentOf(belay, [], session(storage, { durable })).invoke('one')
      let isDown = true
      const agent = agentOf(
        belay,
        [],
        session(
          hangIn(storage, 'read', hung.stuck, () => isDown),
          { durable },
        ),
      )
      await cancelWhenStuck(agent, hung)
      isDown = false
      await agent.invoke('two')
      await hung.release()
      assert.deepEqual([transcript(agent.messages), await reopened(storage)], [TURNS, TURNS])
    })

    /** Cancels a run in its tool, on a storage that is healthy but slower than a cancel waits. */
    async function cancelledOnSlowStorage() {
      const storage = new InMemoryStorage()
      let isSlow = false
      for (const method of ['read', 'write'])
        hangIn(
          storage,
          method,
          () => sleep(600),
          () => isSlow,
        )
      function pay(_, { agent }) {
        isSlow = true
        agent.cancel()
        return 'paid'
      }
      const agent = toolTurn({ tools: [toolOf(belay, 'a', pay)], ...session(storage, { durable }) })
      await agent.invoke('one')
      isSlow = false
      return { agent, storage }
    }

    test(`${kind} on a slow storage is whole for the next agent`, limit, async () => {
      const { agent, storage } = await cancelledOnSlowStorage()
      await agentOf(belay, [], session(storage, { durable })).invoke('two')
      assert.deepEqual(await reopened(storage), [...transcript(agent.messages), ...TURNS.slice(2)])
    })

    test(`${kind} on a slow storage stays deleted`, limit, async () => {
      const { agent, storage } = await cancelledOnSlowStorage()
      await agent.sessionManager.deleteSession()
      await sleep(700)
      assert.deepEqual(await storage.list(''), [])
    })

    for (const lands of ['before', 'after']) {
      test(`${kind} keeps the next run, ${lands} whose end a late write lands`, limit, async () => {
        const [storage, hung] = [new InMemoryStorage(), hang()]
        let snapshots = durable ? -1 : 0
        hangIn(storage, 'write', hung.stuck, (key) => key === LATEST && ++snapshots === 1)
        const agent = agentOf(belay, [], session(storage, { durable }))
        await cancelWhenStuck(agent, hung, 'one')
        await Promise.all([agent.invoke('two'), lands === 'before' && sleep(50).then(hung.release)])
        await hung.release()
        assert.deepEqual(await reopened(storage), TURNS)
      })
    }
  }

  test('a save whose check comes back late does not replace a newer one', limit, async () => {
    const hung = hang()
    const storage = hangIn(new InMemoryStorage(), 'read', hung.stuck, (_, count) => count === 2)
    const agent = agentOf(belay, [], session(storage))
    await cancelWhenStuck(agent, hung)
    await agent.invoke('two')
    await hung.release()
    assert.equal((await reopened(storage)).length, 4)
  })

  for (const [method, nth] of Object.entries({ read: 2, write: 1 })) {
    const NEXT = {
      "another agent's save": [
        (storage) => agentOf(belay, [], session(storage)).invoke('two'),
        ['user: two', 'assistant: done'],
      ],
      deleting: [(storage) => new SessionManager({ storage }).deleteSession(), []],
    }
    for (const [name, [next, kept]] of Object.entries(NEXT)) {
      test(`a save that hangs in its ${method} does not undo ${name}`, limit, async () => {
        const hung = hang()
        const storage = hangIn(new InMemoryStorage(), method, hung.stuck, (_, count) => count === nth)
        await cancelWhenStuck(agentOf(belay, [], session(storage)), hung)
        await next(storage)
        await hung.release()
        assert.deepEqual(await reopened(storage), kept)
      })
    }
  }

  test('the lock is held until a late write has landed, and no longer', limit, async () => {
    const hung = hang()
    const storage = hangIn(new InMemoryStorage(), 'write', hung.stuck, (_, count) => count === 2)
    const [first, second] = [0, 1].map(() => toolTurn(session(storage, { durable: true })))
    await cancelWhenStuck(first, hung)
    await assert.rejects(second.invoke('two'), belay.ConcurrentInvocationError)
    await hung.release()
    await second.invoke('two')
    assert.deepEqual(transcript(second.messages).slice(0, 4), transcript(first.messages))
  })

  test('a read that hangs does not keep the lock', limit, async () => {
    const hung = hang()
    const storage = hangIn(new InMemoryStorage(), 'read', hung.stuck, (_, count) => count === 2)
    await cancelWhenStuck(toolTurn(session(storage, { durable: true })), hung)
    assert.equal(String(await toolTurn(session(storage, { durable: true })).invoke('two')), 'done')
  })
})
