// The splitter, on a small program that rustc links as it does the real one.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { withoutCustomSections } from '../../scripts/lib/wasm/binary.js'
import { callsIn, renumberCalls } from '../../scripts/lib/wasm/instructions.js'
import { split } from '../../scripts/lib/wasm/split.js'
import { linkFixture } from './link.js'

const PARTS = { cat: ['cat'], dog: ['dog'], fish: ['fish'] }
const [CORE, CAT, DOG, BOTH] = [
  'the core says this',
  'only the cat says this',
  'only the dog says this',
  'both animals say this',
]

const linked = linkFixture('parts')
const files = { linked, whole: linked }

/** Instantiates the core. `add` links a part, and `said` is all that the program has printed. */
function start(pieces) {
  const said = []
  const say = (at, length) => said.push(Buffer.from(exports.memory.buffer, at, length).toString())
  const instantiate = ({ wasm }, imports) => new WebAssembly.Instance(new WebAssembly.Module(wasm), imports).exports
  const exports = { ...instantiate(pieces[0], { host: { say } }) }
  const waiting = new Set(pieces)
  const add = (part) => {
    for (const piece of pieces.filter((each) => each.parts.includes(part) && waiting.delete(each))) {
      Object.assign(exports, instantiate(piece, { '': exports }))
    }
  }
  return { exports, said, add }
}

for (const [sharing, worthSharing, holdersOfShared] of [
  ['in a piece of its own', 1, ['cat+dog']],
  ['copied', Number.POSITIVE_INFINITY, ['cat', 'dog']],
]) {
  const pieces = split(files, PARTS, { worthSharing })

  test(`each text is only where it is used, with what is shared ${sharing}`, () => {
    const holdersOf = (text) => pieces.filter(({ wasm }) => wasm.includes(text)).map(({ name }) => name)
    const holders = [CORE, CAT, DOG, BOTH].map((text) => holdersOf(text).sort())
    assert.deepEqual(holders, [['core'], ['cat'], ['dog'], holdersOfShared])
  })

  test(`the core and each part work without the others, with what is shared ${sharing}`, () => {
    for (const [part, result, expected] of [
      ['cat', 151.5, [CAT, BOTH]],
      ['dog', 100, [DOG, BOTH]],
      ['fish', 7, []],
    ]) {
      const { exports, said, add } = start(pieces)
      exports.greet()
      assert.throws(() => exports[part](1, 1.5), WebAssembly.RuntimeError)
      add(part)
      assert.equal(exports[part](1, 1.5), result)
      assert.deepEqual(said, [CORE, ...expected])
    }
  })

  test(`a part that comes late resets no variable, with what is shared ${sharing}`, () => {
    const { exports, add } = start(pieces)
    add('dog')
    assert.deepEqual([exports.dog(), exports.dog()], [100, 101])
    add('cat')
    assert.deepEqual([exports.cat(0, 1), exports.dog()], [102, 103])
  })
}

test('what it cannot be sure of ends the build', () => {
  assert.throws(() => split(files, { bird: ['bird'] }), /exports no bird/)
  assert.throws(() => split({ ...files, linked: withoutCustomSections(linked) }, PARTS), /--emit-relocs/)
  const [refFunc, returnCall] = [0xd2, 0x12]
  for (const opcode of [refFunc, returnCall]) assert.throws(() => callsIn([0, opcode, 0, 0x0b]), /does not know/)
})

test('an operand that looks like a call is left alone', () => {
  const before = [1, 0x10, 0x7f, 0x41, 0x10, 0x43, 0x10, 0x10, 0x10, 0x10, 0x0e, 1, 0x10, 0x10]
  const renumbered = renumberCalls(Buffer.from([...before, 0x10, 5, 0x0b]), (index) => index + 128)
  assert.deepEqual([...renumbered], [...before, 0x10, 0x85, 1, 0x0b])
})
