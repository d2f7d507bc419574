// The checker is internal, so it is reached by path. Each class's tests cover its own rules.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as is from '../../pkg/base/options.js'

const RULES = {
  maxTokens: is.positiveInteger,
  stop: is.listOf(is.text),
  apiKey: is.either(is.secret(is.text), is.function),
  client: is.refused('pass "clientConfig"'),
  clientConfig: is.shape({
    endpoint: is.text,
    headers: is.secret(is.recordOf(is.string)),
    credentials: is.secret(is.either(is.shape({ id: is.text }, ['id']), is.function)),
  }),
}

function complaint(options) {
  try {
    is.checkOptions('Thing', options, RULES)
  } catch (error) {
    assert.ok(error instanceof TypeError)
    return error.message
  }
}

test('absent options and undefined values pass', () => {
  for (const options of [undefined, {}, { maxTokens: undefined, client: undefined, other: undefined }]) {
    assert.equal(complaint(options), undefined)
  }
})

test("a complaint gives the owner, the option's path and the bad value", () => {
  assert.equal(complaint({ maxTokens: -5 }), 'Thing: option "maxTokens" must be a positive integer, but got -5')
  assert.match(complaint({ maxTokens: '5' }), /but got "5"$/)
  assert.match(complaint({ maxTokens: null }), /but got null$/)
  assert.match(complaint({ stop: ['a', 1] }), /"stop\[1\]" must be a non-blank string/)
  assert.match(complaint({ clientConfig: { endpoint: ' ' } }), /"clientConfig.endpoint" .* a blank string$/)
  assert.match(complaint({ clientConfig: { credentials: {} } }), /"clientConfig.credentials.id" is required/)
  assert.match(complaint({ client: {} }), /"client" is not supported: pass "clientConfig"/)
})

test('an unknown option is named, with the one that was probably meant', () => {
  assert.match(complaint({ maxtokens: 5 }), /"maxtokens" is unknown. Did you mean "maxTokens"\?/)
  assert.match(
    complaint({ toString: 5 }),
    /"toString" is unknown. The options are: maxTokens, stop, apiKey, clientConfig$/,
  )
})

test('a key in the wrong place or of the wrong type is never shown', () => {
  const misplaced = [
    'sk-12345',
    { apikey: 'sk-12345' },
    { apiKey: 12345 },
    { maxTokens: { apiKey: 'sk-12345' } },
    { clientConfig: { credentials: 'sk-12345' } },
    { clientConfig: { headers: { authorization: 12345 } } },
  ]
  for (const options of misplaced) assert.doesNotMatch(complaint(options), /12345/)
})
