// Writes a wasm file as text that gzip and brotli compress better than the file itself. Base64 would cost 40% more.
//
// Each kind of operand moves to a stream of its own, which leaves runs of opcodes that repeat, and most bytes become
// one character. The text is ASCII with nothing to escape, so it survives any minifier and any charset.
import { join, list, Reader, readSections, SECTION, writeSections } from './wasm/binary.js'
import { OPCODE } from './wasm/instructions.js'

const STREAM_COUNT = 7
/** `PLAIN` has all that is outside the code section. */
const [PLAIN, OPCODES, LABELS, READS, WRITES, OFFSETS, CONSTANTS] = Array(STREAM_COUNT).keys()

/** A function's size is left out, being hard to compress. The unpacker counts up to this symbol, and writes it padded. */
const BODY_END = 0x100
const SIZE_BYTES = 3

/** This character and the three above it each start a pair, which holds a byte's top two bits and its low six. */
const FIRST_ESCAPE = 0x7b
const LOW_BITS = [...Buffer.from('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+-=')]
const SINGLES = range(0x20, FIRST_ESCAPE).filter((code) => !'"\'`\\$<'.includes(String.fromCharCode(code)))

/**
 * Gives each file as a `text` and a `layout`, and the source of one wasm module that turns any of them back. They share an
 * alphabet, so that what two files have in common compresses away.
 */
export function pack(files) {
  const divided = files.map(divide)
  const alphabets = range(0, STREAM_COUNT).map((n) => alphabetFor(divided.flatMap(({ streams }) => streams[n])))
  const packed = divided.map(({ streams, ends }) => {
    const texts = streams.map((stream, n) => Buffer.from(stream.flatMap((byte) => alphabets[n].spellings[byte])))
    const starts = texts.map((_, n) => sum(texts.slice(0, n).map(({ length }) => length)))
    return { text: texts.join(''), layout: [...ends, ...starts] }
  })
  const longestText = Math.max(...packed.map(({ text }) => text.length))
  const longestFile = Math.max(...divided.map(({ ends }) => ends.at(-1)))
  return { packed, unpacker: unpacker(alphabets, longestText, longestFile) }
}

/** The stream that takes an opcode's operand. Any choice gives the same wasm back; a good one compresses well. */
function streamFor(opcode) {
  if (opcode === 0x0c || opcode === 0x0d) return LABELS // br, br_if
  if (opcode === 0x10) return OPCODES // call: what surrounds it follows from its callee
  if (opcode === 0x20) return READS // local.get
  if (opcode === 0x21 || opcode === 0x22) return WRITES // local.set, local.tee
  if (opcode >= 0x28 && opcode <= 0x3e) return OFFSETS // loads and stores
  if (opcode === 0x41 || opcode === 0x42) return CONSTANTS // i32.const, i64.const
  return PLAIN
}

/** The streams, and where in the unpacked file the first function starts, the last one ends, and the file ends. */
function divide(original) {
  const codeOf = (wasm) => readSections(wasm).find(({ id }) => id === SECTION.code)
  const bodies = new Reader(codeOf(original).content).list((reader) => reader.sized())
  if (bodies.some(({ length }) => length >= 0x80 ** SIZE_BYTES)) throw new Error('A function is too long to pack.')
  const spaced = bodies.map((body) => join(Array(SIZE_BYTES).fill(0), body))
  const wasm = writeSections(
    readSections(original).map((each) => (each.id === SECTION.code ? { ...each, content: list(spaced) } : each)),
  )
  const { start, content } = codeOf(wasm)
  const codeEnd = start + content.length
  const codeStart = codeEnd - sum(spaced.map(({ length }) => length))

  const streams = range(0, STREAM_COUNT).map(() => [])
  streams[PLAIN] = [...wasm.subarray(0, codeStart), ...wasm.subarray(codeEnd)]
  for (const body of bodies) divideBody(body, streams)
  return { streams, ends: [codeStart, codeEnd, wasm.length] }
}

/** The last `end` becomes `BODY_END`, in whichever stream would be read next. */
function divideBody(body, streams) {
  const symbols = [...body.subarray(0, -1), BODY_END]
  let at = 0
  const move = (stream) => {
    if (at < symbols.length) streams[stream].push(symbols[at])
    return symbols[at++]
  }
  while (at < symbols.length) {
    const stream = streamFor(move(OPCODES))
    // An alignment comes before the offset, and all but follows from the opcode.
    if (stream === OFFSETS) move(OPCODES)
    // An operand's last byte has its top bit clear.
    if (stream !== PLAIN) while (move(stream) > 0x7f);
  }
}

/** The commonest bytes get one character each, and the rest a pair. `meanings` has the byte for each single one. */
function alphabetFor(stream) {
  const counts = Array(256).fill(0)
  for (const byte of stream) if (byte !== BODY_END) counts[byte]++
  const byCount = range(0, 256).sort((first, second) => counts[second] - counts[first])
  const common = byCount.slice(0, SINGLES.length)

  const spellings = range(0, 256).map((byte) => [FIRST_ESCAPE + (byte >> 6), LOW_BITS[byte & 0x3f]])
  // The pair that follows the one for 0xff.
  spellings[BODY_END] = [FIRST_ESCAPE + 3, LOW_BITS[0x40]]
  const meanings = Array(128).fill(0)
  const spare = SINGLES.filter((character) => !common.includes(character))
  for (const byte of common) {
    // Where it can, a byte stands for itself, so that messages keep the words of brotli's dictionary.
    const character = SINGLES.includes(byte) ? byte : spare.pop()
    spellings[byte] = [character]
    meanings[character] = byte
  }
  return { meanings, spellings }
}

/**
 * `pack` in reverse. It is wasm because a loop in JavaScript would be over before the engine had made it fast. The caller
 * copies a text to address 0, calls `unpack` with its layout, and finds the file at `start`. The result is its length.
 */
function unpacker(alphabets, longestText, longestFile) {
  const cursors = Math.ceil(longestText / 4) * 4
  const meanings = cursors + STREAM_COUNT * 4
  const lowBits = meanings + STREAM_COUNT * 128
  const operandStreams = lowBits + 128
  const file = operandStreams + 256
  const tables = [
    ...alphabets.flatMap((alphabet) => alphabet.meanings),
    ...range(0, 128).map((character) => Math.max(LOW_BITS.indexOf(character), 0)),
    ...range(0, 256).map(streamFor),
  ]
  const isBefore = (end) => `(i32.lt_u (local.get $at) (local.get ${end}))`
  const eachStream = (code) => range(0, STREAM_COUNT).map(code).join(' ')
  // Moves a symbol from `$stream` to the file. A call would cost as much as the work, so each use gets its own copy.
  const move = `
    (local.set $cursor (i32.shl (local.get $stream) (i32.const 2)))
    (local.set $byte (i32.load8_u (local.tee $from (i32.load offset=${cursors} (local.get $cursor)))))
    (if (i32.lt_u (local.get $byte) (i32.const ${FIRST_ESCAPE}))
      (then (local.set $byte (i32.load8_u offset=${meanings}
        (i32.add (i32.shl (local.get $stream) (i32.const 7)) (local.get $byte)))))
      (else (local.set $byte (i32.add
        (i32.shl (i32.sub (local.get $byte) (i32.const ${FIRST_ESCAPE})) (i32.const 6))
        (i32.load8_u offset=${lowBits} (i32.load8_u (local.tee $from (i32.add (local.get $from) (i32.const 1)))))))))
    (i32.store offset=${cursors} (local.get $cursor) (i32.add (local.get $from) (i32.const 1)))
    (i32.store8 offset=${file} (local.get $at) (local.get $byte))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))`
  const moveInBody = `${move} (br_if $body (i32.eq (local.get $byte) (i32.const ${BODY_END})))`
  const writeSizeByte = (n) => `
    (i32.store8 offset=${file + n} (local.get $sizeAt) (i32.or (i32.const ${n < SIZE_BYTES - 1 ? 0x80 : 0})
      (i32.shr_u (local.get $size) (i32.const ${7 * n}))))`
  const from = (stream) => `(local.set $stream (i32.const ${stream}))`
  const copyPlain = (end) => `${from(PLAIN)} (loop $next (if ${isBefore(end)} (then ${move} (br $next))))`

  return `(module
    (memory (export "memory") ${Math.ceil((file + longestFile) / 0x10000)})
    (data (i32.const ${meanings}) "${Buffer.from(tables).toString('hex').replace(/../g, '\\$&')}")
    (global (export "start") i32 (i32.const ${file}))

    (func (export "unpack") (param $codeStart i32) (param $codeEnd i32) (param $length i32)
      ${eachStream((n) => `(param $start${n} i32)`)} (result i32)
      (local $at i32) (local $stream i32) (local $operands i32) (local $cursor i32) (local $from i32) (local $byte i32)
      (local $sizeAt i32) (local $size i32)
      ${eachStream((n) => `(i32.store (i32.const ${cursors + n * 4}) (local.get $start${n}))`)}
      ${copyPlain('$codeStart')}
      (loop $function (if ${isBefore('$codeEnd')} (then
        (local.set $at (i32.add (local.tee $sizeAt (local.get $at)) (i32.const ${SIZE_BYTES})))
        (block $body (loop $instruction
          ${from(OPCODES)} ${moveInBody}
          (br_if $instruction (i32.eqz (local.tee $operands (i32.load8_u offset=${operandStreams} (local.get $byte)))))
          (if (i32.eq (local.get $operands) (i32.const ${OFFSETS})) (then ${moveInBody}))
          (local.set $stream (local.get $operands))
          (loop $operand ${moveInBody} (br_if $operand (i32.gt_u (local.get $byte) (i32.const 0x7f))))
          (br $instruction)))
        (i32.store8 offset=${file - 1} (local.get $at) (i32.const ${OPCODE.end}))
        (local.set $size (i32.sub (i32.sub (local.get $at) (local.get $sizeAt)) (i32.const ${SIZE_BYTES})))
        ${range(0, SIZE_BYTES).map(writeSizeByte).join('')}
        (br $function))))
      ${copyPlain('$length')}
      (local.get $length)))`
}

function range(start, end) {
  return Array.from({ length: end - start }, (_, n) => start + n)
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0)
}
