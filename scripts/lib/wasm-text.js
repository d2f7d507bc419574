// Writes a wasm file as text that gzip and brotli compress better than the file itself. Base64 would cost 40% more.
//
// Each kind of operand moves to a stream of its own, which leaves runs of opcodes that repeat, and most bytes become
// one character. The text is ASCII with nothing to escape, so it survives any minifier and any charset.

const CODE_SECTION = 10

const STREAM_COUNT = 7
/** `PLAIN` has all that is outside the code section. */
const [PLAIN, OPCODES, LABELS, READS, WRITES, OFFSETS, CONSTANTS] = Array(STREAM_COUNT).keys()

/** This character and the three above it each start a pair, which holds a byte's top two bits and its low six. */
const FIRST_ESCAPE = 0x7b
const LOW_BITS = [...Buffer.from('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+-')]
const SINGLES = range(0x20, FIRST_ESCAPE).filter((code) => !'"\'`\\$<'.includes(String.fromCharCode(code)))

/** Gives the text, and the source of a wasm module that turns it back. */
export function pack(wasm) {
  const code = findSection(wasm, CODE_SECTION)
  const streams = split(wasm, code).map(toText)
  return { text: streams.map(({ text }) => text).join(''), unpacker: unpacker(streams, code, wasm.length) }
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

function findSection(wasm, id) {
  for (let at = 8; at < wasm.length; ) {
    const found = wasm[at++]
    let size = 0
    for (let shift = 0; shift === 0 || wasm[at - 1] > 0x7f; shift += 7) size |= (wasm[at++] & 0x7f) << shift
    if (found === id) return { start: at, end: at + size }
    at += size
  }
  throw new Error(`The wasm has no section ${id}.`)
}

function split(wasm, code) {
  const streams = Array.from({ length: STREAM_COUNT }, () => [])
  let at = 0
  const move = (stream) => {
    streams[stream].push(wasm[at])
    return wasm[at++]
  }
  while (at < code.start) move(PLAIN)
  while (at < code.end) {
    const stream = streamFor(move(OPCODES))
    // An alignment comes before the offset, and all but follows from the opcode.
    if (stream === OFFSETS) move(OPCODES)
    // An operand's last byte has its top bit clear.
    if (stream !== PLAIN) while (move(stream) > 0x7f);
  }
  while (at < wasm.length) move(PLAIN)
  return streams
}

/** The commonest bytes get one character each, and the rest a pair. `meanings` has the byte for each single one. */
function toText(stream) {
  const counts = Array(256).fill(0)
  for (const byte of stream) counts[byte]++
  const byCount = range(0, 256).sort((first, second) => counts[second] - counts[first])
  const common = byCount.slice(0, SINGLES.length)

  const spellings = range(0, 256).map((byte) => [FIRST_ESCAPE + (byte >> 6), LOW_BITS[byte & 0x3f]])
  const meanings = Array(128).fill(0)
  const spare = SINGLES.filter((character) => !common.includes(character))
  for (const byte of common) {
    // Where it can, a byte stands for itself, so that messages keep the words of brotli's dictionary.
    const character = SINGLES.includes(byte) ? byte : spare.pop()
    spellings[byte] = [character]
    meanings[character] = byte
  }
  return { meanings, text: Buffer.from(stream.flatMap((byte) => spellings[byte])).toString() }
}

/**
 * `split` and `toText` in reverse. It is wasm because a loop in JavaScript would be over before the engine had made it
 * fast. The caller copies the text to address 0, calls `unpack`, and finds the file at `start`.
 */
function unpacker(streams, code, length) {
  const lengths = streams.map(({ text }) => text.length)
  const starts = lengths.map((_, stream) => sum(lengths.slice(0, stream)))
  const cursors = Math.ceil(sum(lengths) / 4) * 4
  const meanings = cursors + STREAM_COUNT * 4
  const lowBits = meanings + STREAM_COUNT * 128
  const operandStreams = lowBits + 128
  const file = operandStreams + 256
  const tables = [
    ...new Uint8Array(Uint32Array.from(starts).buffer),
    ...streams.flatMap((stream) => stream.meanings),
    ...range(0, 128).map((character) => LOW_BITS.indexOf(character) & 0x3f),
    ...range(0, 256).map(streamFor),
  ]
  const isBefore = (offset) => `(i32.lt_u (local.get $at) (i32.const ${file + offset}))`
  // Moves a byte from `$stream` to the file. A call would cost as much as the work, so each use gets its own copy.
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
    (i32.store8 (local.get $at) (local.get $byte))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))`
  const from = (stream) => `(local.set $stream (i32.const ${stream}))`
  const copyPlain = (end) => `${from(PLAIN)} (loop $next (if ${isBefore(end)} (then ${move} (br $next))))`

  return `(module
    (memory (export "memory") ${Math.ceil((file + length) / 0x10000)})
    (data (i32.const ${cursors}) "${Buffer.from(tables).toString('hex').replace(/../g, '\\$&')}")
    (global (export "start") i32 (i32.const ${file}))
    (global (export "length") i32 (i32.const ${length}))

    (func (export "unpack") (local $at i32) (local $stream i32) (local $operands i32)
      (local $cursor i32) (local $from i32) (local $byte i32)
      (local.set $at (i32.const ${file}))
      ${copyPlain(code.start)}
      (loop $instruction
        ${from(OPCODES)} ${move}
        (if (local.tee $operands (i32.load8_u offset=${operandStreams} (local.get $byte))) (then
          (if (i32.eq (local.get $operands) (i32.const ${OFFSETS})) (then ${move}))
          (local.set $stream (local.get $operands))
          (loop $operand ${move} (br_if $operand (i32.gt_u (local.get $byte) (i32.const 0x7f))))))
        (br_if $instruction ${isBefore(code.end)}))
      ${copyPlain(length)}))`
}

function range(start, end) {
  return Array.from({ length: end - start }, (_, n) => start + n)
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0)
}
