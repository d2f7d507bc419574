// What Belay's router does beyond Strands'. The rest is compared with Strands in tests/routing/strategies.slow.test.js.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { FallbackStrategy, ModelRouter, RoutingCandidate } from 'belay-agents/models/routing'
import { calls, messageStart, says, text } from '../../test-support/agents/script.js'
import { logs, warnings } from '../../test-support/logs.js'
import { fakeTime, modelOf, times, waitsOf } from '../../test-support/retry.js'

const { Agent, ModelError, ModelServerError, ModelThrottledError, ModelRetryEvent, BeforeModelCallEvent } = belay

const down = (count = 9) => times(count, () => new ModelServerError('down'))
const never = () => new Promise(() => {})

async function route(t, [first, second], options, config) {
  const run = fakeTime(t)
  const [a, b] = [modelOf('A', first), modelOf('B', second)]
  const agent = new Agent({ model: new ModelRouter([a, b], options), ...config })
  const events = []
  agent.addHook(ModelRetryEvent, (event) => void events.push(event))
  const [{ value, reason: error }] = await Promise.allSettled([run(agent.invoke('hi'))])
  return { a, b, events, error, answer: value?.toString(), movedAfterMs: b.calls[0]?.at - a.calls[0].at }
}

test('a change of model is announced as a retry, with no wait', async (t) => {
  const error = new ModelError('no')
  const { events, answer } = await route(t, [[[messageStart, ...text('half'), error]]])
  const [{ attempt, delayMs, discard, error: announced }, ...others] = events
  assert.deepEqual([answer, attempt, delayMs, discard, announced, others], ['B', 1, 0, true, error, []])
})

test('by default a candidate gets its whole budget, and retryHistory has the errors of all', async (t) => {
  const { movedAfterMs, b, error } = await route(t, [down(), down()])
  assert.deepEqual([movedAfterMs, waitsOf(b)], [34_500, [300, 900, 2700, 8100, 22_500]])
  assert.equal(error.retryHistory.errors.length, 12)
})

test('failoverAfterMs gives a candidate a last attempt at the deadline, and moves on', async (t) => {
  const { a, movedAfterMs, events, answer } = await route(t, [down()], { failoverAfterMs: 2000 })
  assert.deepEqual([answer, waitsOf(a), movedAfterMs], ['B', [300, 900, 800], 2000])
  assert.deepEqual(
    events.map(({ delayMs }) => delayMs),
    [300, 900, 800, 0],
  )
})

test('failoverAfterMs: 0 moves on at the first failure', async (t) => {
  const { a, movedAfterMs } = await route(t, [down()], { failoverAfterMs: 0 })
  assert.deepEqual([a.calls.length, movedAfterMs], [1, 0])
})

test('a request that hangs has been failing since it began, and a reply that breaks off has not', async (t) => {
  const slowly = () => new Promise((resolve) => setTimeout(resolve, 5000))
  const after = (kind) => [[[slowly, new belay.ModelNetworkError('gone', { kind })]]]
  for (const [kind, answer] of Object.entries({ stalled: 'B', connect: 'B', dropped: 'A', truncated: 'A' })) {
    await t.test(kind, async (t) =>
      assert.equal((await route(t, after(kind), { failoverAfterMs: 3000 })).answer, answer),
    )
  }
})

test('blips stay on their candidate, and each call has a new clock', async (t) => {
  const { answer } = await route(t, [[...down(2), calls('none'), ...down(2)]], { failoverAfterMs: 1500 })
  assert.equal(answer, 'A')
})

test("a server's delay past the deadline is neither waited for nor cut short", async (t) => {
  const replies = [500, 30_000].map((retryAfterMs) => new ModelThrottledError('later', { retryAfterMs }))
  const { a, movedAfterMs } = await route(t, [replies], { failoverAfterMs: 2000 })
  assert.deepEqual([a.calls.length, movedAfterMs], [2, 625])
})

test('the last candidate keeps its whole budget', async (t) => {
  const { b, answer } = await route(t, [down(), down(5)], { failoverAfterMs: 100 })
  assert.deepEqual([answer, waitsOf(b)], ['B', [300, 900, 2700, 8100, 22_500]])
})

for (const [title, options] of Object.entries({
  'no switch is left': { maxSwitches: 0 },
  'the strategy declines': { strategy: { select: async () => undefined } },
})) {
  test(`a candidate keeps its retries past the deadline when ${title}`, async (t) => {
    const { a, answer } = await route(t, [down(5)], { failoverAfterMs: 0, ...options })
    assert.deepEqual([answer, waitsOf(a)], ['A', [300, 900, 2700, 8100, 22_500]])
  })
}

test('recovery from an overflow is not failing', async (t) => {
  const messages = ['user', 'assistant'].map((role) => ({ role, content: [{ text: 'old' }] }))
  const overflow = new belay.ContextWindowOverflowError('long')
  assert.equal((await route(t, [[overflow]], { failoverAfterMs: 0 }, { messages })).answer, 'A')
})

test("under the AI SDK's policy, a RetryError comes only from the last candidate", async (t) => {
  const { error, a } = await route(t, [down(), down()], {}, { retryStrategy: new belay.VercelRetryStrategy() })
  assert.deepEqual([a.calls.length, error.message], [3, 'Failed after 3 attempts. Last error: down'])
})

for (const [title, stage] of [
  ['the opening choice', 0],
  ['the choice after a failure', 1],
]) {
  test(`a cancel ends ${title} at once`, async () => {
    const [a, b] = [modelOf('A', [new ModelError('no')]), modelOf('B')]
    let signal
    const select = async ({ attempts, cancelSignal }) => {
      if (attempts.length < stage) return undefined
      signal = cancelSignal
      queueMicrotask(() => agent.cancel())
      return never()
    }
    const agent = new Agent({ model: new ModelRouter([a, b], { strategy: { select } }) })
    const { stopReason } = await agent.invoke('hi')
    assert.deepEqual([stopReason, signal.aborted, a.calls.length, b.calls.length], ['cancelled', true, stage, 0])
  })
}

test('a strategy sees the request only after the guards have', async () => {
  const seen = []
  const strategy = { select: async ({ messages }) => void seen.push(messages.at(-1).content[0].text) }
  class Guard extends belay.InterventionHandler {
    name = 'guard'
    beforeModelCall({ agent: { messages } }) {
      if (messages.at(-1).content[0].text === 'forbidden') return belay.InterventionActions.deny('no')
      return belay.InterventionActions.transform(() => {
        messages.splice(-1, 1, belay.Message.fromJSON({ role: 'user', content: [{ text: 'masked' }] }))
      })
    }
  }
  const agent = new Agent({ model: new ModelRouter([modelOf('A')], { strategy }), interventions: [new Guard()] })
  await agent.invoke('forbidden')
  await agent.invoke('secret')
  assert.deepEqual(seen, ['masked'])
})

test('a strategy cannot change the request', async () => {
  const select = async ({ messages, toolSpecs }) => {
    messages[0].content.length = 0
    toolSpecs[0].name = 'changed'
  }
  const model = modelOf('A')
  const tools = [belay.tool({ name: 'a', description: 'A tool.', callback: () => 'ok' })]
  await new Agent({ model: new ModelRouter([model], { strategy: { select } }), tools }).invoke('hi')
  const [{ messages, options }] = model.calls
  assert.deepEqual([messages[0].content[0].text, options.toolSpecs[0].name], ['hi', 'a'])
})

test('a bad opening choice fails the invocation by name, and the next one works', async () => {
  const choices = [({ candidates }) => candidates[0].model, () => null, () => undefined]
  const strategy = { select: async (context) => choices.shift()(context) }
  const agent = new Agent({ model: new ModelRouter([modelOf('A')], { strategy }) })
  await assert.rejects(agent.invoke('hi'), /must select one of context.candidates or undefined, but gave an object/)
  await assert.rejects(agent.invoke('hi'), /but gave null/)
  assert.equal(String(await agent.invoke('hi')), 'A')
})

test('a strategy that throws after a failure is reported', async (t) => {
  const select = async ({ attempts }) => attempts[0]?.missing.field
  logs.length = 0
  const { error } = await route(t, [[new ModelError('no')]], { strategy: { select } })
  assert.equal(error.message, 'no')
  assert.match(warnings().join(), /TypeError.*the routing strategy failed/)
})

test('agents that share a router and an invocationState go their own ways', async () => {
  const model = new ModelRouter([modelOf('A', [new ModelError('no'), calls('none'), says('A')]), modelOf('B')])
  const invocationState = {}
  const answers = await Promise.all(times(2, () => new Agent({ model }).invoke('hi', { invocationState })))
  assert.deepEqual([answers.map(String), invocationState], [['B', 'A'], {}])
})

test('getRoutedModel knows only a running invocation', async () => {
  const b = modelOf('B', [calls('none')])
  const router = new ModelRouter([modelOf('A'), b], { strategy: { select: async ({ candidates }) => candidates[1] } })
  const agent = new Agent({ model: router })
  const seen = []
  agent.addHook(BeforeModelCallEvent, ({ invocationState }) => {
    seen.push(router.getRoutedModel(agent, invocationState), router.getRoutedModel(agent, {}))
  })
  const { invocationState } = await agent.invoke('hi')
  assert.deepEqual(
    [...seen, router.getRoutedModel(agent, invocationState)],
    [undefined, undefined, b, undefined, undefined],
  )
})

test('the root exports the same classes', () => {
  assert.deepEqual(
    [belay.ModelRouter, belay.RoutingCandidate, belay.FallbackStrategy],
    [ModelRouter, RoutingCandidate, FallbackStrategy],
  )
})

test('options are checked by name and value', async () => {
  const model = modelOf('A')
  const make = (options) => () => new ModelRouter([model], options)
  assert.throws(make({ maxSwitches: -1 }), /"maxSwitches" must be an integer of 0 or more, but got -1/)
  assert.throws(make({ failoverAfterMs: '3s' }), /"failoverAfterMs" must be a number of 0 or more, but got "3s"/)
  assert.throws(make({ strategy: FallbackStrategy }), /"strategy" must be a routing strategy.*but got a function/)
  assert.throws(() => new ModelRouter([model, 'gpt']), /"models\[1\]" must be a Model, .* but got "gpt"/)
  assert.throws(() => new ModelRouter([model, model]), /"models\[1\]" repeats a model/)
  assert.throws(() => new RoutingCandidate(), /"model" is required/)
  assert.throws(() => new RoutingCandidate({ model, metadata: { cost() {} } }), /metadata.cost is a function/)
  const misplaced = async () => new Agent({ model, plugins: [make()()] }).invoke('hi')
  await assert.rejects(misplaced, /pass it as the agent's "model"/)
})
