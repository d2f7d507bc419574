// Writes a wasm file as text that gzip and brotli compress better than the file itself.
//
// The file becomes streams of numbers (forms.js), and each number one character or a few (digits.js). The text is ASCII
// with nothing to escape, so it survives any minifier and any charset.
import { join, list, Reader, readSections, SECTION, writeSections } from '../wasm/binary.js'
import { DIGITS, FINAL_DIGITS, spell } from './digits.js'
import { stepsOf } from './forms.js'
import { SIZE_BYTES, unpacker } from './unpacker.js'

const END_OF_BODY = []

/**
 * Gives each file as a `text` and a `layout`, and the source of one wasm module that turns any of them back. They share
 * their forms and their alphabet, so that what two files have in common compresses away.
 */
export function pack(files) {
  const divided = files.map(divide)
  const steps = stepsOf(divided.flatMap(({ bodies }) => bodies))
  const forms = [
    END_OF_BODY,
    ...byFrequency(
      steps.flat().map(({ form }) => form),
      String,
    ),
  ]
  const formNumbers = new Map(forms.map((form, n) => [String(form), n]))
  const alphabet = alphabetFor(divided.flatMap(({ plain }) => plain))

  const packed = divided.map(({ plain, bodies, ends }) => {
    const streams = Object.fromEntries(Object.keys(FINAL_DIGITS).map((stream) => [stream, '']))
    const write = ({ stream, number }) => {
      streams[stream] += spell(number, stream)
    }
    for (const byte of plain) write({ stream: 'plain', number: alphabet.indexOf(byte) })
    for (const own of steps.splice(0, bodies.length)) {
      for (const { form, numbers } of [...own, { form: END_OF_BODY, numbers: [] }]) {
        write({ stream: 'forms', number: formNumbers.get(String(form)) })
        numbers.forEach(write)
      }
    }
    const texts = Object.values(streams)
    return { text: texts.join(''), layout: [...ends, ...texts.map((_, n) => totalLength(texts.slice(0, n)))] }
  })
  const longestText = Math.max(...packed.map(({ text }) => text.length))
  const longestFile = Math.max(...divided.map(({ ends }) => ends.at(-1)))
  return { packed, unpacker: unpacker({ forms, alphabet, longestText, longestFile }) }
}

/** The functions and the rest, and where in the unpacked file the first function starts, the last one ends, and the file ends. */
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
  const codeStart = codeEnd - totalLength(spaced)
  const plain = [...wasm.subarray(0, codeStart), ...wasm.subarray(codeEnd)]
  return { bodies, plain, ends: [codeStart, codeEnd, wasm.length] }
}

/** The byte that each number of the plain stream stands for. The commonest take one character. */
function alphabetFor(plain) {
  const bytes = byFrequency([...plain, ...Array(256).keys()], Number)
  const common = bytes.slice(0, FINAL_DIGITS.plain)
  // Where it can, a byte stands for itself, so that messages keep the words of brotli's dictionary.
  const itself = DIGITS.slice(0, common.length).map((digit) => digit.charCodeAt(0))
  const homeless = common.filter((byte) => !itself.includes(byte))
  return [...itself.map((byte) => (common.includes(byte) ? byte : homeless.pop())), ...bytes.slice(common.length)]
}

/** Each distinct item, the commonest first. */
function byFrequency(items, keyOf) {
  const tallies = new Map()
  for (const item of items) {
    const key = keyOf(item)
    if (!tallies.has(key)) tallies.set(key, { item, count: 0 })
    tallies.get(key).count++
  }
  return [...tallies.values()].sort((first, second) => second.count - first.count).map(({ item }) => item)
}

function totalLength(items) {
  return items.reduce((total, { length }) => total + length, 0)
}
