// The trimming of panics, on a small program that rustc links as it does the real one.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { withoutCustomSections } from '../../scripts/lib/wasm/binary.js'
import { trim } from '../../scripts/lib/wasm/trim.js'
import { linkFixture } from './link.js'

const linked = linkFixture('panics')
const trimmed = withoutCustomSections(trim({ linked, bound: linked }))

/** What a call gives, says, or the line that it panics at. */
function outcomeOf(wasm, name, argument) {
  let told
  const host = {
    panicked: (line) => (told = { line }),
    say: (at, length) => (told = Buffer.from(exports.memory.buffer, at, length).toString()),
  }
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(wasm), { host })
  try {
    return exports[name](argument) ?? told
  } catch {
    return told
  }
}

test('the messages of panics are gone', () => {
  for (const message of ['index out of bounds', 'is not a char boundary']) {
    assert.deepEqual([linked.includes(message), trimmed.includes(message)], [true, false], message)
  }
})

test('the program does what it did, and each panic keeps its place', () => {
  for (const [name, argument, expected] of [
    ['item', 2, 'c'.charCodeAt(0)],
    ['item', 3, { line: 14 }],
    ['start', 2, 2],
    ['start', 1, { line: 19 }],
    ['before', 1, 0],
    ['before', 0, { line: 24 }],
    ['greet', undefined, 'still here'],
  ]) {
    for (const wasm of [linked, trimmed]) assert.deepEqual(outcomeOf(wasm, name, argument), expected, name)
  }
})
