import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { agentOf } from '../../test-support/agents/agents.js'
import { agree } from '../../test-support/strands/compare.js'

const { StateStore, JsonValidationError } = belay

test('state is copied on the way in and on the way out', async () => {
  const seen = await agree((sdk) => {
    const initial = { list: [1] }
    const { appState } = agentOf(sdk, [], { appState: initial })
    const value = { when: new Date(0), ratio: Number.NaN }
    appState.set('value', value)
    appState.set('gone', null)
    appState.delete('gone')
    initial.list.push(2)
    value.ratio = 1
    appState.get('list').push(3)
    appState.getAll().list.push(4)
    return [appState.getAll(), appState.keys()]
  })
  assert.deepEqual(seen, [{ list: [1], value: { when: '1970-01-01T00:00:00.000Z', ratio: null } }, ['list', 'value']])
})

test('a value that JSON would lose is refused with its path, and the old value stays', () => {
  const state = new StateStore({ key: 'old' })
  const cycle = {}
  cycle.self = cycle
  const cases = [
    [undefined, /key "key" is undefined/],
    [{ a: { b: [1, () => {}] } }, /key "key"\.a\.b\[1\] is a function/],
    [[Symbol('s')], /\[0\] is a symbol/],
    [1n, /BigInt/],
    [cycle, /circular/],
  ]
  for (const [value, message] of cases) {
    assert.throws(
      () => state.set('key', value),
      (error) => error instanceof JsonValidationError && message.test(error.message),
    )
  }
  assert.equal(state.get('key'), 'old')
})

test('the names of built-in properties are ordinary keys', () => {
  const state = new StateStore()
  assert.equal(state.get('toString'), undefined)
  state.set('__proto__', { a: 1 })
  assert.equal(JSON.stringify(state.getAll()), '{"__proto__":{"a":1}}')
  state.clear()
  assert.deepEqual(state.keys(), [])
})
