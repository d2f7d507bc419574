// What a strategy can count on from an `AfterModelCallEvent`, whoever made it.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  AfterModelCallEvent,
  Agent,
  DefaultModelRetryStrategy,
  ModelServerError,
  VercelRetryStrategy,
} from 'belay-agents'
import { fakeTime, invokeOn, modelOf } from '../../test-support/retry.js'

const failed = () => new ModelServerError('oops')

for (const Strategy of [DefaultModelRetryStrategy, VercelRetryStrategy]) {
  for (const [kind, make] of [
    ['an event that no agent sent', (fields) => new AfterModelCallEvent(fields)],
    ['a plain object in place of an event', (fields) => fields],
  ]) {
    test(`${Strategy.name} decides on ${kind}`, async () => {
      const agent = new Agent({ model: modelOf('m', []) })
      const fields = { agent, model: agent.model, invocationState: {}, error: failed() }
      const events = [1, 6].map((attemptCount) => make({ ...fields, attemptCount }))
      for (const event of events) await new Strategy().retryModel(event)
      assert.deepEqual([events[0].retry, events[1].retry], [true, undefined])
    })
  }
}

test('two strategies on one call each have a budget of their own', async (t) => {
  class Second extends DefaultModelRetryStrategy {
    name = 'second'
  }
  const backoff = (step) => ({ nextDelay: ({ lastDelayMs = 0 }) => lastDelayMs + step })
  const retryStrategy = [
    new Second({ backoff: backoff(100) }),
    new DefaultModelRetryStrategy({ maxAttempts: 3, backoff: backoff(1) }),
  ]
  const { waits } = await invokeOn(fakeTime(t), Array.from({ length: 4 }, failed), { retryStrategy })
  assert.deepEqual(waits, [1, 2, 100, 200])
})

test("a copy of the event that a subclass gives to super draws on the call's budget", async (t) => {
  class Copying extends DefaultModelRetryStrategy {
    computeRetryDecision(event) {
      return super.computeRetryDecision({ ...event })
    }
  }
  const retryStrategy = new Copying({ backoff: { nextDelay: ({ lastDelayMs = 0 }) => lastDelayMs + 1 } })
  const { waits } = await invokeOn(fakeTime(t), Array.from({ length: 3 }, failed), { retryStrategy })
  assert.deepEqual(waits, [1, 2, 3])
})

test('what the loop tells strategies does not show among the fields of the event', async () => {
  const agent = new Agent({ model: modelOf('m', []) })
  let keys
  agent.addHook(AfterModelCallEvent, (event) => {
    keys = Object.keys(event)
  })
  await agent.invoke('Hi')
  assert.deepEqual([keys.includes('attemptCount'), keys.includes('call'), keys.includes('plan')], [true, false, false])
})
