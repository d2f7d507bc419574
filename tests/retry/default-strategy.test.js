import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  AfterModelCallEvent,
  Agent,
  ConstantBackoff,
  configureLogging,
  DefaultModelRetryStrategy,
  ModelAuthError,
  ModelNetworkError,
  ModelRetryEvent,
  ModelServerError,
  ModelThrottledError,
} from 'belay-agents'
import { messageStart, says, text } from '../../test-support/agents/script.js'
import { fakeTime, invokeOn, modelOf, times } from '../../test-support/retry.js'

const throttled = (options) => new ModelThrottledError('slow down', options)
const failed = () => new ModelServerError('oops')
const unreachable = () => new TypeError('Failed to fetch')
const using = (options) => ({ retryStrategy: new DefaultModelRetryStrategy(options) })

for (const [kind, fail, random, waits] of [
  ['throttling', throttled, 0, [0, 0, 0, 0, 0, 0, 0]],
  ['throttling', throttled, 0.5, [2000, 4000, 8000, 16_000, 32_000, 64_000, 120_000]],
  ['a server error', failed, 0, [200, 600, 1800, 5400, 15_000, 15_000, 15_000]],
  ['a server error', failed, 0.5, [300, 900, 2700, 8100, 22_500, 22_500, 22_500]],
]) {
  test(`${kind} has its own schedule, with a draw of ${random}`, async (t) => {
    const seen = await invokeOn(
      fakeTime(t, random),
      times(7, () => fail()),
      using({ maxAttempts: 8 }),
    )
    assert.deepEqual([String(seen.result), seen.waits], ['answer', waits])
  })
}

test('a backoff replaces both schedules, and is told the time so far', async (t) => {
  const told = []
  const backoff = { nextDelay: (context) => told.push(context) * 10 }
  const { waits } = await invokeOn(fakeTime(t), [throttled(), failed()], using({ backoff }))
  assert.deepEqual(waits, [10, 20])
  assert.deepEqual(told, [
    { attempt: 1, elapsedMs: 0 },
    { attempt: 2, elapsedMs: 10, lastDelayMs: 10 },
  ])
})

test("a server's delay comes before any backoff, and above a minute ends the call at once", async (t) => {
  const replies = [0, 60_000, 60_001].map((retryAfterMs) => throttled({ retryAfterMs }))
  const { waits, error } = await invokeOn(fakeTime(t), replies, using({ backoff: new ConstantBackoff() }))
  assert.deepEqual([waits, error.retryAfterMs], [[125, 60_125], 60_001])
})

test("a server's delay that is no delay is ignored", async (t) => {
  const replies = [-1, Number.NaN, 'soon'].map((retryAfterMs) => throttled({ retryAfterMs }))
  assert.deepEqual((await invokeOn(fakeTime(t), replies)).waits, [2000, 4000, 8000])
})

test('no wait starts that would end past maxElapsedMs', async (t) => {
  const { waits, error } = await invokeOn(fakeTime(t), times(9, failed), using({ maxElapsedMs: 3899 }))
  assert.deepEqual([waits, error.retryHistory.reason], [[300, 900], 'maxRetriesExceeded'])
})

test('a model that has never answered gets a last attempt at firstContactMs', async (t) => {
  const run = fakeTime(t, 0.75)
  assert.deepEqual((await invokeOn(run, times(9, unreachable))).waits, [350, 1050, 3150, 7450])
  assert.deepEqual((await invokeOn(run, times(9, unreachable), using({ firstContactMs: 500 }))).waits, [350, 150])
})

test('a model that has answered gets all six attempts', async (t) => {
  const replies = [[messageStart, unreachable()], ...times(9, unreachable)]
  assert.deepEqual((await invokeOn(fakeTime(t), replies)).waits, [300, 900, 2700, 8100, 22_500])
})

test('the last error is thrown as it is, with all of them in retryHistory', async (t) => {
  const errors = times(6, failed)
  const { error } = await invokeOn(fakeTime(t), errors)
  assert.equal(error, errors[5])
  assert.deepEqual(error.retryHistory, { reason: 'maxRetriesExceeded', errors, elapsedMs: 34_500 })
  assert.ok(error.retryHistory.errors.every((each, index) => each === errors[index]))
  assert.doesNotThrow(() => JSON.stringify(error))
})

test('an error that is not retryable has a history only if it was not the first', async (t) => {
  const run = fakeTime(t)
  assert.equal((await invokeOn(run, [new ModelAuthError('no')])).error.retryHistory, undefined)
  const { error } = await invokeOn(run, [failed(), new ModelAuthError('no')])
  assert.deepEqual([error.retryHistory.reason, error.retryHistory.errors.length], ['errorNotRetryable', 2])
})

test('ModelRetryEvent gives the attempt, the wait, the error and whether to discard', async (t) => {
  const [first, second] = [failed(), failed()]
  const { events } = await invokeOn(fakeTime(t), [first, [messageStart, ...text('half'), second]])
  assert.deepEqual(
    events.map(({ type, attempt, delayMs, error, discard }) => [type, attempt, delayMs, error, discard]),
    [
      ['modelRetryEvent', 1, 300, first, false],
      ['modelRetryEvent', 2, 900, second, true],
    ],
  )
})

test('the stream shows the failure and the retry before the wait', async (t) => {
  const run = fakeTime(t)
  const start = Date.now()
  const seen = []
  const read = async () => {
    for await (const { type } of new Agent({ model: modelOf('m', [failed()]) }).stream('hi')) {
      if (/ModelCall|Retry/.test(type)) seen.push(`${type} ${Date.now() - start}`)
    }
  }
  await run(read())
  const expected = ['afterModelCallEvent 0', 'modelRetryEvent 0', 'beforeModelCallEvent 300']
  assert.deepEqual(seen.slice(1, 4), expected)
})

test("a hook's retry of a good reply is announced too, with no error", async (t) => {
  const again = (event) => {
    event.retry = event.attemptCount === 1
  }
  const plugins = [{ name: 'again', initAgent: (agent) => agent.addHook(AfterModelCallEvent, again) }]
  const { events } = await invokeOn(fakeTime(t), [says('dropped')], { plugins })
  assert.deepEqual(JSON.parse(JSON.stringify(events)), [
    { type: 'modelRetryEvent', attempt: 1, delayMs: 0, discard: true },
  ])
})

test('a cancel ends the wait with no time passing and no further call', async (t) => {
  const run = fakeTime(t)
  const model = modelOf('m', [throttled()])
  const agent = new Agent({ model })
  agent.addHook(ModelRetryEvent, () => void setTimeout(() => agent.cancel(), 5))
  const { stopReason } = await run(agent.invoke('hi'))
  assert.deepEqual([stopReason, model.calls.length, Date.now() - model.calls[0].at], ['cancelled', 1, 5])
})

test('each wait is logged with the fields that Strands logs', async (t) => {
  const lines = []
  configureLogging({ ...console, debug: (line) => lines.push(line) })
  t.after(() => configureLogging({ ...console, debug() {} }))
  await invokeOn(fakeTime(t), [failed()])
  assert.deepEqual(lines, [
    'retry_delay_ms=<300> attempt_count=<1> max_attempts=<6> | waiting to retry after ModelServerError: oops',
  ])
})

test('a subclass can call super at each override point, or not at all', async (t) => {
  let calls = 0
  class Patient extends DefaultModelRetryStrategy {
    onFirstModelAttempt() {
      calls++
    }
    isRetryable(error) {
      return error instanceof ModelAuthError || (super.isRetryable(error) && !(error instanceof ModelNetworkError))
    }
    computeRetryDecision(event) {
      const decision = super.computeRetryDecision(event)
      return decision.retry ? { retry: true, waitMs: decision.waitMs + 1 } : decision
    }
  }
  const replies = [new ModelAuthError('no'), failed(), unreachable()]
  const { waits, error } = await invokeOn(fakeTime(t), replies, { retryStrategy: new Patient() })
  assert.deepEqual([waits, error.name, calls], [[301, 901], 'ModelNetworkError', 1])
})

test('each call starts with a whole budget of time', async (t) => {
  const run = fakeTime(t)
  const agent = new Agent({ model: modelOf('m', [failed(), says('a'), failed()]), ...using({ maxElapsedMs: 300 }) })
  assert.deepEqual([String(await run(agent.invoke('one'))), String(await run(agent.invoke('two')))], ['a', 'm'])
})

test('options are checked by name and value', () => {
  assert.throws(() => using({ maxAttempts: 0 }), /"maxAttempts" must be a positive integer, but got 0/)
  assert.throws(() => using({ backoff: 100 }), /"backoff" must be a backoff, .* but got 100/)
  assert.throws(() => using({ offlineMs: Number.NaN }), /"offlineMs" must be a number of 0 or more, but got NaN/)
  assert.throws(() => using({ maxRetries: 2 }), /"maxRetries" is unknown/)
  assert.doesNotThrow(() => using({ firstContactMs: Number.POSITIVE_INFINITY }))
})
