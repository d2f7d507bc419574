// Rewrites a function as forms and numbers. A form is the bytes of an instruction or of a few, with a hole for each operand.
//
// Forms repeat far more than instructions do, and numbers of one kind are alike. So each goes to a stream of its own.
import { Reader, signed, unsigned } from '../wasm/binary.js'
import { readBody } from '../wasm/instructions.js'

/**
 * A hole is filled with the next number of its `stream`, times its `scale`, plus `from`; or else with what the hole that it
 * `repeats` had last. It takes only values that are `below` its limit. All but a `byte` are written as LEB128.
 */
export const HOLES = {
  byte: { stream: 'bytes' },
  local: { stream: 'locals' },
  label: { stream: 'labels' },
  callee: { stream: 'callees' },
  offset: { stream: 'offsets', scale: 4 },
  oddOffset: { stream: 'constants' },
  addend: { stream: 'offsets', scale: 4, isSigned: true },
  constant: { stream: 'constants', isSigned: true, below: 0x10000 },
  // Data lies above the stack. The unpacker takes `from` in whole pages of 64 KiB.
  address: { stream: 'addresses', isSigned: true, from: 0x80000, below: 0x100000 },
  length: { stream: 'lengths', isSigned: true, below: 0x400 },
  frame: { stream: 'locals' },
  frameSize: { stream: 'offsets', scale: 16, isSigned: true },
  sameFrame: { repeats: 'frame' },
  sameFrameSize: { repeats: 'frameSize', isSigned: true },
}

/** In the unpacker's table of forms, the bytes from the one to the other are marks. No opcode is among them. */
export const [FIRST_HOLE, END_OF_FORM] = [0xe0, 0xef]

/** An instruction with one of these holes is a form of its own, operand and all, if it stands in the code this often. */
const OFTEN = { byte: 20, callee: 30, constant: 1000 }

/** More bytes than this would make a form that is used once. */
const LONGEST_OPERAND = 10

const [BR, BR_IF, CALL, GET, SET, TEE, GLOBAL_GET, GLOBAL_SET] = [0x0c, 0x0d, 0x10, 0x20, 0x21, 0x22, 0x23, 0x24]
const [LOAD, LOAD_64, LAST_STORE, CONST, ADD, SUB] = [0x28, 0x29, 0x3e, 0x41, 0x6a, 0x6b]

const ACCESSES = Array.from({ length: LAST_STORE - LOAD + 1 }, (_, n) => LOAD + n).flatMap((opcode) =>
  [0, 1, 2, 3].map((alignment) => [opcode, alignment]),
)

/** The first that fits is taken. Any list gives the same bytes back; a good one compresses well. */
const FORMS = [
  // A function takes its frame from the stack, gives it back, and uses it.
  [GLOBAL_GET, 0, CONST, 'frameSize', SUB, TEE, 'frame', GLOBAL_SET, 0],
  [GET, 'sameFrame', CONST, 'sameFrameSize', ADD, GLOBAL_SET, 0],
  [GET, 'sameFrame', CONST, 'addend', ADD],
  [GET, 'sameFrame', LOAD, 2, 'offset'],
  ...[2, 3].map((alignment) => [GET, 'sameFrame', LOAD_64, alignment, 'offset']),
  [GET, 'sameFrame'],
  // A string.
  [CONST, 'address', CONST, 'length'],
  [CONST, 'address'],
  [CONST, 'addend', ADD],
  [CONST, 'constant'],
  [CALL, 'callee'],
  ...[GET, SET, TEE].map((opcode) => [opcode, 'local']),
  ...[BR, BR_IF].map((opcode) => [opcode, 'label']),
  ...ACCESSES.flatMap((access) => [0, 'offset', 'oddOffset'].map((offset) => [...access, offset])),
]
const FORMS_BY_OPCODE = Array.from({ length: 256 }, (_, opcode) => FORMS.filter(([first]) => first === opcode))

/** For each body, its steps: a `form`, the `numbers` that its holes take from their streams, and the `bytes` that they make. */
export function stepsOf(bodies) {
  const general = bodies.map(generalStepsOf)
  const counts = new Map()
  const keyOf = ({ bytes }) => bytes.join()
  const leastCountOf = ({ form }) => OFTEN[form.at(-1)]
  for (const step of general.flat().filter(leastCountOf)) counts.set(keyOf(step), (counts.get(keyOf(step)) ?? 0) + 1)
  const isCommon = (step) =>
    leastCountOf(step) && counts.get(keyOf(step)) >= leastCountOf(step) && !step.bytes.some(isMark)
  return general.map((steps) =>
    steps.map((step) => (isCommon(step) ? { ...step, form: [...step.bytes], numbers: [] } : step)),
  )
}

function isMark(byte) {
  return FIRST_HOLE <= byte && byte <= END_OF_FORM
}

/** The last `end` has no step. */
function generalStepsOf(body) {
  const { locals, instructions } = readBody(body)
  const steps = byteByByte(locals)
  const last = {}
  let [at, covered] = [locals.length, locals.length]
  for (const instruction of instructions.slice(0, -1)) {
    if (at === covered) {
      const step = firstFit(body.subarray(at), last)
      steps.push(...(step ? [step] : byteByByte(instruction)))
      covered += (step?.bytes ?? instruction).length
    }
    at += instruction.length
  }
  return steps
}

function firstFit(code, last) {
  for (const form of FORMS_BY_OPCODE[code[0]]) {
    const step = fit(form, new Reader(code), last)
    if (step) return step
  }
}

/** If the form fits, `last` is told what its holes had. */
function fit(form, reader, last) {
  const [values, numbers] = [{}, []]
  for (const item of form) {
    if (typeof item === 'number') {
      if (reader.byte() !== item) return
      continue
    }
    const { stream, repeats, scale = 1, from = 0, below = 2 ** 30, isSigned } = HOLES[item]
    const start = reader.at
    const value = reader.unsigned()
    // This also turns away a negative number, and one that the linker padded.
    const isSpelledAlike =
      value < below && (isSigned ? signed : unsigned)(value).every((byte, n) => byte === reader.bytes[start + n])
    if (!isSpelledAlike || value < from || value % scale !== 0 || (repeats && value !== last[repeats])) return
    values[item] = value
    if (stream) numbers.push({ stream, number: (value - from) / scale })
  }
  Object.assign(last, values)
  return { form, numbers, bytes: reader.bytes.subarray(0, reader.at) }
}

function byteByByte(bytes) {
  if (bytes.length > 1 + LONGEST_OPERAND) return [...bytes].map((_, n) => spelledOut(bytes.subarray(n, n + 1), 0))
  return [spelledOut(bytes, 1)]
}

/** A step whose form has the first `kept` bytes, and a hole for each other. */
function spelledOut(bytes, kept) {
  const form = [...bytes].map((byte, n) => (n < kept ? byte : 'byte'))
  return { form, bytes, numbers: [...bytes.subarray(kept)].map((number) => ({ stream: HOLES.byte.stream, number })) }
}
