// biome-ignore-all lint/performance/noDynamicNamespaceImportAccess: classes are listed by name, and nothing is bundled

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { messageStart } from '../../test-support/agents/script.js'
import { fakeTime, invokeOn } from '../../test-support/retry.js'

const { ModelError, ModelNetworkError } = belay

test('each class is a ModelError that knows whether it is retried, and the agent agrees', async (t) => {
  const run = fakeTime(t)
  for (const [name, isRetryable, options] of [
    ['ModelError', false],
    ['ModelError', true, { isRetryable: true }],
    ['ModelThrottledError', true],
    ['ModelServerError', true],
    ['ModelServerError', false, { isRetryable: false }],
    ['ModelAuthError', false],
    ['ModelQuotaError', false],
    ['ContextWindowOverflowError', false],
    ...['connect', 'dropped', 'truncated', 'stalled'].map((kind) => ['ModelNetworkError', true, { kind }]),
    ['ModelNetworkError', false, { kind: 'blocked' }],
  ]) {
    const error = new belay[name]('boom', options)
    const { events } = await invokeOn(run, [error], { conversationManager: new belay.NullConversationManager() })
    const seen = [error instanceof ModelError, error.name, error.isRetryable, events.length > 0]
    assert.deepEqual(seen, [true, name, isRetryable, isRetryable], JSON.stringify(options))
  }
})

test('an error keeps its cause and the details that it is given, and has no others', () => {
  const cause = new Error('why')
  const details = { statusCode: 429, code: 'x', requestId: 'r', retryAfterMs: 0, responseHeaders: { a: 'b' } }
  const error = new belay.ModelThrottledError('boom', { ...details, cause })
  assert.deepEqual([{ ...error }, error.cause], [{ name: 'ModelThrottledError', ...details }, cause])
  assert.equal('cause' in new ModelError('boom'), false)
})

for (const [engine, kind, message] of [
  ['Chromium', 'connect', 'Failed to fetch'],
  ['Chromium', 'dropped', 'network error'],
  ['Chromium under Sentry', 'connect', 'Failed to fetch (api.test)'],
  ['Firefox', 'connect', 'NetworkError when attempting to fetch resource.'],
  ['Firefox', 'dropped', 'Error in input stream'],
  ['WebKit', 'connect', 'Load failed'],
  ['Safari 16', 'connect', 'The Internet connection appears to be offline.'],
  ['Node', 'connect', 'fetch failed'],
  ['Node', 'dropped', 'terminated'],
  ['Deno', 'connect', 'error sending request for url (https://api.test/)'],
  ['Deno', 'dropped', 'error reading a body from connection'],
  ['Bun', 'connect', 'Unable to connect. Is the computer able to access the url?'],
  ['React Native', 'connect', 'Network request failed'],
]) {
  test(`${engine}'s "${message}" from a custom model is a network failure, at any depth`, async (t) => {
    const run = fakeTime(t)
    const thrown = new TypeError(message)
    const { error } = await invokeOn(run, [thrown], { retryStrategy: null })
    assert.ok(error instanceof ModelNetworkError && error.message.includes(message))
    assert.deepEqual([error.kind, error.cause], [kind, thrown])

    const wrapped = new Error('outer', { cause: new Error('inner', { cause: thrown }) })
    const { result, events } = await invokeOn(run, [wrapped, [messageStart, thrown]])
    assert.deepEqual([String(result), ...events.map((event) => event.error.kind)], ['answer', kind, 'dropped'])
  })
}

test('a bug or an abort is a plain ModelError, and is not retried', async (t) => {
  const run = fakeTime(t)
  const cycle = new Error('round')
  cycle.cause = cycle
  for (const thrown of [
    new TypeError('x is not a function'),
    new TypeError('Failed to fetch dynamically imported module: /a.js'),
    new Error('Failed to fetch'),
    new DOMException('stopped', 'AbortError'),
    new DOMException('too slow', 'TimeoutError'),
    Object.assign(new DOMException('stopped', 'AbortError'), { cause: new TypeError('Failed to fetch') }),
    cycle,
  ]) {
    const { error, events } = await invokeOn(run, [thrown])
    assert.deepEqual([error.name, error.message, error.cause, events], ['ModelError', thrown.message, thrown, []])
  }
})
