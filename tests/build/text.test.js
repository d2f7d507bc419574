// Wasm as text, and the unpacker that turns it back.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { unpack } from '../../pkg/runtime/unpack.js'
import { assemble } from '../../scripts/lib/embed.js'
import {
  list,
  Reader,
  readSections,
  SECTION,
  signed,
  sized,
  unsigned,
  writeSections,
} from '../../scripts/lib/wasm/binary.js'
import { pack } from '../../scripts/lib/wasm-text/pack.js'

const END = 0x0b
const [CALL, GET, TEE, LOAD, CONST, CONST_F64, BR_TABLE, ADD, SUB] = [
  0x10, 0x20, 0x22, 0x28, 0x41, 0x44, 0x0e, 0x6a, 0x6b,
]
const everyByte = Array.from({ length: 256 }, (_, byte) => byte)
const fileWith = (bodies) =>
  writeSections([
    { id: SECTION.code, content: list(bodies.map((body) => sized([0, ...body.flat(2), END]))) },
    { id: SECTION.data, content: everyByte },
  ])

const nearPowersOfTwo = Array.from({ length: 31 }, (_, bit) => [-4, -1, 0, 1, 4].map((step) => 2 ** bit + step))
  .flat()
  .filter((value) => value >= 0)
const operands = [
  ...nearPowersOfTwo.flatMap((value) => [signed(value), unsigned(value)]),
  ...everyByte.map((byte) => [byte | 0x80, 0x80, 0x00]), // Padded, as the linker writes them.
  [0x80, 0x80, 0x80, 0x80, 0x78], // The least i32.
]
const usesOf = (operand) => [
  [CALL, operand, GET, operand, LOAD, 2, operand],
  [CONST, operand, ADD, CONST, operand, CONST, operand],
]
const takeFrame = (size, local) => [0x23, 0, CONST, signed(size), SUB, TEE, local, 0x24, 0]
const returnFrame = (size, local) => [GET, local, CONST, signed(size), ADD, 0x24, 0]

const FILES = {
  'the real one': readFileSync(new URL(import.meta.resolve('belay-agents/belay.wasm'))),
  'one with no code': fileWith([]),
  'operands of every size and spelling': fileWith([[], ...operands.map(usesOf)]),
  'every byte in a common instruction': fileWith(
    everyByte.map((byte) => Array(40).fill([CONST_F64, Array(8).fill(byte)])),
  ),
  'a long table of branches': fileWith([[BR_TABLE, unsigned(255), everyByte.map(unsigned)]]),
  'frames that change, or are given back wrongly': fileWith([
    [
      takeFrame(16, 1),
      returnFrame(16, 1),
      takeFrame(64, 2),
      returnFrame(16, 2),
      returnFrame(64, 1),
      returnFrame(64, 2),
    ],
    [returnFrame(64, 2), takeFrame(20, 3), returnFrame(20, 3)],
  ]),
}

/** All that a file says, however it spells the functions' sizes. */
function meaningOf(wasm) {
  const bodiesIn = (content) => new Reader(content).list((reader) => reader.sized())
  return readSections(Buffer.from(wasm)).map(({ id, content }) => [
    id,
    id === SECTION.code ? bodiesIn(content) : content,
  ])
}

const { packed, unpacker } = pack(Object.values(FILES))
const module = new WebAssembly.Module(assemble(unpacker, 'test'))

for (const [n, [name, wasm]] of Object.entries(FILES).entries()) {
  test(`one unpacker gives back ${name}`, () => assert.deepEqual(meaningOf(unpack(module, packed[n])), meaningOf(wasm)))
}

test('the text is ASCII that needs no escape in a string or a script tag', () => {
  for (const { text } of packed) assert.doesNotMatch(text, /[^ -~]|["'`\\$<]/)
})
