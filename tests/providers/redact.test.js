// The helper behind every promise that a key stays out. What users see of it is in tests/providers/secrets.test.js.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import 'belay-agents'
import { redact } from '../../pkg/models/redact.js'

const KEY = 'dummy-key-0123456789'
const secrets = { headers: new Headers({ authorization: `Bearer ${KEY}` }) }
const shown = (value) => inspect(value, { depth: null, showHidden: true })

test('a text loses the secrets of credentials, headers and a URL', () => {
  const url = new URL(`http://127.0.0.1:9/?token=${KEY}`)
  for (const given of [secrets, { headers: { 'X-Api-Key': KEY } }, { credentials: { any: KEY } }, { url }]) {
    assert.equal(redact(`No ${KEY}.`, given), 'No [redacted].')
  }
})

test('an error stays the same object, and all that it holds is clean', () => {
  class Config {
    headers = { authorization: KEY }
  }
  const config = new Config()
  const inner = Object.assign(new TypeError(KEY), {
    config,
    data: [{ [KEY]: new Map([['a', new Set([KEY])]]) }],
    request: new Request(`http://127.0.0.1:9/?k=${KEY}`, secrets),
    url: new URL(`http://127.0.0.1:9/${KEY}`),
  })
  const error = new AggregateError([inner, new DOMException(KEY), Object.freeze(new Error(KEY))], KEY, { cause: KEY })
  inner.cause = error
  assert.equal(redact(error, secrets), error)
  assert.ok(!shown(error).includes(KEY), shown(error))
  assert.deepEqual([error.errors[0] === inner, inner.cause === error, Object.keys(error)], [true, true, []])
  assert.equal(config.headers.authorization, KEY, 'what may still be in use is not changed')
})

test('what holds no secret is not copied', () => {
  const value = { clean: { at: new Date(0), bytes: new Uint8Array(3) }, leaks: KEY }
  assert.equal(redact(value, secrets).clean, value.clean)
  assert.equal(redact(value.clean, secrets), value.clean)
  for (const plain of [undefined, null, 1]) assert.equal(redact(plain, secrets), plain)
})

test('a cycle, a great depth and a getter that throws are no obstacle', () => {
  const cycle = {
    key: KEY,
    get broken() {
      throw new Error('No')
    },
  }
  cycle.self = cycle
  let deep = cycle
  for (let depth = 0; depth < 20_000; depth++) deep = [deep]
  let copy = redact(deep, secrets)
  while (Array.isArray(copy)) [copy] = copy
  assert.deepEqual([copy.key, copy.self === copy], ['[redacted]', true])
})
