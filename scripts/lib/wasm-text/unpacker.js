// `pack` in reverse. It is wasm because a loop in JavaScript would be over before the engine had made it fast.
import { OPCODE } from '../wasm/instructions.js'
import { DIGITS, FINAL_DIGITS } from './digits.js'
import { END_OF_FORM, FIRST_HOLE, HOLES } from './forms.js'

/** A function's size is left out, being hard to compress. The unpacker counts up to the first form, and writes it padded. */
export const SIZE_BYTES = 3

const STREAMS = Object.keys(FINAL_DIGITS)
const HOLE_NAMES = Object.keys(HOLES)

/** What the unpacker knows of a hole, in a byte each. A `cursor` and a `value` are places among their like. */
const HOLE_FIELDS = {
  cursor: ({ stream }) => (stream ? 4 * STREAMS.indexOf(stream) : 0),
  finalDigits: ({ stream }) => FINAL_DIGITS[stream] ?? 0,
  scale: ({ scale = 1 }) => scale,
  fromPage: ({ from = 0 }) => from >> 16,
  value: ({ repeats }, name) => 4 * HOLE_NAMES.indexOf(repeats ?? name),
  largestByte: (_, name) => (name === 'byte' ? 0xff : 0x7f),
  signBit: ({ isSigned }) => (isSigned ? 0x40 : 0),
}

/**
 * The module's source. Its caller copies a text to address 0, calls `unpack` with the text's layout, and finds the file at
 * `start`. The result is its length.
 */
export function unpacker({ forms, alphabet, longestText, longestFile }) {
  const encode = (item) => (typeof item === 'number' ? item : FIRST_HOLE + HOLE_NAMES.indexOf(item))
  const tables = {
    digits: Array.from({ length: 128 }, (_, code) => Math.max(DIGITS.indexOf(String.fromCharCode(code)), 0)),
    alphabet,
    holes: Object.values(HOLE_FIELDS).flatMap((field) => HOLE_NAMES.map((name) => field(HOLES[name], name))),
    forms: forms.flatMap((form) => [...form.map(encode), END_OF_FORM]),
  }
  const at = layOut({
    text: Math.ceil(longestText / 4) * 4,
    cursors: 4 * STREAMS.length,
    values: 4 * HOLE_NAMES.length,
    formStarts: 4 * (forms.length + 1),
    ...Object.fromEntries(Object.entries(tables).map(([name, { length }]) => [name, length])),
    file: longestFile,
    end: 0,
  })

  const add = (local, amount) => `(local.set ${local} (i32.add (local.get ${local}) (i32.const ${amount})))`
  const isBefore = (end) => `(i32.lt_u (local.get $at) (local.get ${end}))`
  const write = (byte) => `(i32.store8 offset=${at.file} (local.get $at) ${byte}) ${add('$at', 1)}`
  const ofHole = (field) =>
    `(i32.load8_u offset=${at.holes + Object.keys(HOLE_FIELDS).indexOf(field) * HOLE_NAMES.length} (local.get $hole))`

  // Sets `$number`, and moves the cursor on. A call would cost as much as the work, so each use gets its own copy.
  const read = (cursor, finals) => `
    (local.set $number (i32.const 0))
    (loop $digit
      (local.set $digit (i32.load8_u offset=${at.digits} (i32.load8_u (local.get ${cursor}))))
      ${add(cursor, 1)}
      (if (i32.ge_u (local.get $digit) ${finals}) (then
        (local.set $number (i32.add
          (i32.mul (local.get $number) (i32.sub (i32.const ${DIGITS.length}) ${finals}))
          (i32.add (i32.sub (local.get $digit) ${finals}) (i32.const 1))))
        (br $digit))))
    (local.set $number (i32.add (i32.mul (local.get $number) ${finals}) (local.get $digit)))`

  const indexForms = `
    (loop $next
      ${add('$item', 1)}
      (if (i32.eq (i32.load8_u offset=${at.forms - 1} (local.get $item)) (i32.const ${END_OF_FORM})) (then
        ${add('$number', 4)}
        (i32.store offset=${at.formStarts} (local.get $number) (local.get $item))))
      (br_if $next (i32.lt_u (local.get $item) (i32.const ${tables.forms.length}))))`

  const copyPlain = (end) => `
    (loop $next (if ${isBefore(end)} (then
      ${read('$plain', `(i32.const ${FINAL_DIGITS.plain})`)}
      ${write(`(i32.load8_u offset=${at.alphabet} (local.get $number))`)}
      (br $next))))`

  const fillHole = `
    (if (local.tee $finals ${ofHole('finalDigits')})
      (then
        (local.set $cursor (i32.load offset=${at.cursors} ${ofHole('cursor')}))
        ${read('$cursor', '(local.get $finals)')}
        (i32.store offset=${at.cursors} ${ofHole('cursor')} (local.get $cursor))
        (i32.store offset=${at.values} ${ofHole('value')} (local.tee $number
          (i32.add (i32.mul (local.get $number) ${ofHole('scale')}) (i32.shl ${ofHole('fromPage')} (i32.const 16))))))
      (else (local.set $number (i32.load offset=${at.values} ${ofHole('value')}))))
    (loop $seven (if (i32.gt_u (i32.add (local.get $number) ${ofHole('signBit')}) ${ofHole('largestByte')}) (then
      ${write('(i32.or (local.get $number) (i32.const 0x80))')}
      (local.set $number (i32.shr_u (local.get $number) (i32.const 7)))
      (br $seven))))`

  const writeBody = `
    (block $body (loop $form
      ${read('$forms', `(i32.const ${FINAL_DIGITS.forms})`)}
      (br_if $body (i32.eqz (local.get $number)))
      (local.set $item (i32.load offset=${at.formStarts} (i32.shl (local.get $number) (i32.const 2))))
      (loop $item
        (local.set $number (i32.load8_u offset=${at.forms} (local.get $item)))
        (br_if $form (i32.eq (local.get $number) (i32.const ${END_OF_FORM})))
        (local.set $hole (i32.sub (local.get $number) (i32.const ${FIRST_HOLE})))
        (if (i32.lt_u (local.get $hole) (i32.const ${HOLE_NAMES.length})) (then ${fillHole}))
        ${write('(local.get $number)')}
        ${add('$item', 1)}
        (br $item))))
    ${write(`(i32.const ${OPCODE.end})`)}`

  const writeSizeByte = (_, n) => `
    (i32.store8 offset=${at.file + n} (local.get $sizeAt) (i32.or (i32.const ${n < SIZE_BYTES - 1 ? 0x80 : 0})
      (i32.shr_u (local.get $number) (i32.const ${7 * n}))))`

  return `(module
    (memory (export "memory") ${Math.ceil(at.end / 0x10000)})
    (data (i32.const ${at.digits}) "${Buffer.from(Object.values(tables).flat()).toString('hex').replace(/../g, '\\$&')}")
    (global (export "start") i32 (i32.const ${at.file}))

    (func (export "unpack") (param $codeStart i32) (param $codeEnd i32) (param $length i32)
      ${STREAMS.map((stream) => `(param $${stream} i32)`).join(' ')} (result i32)
      (local $at i32) (local $sizeAt i32) (local $item i32) (local $hole i32)
      (local $cursor i32) (local $finals i32) (local $digit i32) (local $number i32)
      ${STREAMS.map((stream, n) => `(i32.store (i32.const ${at.cursors + 4 * n}) (local.get $${stream}))`).join(' ')}
      ${indexForms}
      ${copyPlain('$codeStart')}
      (loop $function (if ${isBefore('$codeEnd')} (then
        (local.set $at (i32.add (local.tee $sizeAt (local.get $at)) (i32.const ${SIZE_BYTES})))
        ${writeBody}
        (local.set $number (i32.sub (i32.sub (local.get $at) (local.get $sizeAt)) (i32.const ${SIZE_BYTES})))
        ${Array.from({ length: SIZE_BYTES }, writeSizeByte).join('')}
        (br $function))))
      ${copyPlain('$length')}
      (local.get $length)))`
}

/** Where each area starts, given their lengths. */
function layOut(lengths) {
  const starts = {}
  let next = 0
  for (const [name, length] of Object.entries(lengths)) {
    starts[name] = next
    next += length
  }
  return starts
}
