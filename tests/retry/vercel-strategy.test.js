// The `ai` package's own loop is the oracle: both sides get the same HTTP replies from a stub `fetch`.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createOpenAI } from '@ai-sdk/openai'
import * as ai from 'ai'
import { Agent, ModelNetworkError, ModelServerError, RetryError, VercelRetryStrategy } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { VercelModel } from 'belay-agents/models/vercel'
import { calls } from '../../test-support/agents/script.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { DUMMY_KEY, STUB_URL } from '../../test-support/providers/protocols.js'
import { seeded } from '../../test-support/random.js'
import { fakeTime, gaps, invokeOn, times } from '../../test-support/retry.js'

const provider = (fetch) => createOpenAI({ apiKey: DUMMY_KEY, baseURL: STUB_URL, fetch }).chat('m')

const invoke = async (model, maxRetries) =>
  String(await new Agent({ model, retryStrategy: new VercelRetryStrategy({ maxRetries }) }).invoke('hi'))

const SIDES = {
  async oracle(fetch, maxRetries) {
    const { fullStream } = ai.streamText({ model: provider(fetch), prompt: 'hi', maxRetries, onError() {} })
    let answer = ''
    for await (const part of fullStream) {
      if (part.type === 'error') throw part.error
      if (part.type === 'text-delta') answer += part.text
    }
    return answer
  },
  wrapped: (fetch, maxRetries) => invoke(new VercelModel({ provider: provider(fetch) }), maxRetries),
  native(fetch, maxRetries) {
    const clientConfig = { baseURL: STUB_URL, fetch }
    return invoke(new OpenAIModel({ api: 'chat', modelId: 'm', apiKey: DUMMY_KEY, clientConfig }), maxRetries)
  },
}

/** Each refusal is `[status, headers]` or something to throw. After the last comes an answer. */
async function play(run, side, refusals, maxRetries) {
  const moments = []
  async function fetch() {
    const refusal = refusals[moments.push(Date.now()) - 1]
    if (!refusal) return chat.response(chat.textReply('answer'))
    if (!Array.isArray(refusal)) throw refusal
    const [status, headers] = refusal
    return Response.json({ error: { message: `refusal ${moments.length}` } }, { status, headers })
  }
  const [{ value, reason: error }] = await Promise.allSettled([run(SIDES[side](fetch, maxRetries))])
  const thrown = ai.RetryError.isInstance(error)
    ? {
        name: error.name,
        reason: error.reason,
        // AI SDK 7 puts the last error's name in front of its message, and Belay gives the message alone.
        message: error.message.replace('AI_APICallError: ', '').replace(error.lastError.message, 'M'),
        statuses: [...error.errors, error.lastError].map(({ statusCode }) => statusCode),
      }
    : error && { unwrapped: error.statusCode }
  return { record: { waits: gaps(moments), value, thrown }, error }
}

async function assertSame(run, refusals, maxRetries) {
  const { record } = await play(run, 'oracle', refusals, maxRetries)
  for (const side of ['wrapped', 'native']) {
    const label = `${side}, maxRetries ${maxRetries}, ${JSON.stringify(refusals)}`
    assert.deepEqual({ [label]: (await play(run, side, refusals, maxRetries)).record }, { [label]: record })
  }
  return record
}

test('it waits 2 s and then 4 s, and gives up with the message of the AI SDK', async (t) => {
  assert.deepEqual(await assertSame(fakeTime(t), [[500], [429], [503]]), {
    waits: [2000, 4000],
    value: undefined,
    thrown: {
      name: 'AI_RetryError',
      reason: 'maxRetriesExceeded',
      message: 'Failed after 3 attempts. Last error: M',
      statuses: [500, 429, 503, 503],
    },
  })
})

test('an error that is not retryable is wrapped, unless it is the first, and the count comes first', async (t) => {
  const run = fakeTime(t)
  assert.deepEqual((await assertSame(run, [[400]])).thrown, { unwrapped: 400 })
  const { thrown } = await assertSame(run, [[500], [400]])
  assert.equal(thrown.message, "Failed after 2 attempts with non-retryable error: 'M'")
  assert.equal((await assertSame(run, [[500], [500], [400]])).thrown.reason, 'maxRetriesExceeded')
})

test('maxRetries: 0 wraps nothing', async (t) => {
  assert.deepEqual((await assertSame(fakeTime(t), [[500]], 0)).thrown, { unwrapped: 500 })
})

test("a server's delay counts if it is under a minute, or under the wait", async (t) => {
  const refusals = [
    [429, { 'retry-after-ms': '1500', 'retry-after': '9' }],
    [429, { 'retry-after': '0' }],
    [429, { 'retry-after': '60' }],
    [429, { 'retry-after': '-1' }],
    [429, { 'retry-after': 'soon' }],
    [429, { 'retry-after': '63' }],
  ]
  assert.deepEqual((await assertSame(fakeTime(t), refusals, 6)).waits, [1500, 0, 8000, 16_000, 32_000, 63_000])
})

test('a delay may be a date', async (t) => {
  const run = fakeTime(t)
  for (const side of Object.keys(SIDES)) {
    const refusal = [503, { 'retry-after': new Date(Date.now() + 7000).toUTCString() }]
    assert.deepEqual((await play(run, side, [refusal])).record.waits, [7000], side)
  }
})

test('random refusals go the same way', async (t) => {
  const run = fakeTime(t)
  const { pick } = seeded(3)
  const delays = [{}, {}, { 'retry-after': '1.5' }, { 'retry-after': '90' }, { 'retry-after-ms': '59999' }]
  const refusal = () => [pick([400, 404, 408, 409, 429, 429, 500, 502, 503]), pick(delays)]
  for (let round = 0; round < 40; round++) {
    await assertSame(run, times(pick([1, 2, 3, 5]), refusal), pick([undefined, 0, 1, 4]))
  }
})

test('an abort comes through unwrapped, even at the last attempt', async (t) => {
  const run = fakeTime(t)
  for (const name of ['AbortError', 'TimeoutError']) {
    const abort = new DOMException('stopped', name)
    assert.equal((await play(run, 'oracle', [[500], abort], 1)).error, abort)
    for (const side of ['wrapped', 'native']) {
      const { error } = await play(run, side, [[500], abort], 1)
      assert.deepEqual([error.name, error.cause], ['ModelError', abort])
    }
  }
})

test("a browser's network failure, which the AI SDK gives up on, is retried", async (t) => {
  const run = fakeTime(t)
  const blip = [new TypeError('Failed to fetch')]
  assert.equal((await play(run, 'oracle', blip)).error, blip[0])
  for (const side of ['wrapped', 'native']) assert.equal((await play(run, side, blip)).record.value, 'answer')
})

test("the errors are Belay's, and under VercelModel their cause is the APICallError", async (t) => {
  const { error } = await play(fakeTime(t), 'wrapped', [[500], [500]], 1)
  assert.ok(error instanceof RetryError && error.lastError === error.errors[1])
  assert.ok(error.errors.every((each) => each instanceof ModelServerError && ai.APICallError.isInstance(each.cause)))
})

test('the message quotes the last error with its diagnosis', async (t) => {
  const replies = times(3, () => new TypeError('Failed to fetch'))
  const { error } = await invokeOn(fakeTime(t), replies, { retryStrategy: new VercelRetryStrategy() })
  assert.ok(error.lastError instanceof ModelNetworkError)
  assert.match(error.lastError.message, /^Failed to fetch\. \w/)
  assert.equal(error.message, `Failed after 3 attempts. Last error: ${error.lastError.message}`)
})

test('each model call has its own errors', async (t) => {
  const replies = [new ModelServerError('a'), calls('none'), new ModelServerError('b'), new ModelServerError('c')]
  const { error } = await invokeOn(fakeTime(t), replies, { retryStrategy: new VercelRetryStrategy({ maxRetries: 1 }) })
  assert.deepEqual(error.errors, replies.slice(2))
})

test("each package knows the other's RetryError, and nothing else", () => {
  const fields = { message: 'boom', reason: 'abort', errors: [] }
  assert.ok(RetryError.isInstance(new ai.RetryError(fields)) && ai.AISDKError.isInstance(new RetryError(fields)))
  assert.deepEqual([new Error('boom'), null, 'AI_RetryError'].map(RetryError.isInstance), [false, false, false])
})

test('options are checked by name and value', () => {
  assert.throws(() => new VercelRetryStrategy({ maxRetries: 1.5 }), /"maxRetries" must be an integer .* got 1.5/)
  assert.throws(() => new VercelRetryStrategy({ maxAttempts: 3 }), /"maxAttempts" is unknown/)
})
