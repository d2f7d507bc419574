import assert from 'node:assert/strict'
import { boom, calls, messageStart, says, text } from '../../test-support/agents/script.js'
import { first, quickRetry, sets, settle, throws } from '../../test-support/agents/stage.js'
import { same } from '../../test-support/strands/scenarios.js'

const throttles = (sdk, count) => Array.from({ length: count }, (_, i) => [boom(sdk.ModelThrottledError, ` ${i + 1}`)])

/** A strategy that notes each question, and answers with `decide`. */
function strategy(sdk, name, asked, decide) {
  return new (class extends sdk.ModelRetryStrategy {
    name = name
    onFirstModelAttempt() {
      asked.push(`${name} reset`)
    }
    computeRetryDecision(event) {
      asked.push(`${name} #${event.attemptCount}`)
      return decide(event)
    }
  })()
}

const noting = (list) => ({ afterInvocation: (_, stage) => stage.note(list) })

same('what a model throws is wrapped, unless it is a ModelError', 'ModelError ModelError ModelError', (sdk) => {
  const [foreign, own] = [boom(TypeError), boom(sdk.ModelError)]
  return {
    replies: [[foreign], [own], [throws('boom')]],
    async drive(stage) {
      assert.equal((await stage.run('one')).cause, foreign)
      assert.equal(await stage.run('two'), own)
      await stage.run('three')
    },
  }
})

same('throttling is retried, and earlier deltas are not taken back', 'endTurn', (sdk) => ({
  config: { retryStrategy: quickRetry(sdk) },
  replies: [[messageStart, ...text('half'), boom(sdk.ModelThrottledError)], says('whole')],
}))

same('after six attempts the last error is thrown as it is', 'ModelThrottledError', (sdk) => {
  const replies = throttles(sdk, 7)
  return {
    config: { retryStrategy: quickRetry(sdk) },
    replies,
    drive: async (stage) => assert.equal(await stage.run('hi'), replies[5][0]),
  }
})

same('each model call has its own attempts, and no tool is repeated', 'endTurn', (sdk) => ({
  config: { retryStrategy: quickRetry(sdk, { maxAttempts: 3 }) },
  replies: [...throttles(sdk, 2), calls('a'), ...throttles(sdk, 2)],
}))

same('retries by a hook use up the same attempts', 'ModelThrottledError', (sdk) => ({
  config: { retryStrategy: quickRetry(sdk, { maxAttempts: 3 }) },
  replies: [says('dropped'), ...throttles(sdk, 3)],
  hooks: { afterModelCall: first(sets({ retry: true })) },
}))

for (const retryStrategy of [null, []]) {
  same(`retryStrategy: ${JSON.stringify(retryStrategy)} turns retries off`, 'ModelThrottledError', (sdk) => ({
    config: { retryStrategy },
    replies: throttles(sdk, 1),
  }))
}

same('a strategy replaces the default, and may decide asynchronously', 'ModelThrottledError', (sdk) => {
  const asked = []
  const decide = ({ attemptCount }) => settle().then(() => ({ retry: attemptCount < 2, waitMs: 1 }))
  return {
    config: { retryStrategy: strategy(sdk, 'mine', asked, decide) },
    replies: [calls('a'), [boom()], ...throttles(sdk, 1)],
    hooks: noting(asked),
  }
})

same('the last strategy is asked first, and the others stand down once it retries', 'endTurn', (sdk) => {
  const asked = []
  const retriesAt = (attempt) => (event) => ({ retry: event.attemptCount === attempt, waitMs: 1 })
  return {
    config: { retryStrategy: [strategy(sdk, 'one', asked, retriesAt(2)), strategy(sdk, 'two', asked, retriesAt(1))] },
    replies: [[boom()], [boom()]],
    hooks: noting(asked),
  }
})

same('isRetryable opts errors in and out', 'ModelThrottledError', (sdk) => {
  class Picky extends sdk.DefaultModelRetryStrategy {
    isRetryable(error) {
      return !super.isRetryable(error)
    }
  }
  return {
    config: { retryStrategy: new Picky({ backoff: new sdk.ConstantBackoff({ delayMs: 1 }) }) },
    replies: [[boom()], ...throttles(sdk, 1)],
  }
})

same('a backoff is told the attempt and the previous delay', 'endTurn', (sdk) => {
  const asked = []
  const backoff = { nextDelay: ({ attempt, lastDelayMs }) => asked.push([attempt, lastDelayMs]) }
  return {
    config: { retryStrategy: quickRetry(sdk, { backoff }) },
    replies: [...throttles(sdk, 2), calls('a'), ...throttles(sdk, 1)],
    hooks: noting(asked),
  }
})

same('a later hook can call off a retry', 'ModelThrottledError', (sdk) => ({
  config: { retryStrategy: quickRetry(sdk) },
  replies: throttles(sdk, 1),
  hooks: { afterModelCall: sets({ retry: false }) },
}))

same('a strategy that throws fails the invocation', 'RangeError', (sdk) => ({
  config: { retryStrategy: strategy(sdk, 'broken', [], throws(boom(RangeError))) },
  replies: [[boom()]],
}))

same('two strategies with one name fail the first invocation', 'Error', (sdk) => ({
  config: { retryStrategy: [quickRetry(sdk), quickRetry(sdk)] },
}))

same('a strategy serves one agent only', 'endTurn', (sdk) => {
  const retryStrategy = quickRetry(sdk)
  return {
    config: { retryStrategy },
    async drive(stage) {
      await stage.run('hi')
      await assert.rejects(new sdk.Agent({ model: stage.model, retryStrategy }).invoke('hi'), /another agent/)
    },
  }
})

same('an overflow that nothing can relieve is thrown', 'ContextWindowOverflowError', (sdk) => ({
  replies: [[boom(sdk.ContextWindowOverflowError)]],
}))

same('an overflow is retried once the history has shrunk', 'endTurn', (sdk) => ({
  replies: [calls('long'), [boom(sdk.ContextWindowOverflowError)]],
  tools: { long: () => 'x'.repeat(1000) },
}))
