// Finds the instructions in a function's body. An instruction that is not listed here ends the build.
import { join, Reader, unsigned } from './binary.js'

export const OPCODE = { unreachable: 0, end: 0x0b, call: 0x10, callIndirect: 0x11, localGet: 0x20, i32Const: 0x41 }

const numbers = (count) => (reader) => {
  for (let n = 0; n < count; n++) reader.unsigned()
}

/** The first and last opcode of each range, and what passes over their operands. */
const OPERANDS = [
  [0x00, 0x01, numbers(0)], // unreachable, nop
  [0x02, 0x04, numbers(1)], // block, loop, if
  [0x05, 0x05, numbers(0)], // else
  [0x0b, 0x0b, numbers(0)], // end
  [0x0c, 0x0d, numbers(1)], // br, br_if
  [0x0e, 0x0e, (reader) => numbers(reader.unsigned() + 1)(reader)], // br_table
  [0x0f, 0x0f, numbers(0)], // return
  [0x10, 0x10, numbers(1)], // call
  [0x11, 0x11, numbers(2)], // call_indirect
  [0x1a, 0x1b, numbers(0)], // drop, select
  [0x1c, 0x1c, (reader) => reader.sized()], // select, with a type
  [0x20, 0x26, numbers(1)], // locals, globals, table.get, table.set
  [0x28, 0x3e, numbers(2)], // loads and stores
  [0x3f, 0x42, numbers(1)], // memory.size, memory.grow, i32.const, i64.const
  [0x43, 0x43, (reader) => reader.take(4)], // f32.const
  [0x44, 0x44, (reader) => reader.take(8)], // f64.const
  [0x45, 0xc4, numbers(0)], // arithmetic
  [0xd0, 0xd0, numbers(1)], // ref.null
  [0xd1, 0xd1, numbers(0)], // ref.is_null
  [0xfc, 0xfc, (reader) => find(EXTENDED_OPERANDS, reader.unsigned(), 'fc ')(reader)],
]

const EXTENDED_OPERANDS = [
  [0x00, 0x07, numbers(0)], // saturating conversions
  [0x0a, 0x0a, numbers(2)], // memory.copy
  [0x0b, 0x0b, numbers(1)], // memory.fill
  [0x0f, 0x11, numbers(1)], // table.grow, table.size, table.fill
]

function find(ranges, opcode, prefix = '') {
  const range = ranges.find(([first, last]) => first <= opcode && opcode <= last)
  if (!range)
    throw new Error(`scripts/lib/wasm/instructions.js does not know the opcode ${prefix}${opcode.toString(16)}.`)
  return range[2]
}

/** The bytes that declare a body's `locals`, and those of each of its `instructions`. */
export function readBody(body) {
  const reader = new Reader(body)
  const locals = reader.span(passLocals)
  const instructions = []
  while (!reader.isDone) instructions.push(reader.span(() => find(OPERANDS, reader.byte())(reader)))
  return { locals, instructions }
}

/** Each is a count and a type. */
function passLocals(reader) {
  reader.list(numbers(2))
}

/** Each call's `callee`, and where in the body that number stands. */
export function callsIn(body) {
  const reader = new Reader(body)
  const calls = []
  passLocals(reader)
  while (!reader.isDone) {
    const [opcode, start] = [reader.byte(), reader.at]
    if (opcode === OPCODE.call) calls.push({ start, callee: reader.unsigned(), end: reader.at })
    else find(OPERANDS, opcode)(reader)
  }
  return calls
}

export function renumberCalls(body, newIndexOf) {
  const calls = callsIn(body)
  const before = (n) => body.subarray(calls[n - 1]?.end ?? 0, calls[n]?.start)
  return join(...calls.flatMap(({ callee }, n) => [before(n), unsigned(newIndexOf(callee))]), before(calls.length))
}
