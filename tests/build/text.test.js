// Wasm as text, and the unpacker that turns it back.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { unpack } from '../../pkg/runtime/unpack.js'
import { assemble } from '../../scripts/lib/embed.js'
import { list, Reader, readSections, SECTION, sized, writeSections } from '../../scripts/lib/wasm/binary.js'
import { pack } from '../../scripts/lib/wasm-text.js'

const END = 0x0b
const everyByte = Array.from({ length: 256 }, (_, byte) => byte)
const fileWith = (bodies) =>
  writeSections([
    { id: SECTION.code, content: list(bodies.map((body) => sized([...body, END]))) },
    { id: SECTION.data, content: everyByte },
  ])

const FILES = {
  'the real one': readFileSync(new URL(import.meta.resolve('belay-agents/belay.wasm'))),
  'one with no code': fileWith([]),
  'every byte after every byte': fileWith([everyByte.flatMap((first) => everyByte.flatMap((next) => [first, next]))]),
  'functions that end where an operand seems due': fileWith(everyByte.flatMap((byte) => [[byte], [byte, 0x80]])),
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
