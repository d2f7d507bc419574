// The parser behind `partialInput` and `streamOutput`, against JSON.parse.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import 'belay-agents'
import { PartialJson } from '../../pkg/output/partial-json.js'
import { abandon, instance } from '../../pkg/runtime/wasm.js'
import { seeded, spread } from '../../test-support/random.js'

/** The value after each piece. */
function read(...pieces) {
  const json = new PartialJson()
  return pieces.map((piece) => {
    json.push(piece)
    return json.value
  })
}

const CHARACTERS = [
  'a',
  ' ',
  'é',
  '😀',
  '\ufffd',
  ']',
  '}',
  ',',
  ':',
  '\\"',
  '\\\\',
  '\\/',
  '\\n',
  '\\u00e9',
  '\\uD83D\\ude00',
]
const SCALARS = ['0', '-0', '12', '-1.50', '1e3', '2E-2', '1.5e+300', '123456789012345678901', 'true', 'false', 'null']

function randomJson(random, { repeatsKeys }, depth = 0) {
  const space = () => random.pick(['', '', ' ', '\r\n\t'])
  const characters = () => random.some(5, () => random.pick(CHARACTERS)).join('')
  const value = () => randomJson(random, { repeatsKeys }, depth + 1)
  const key = (n) => (repeatsKeys ? random.pick(['', 'a', '7', '__proto__', 'constructor']) : `${n}:${characters()}`)
  const kinds = [
    () => `[${random.some(4, value).join(',')}${space()}]`,
    () => `{${random.some(4, (n) => `${space()}"${key(n)}"${space()}:${value()}`).join(',')}${space()}}`,
    () => `"${characters()}"`,
    () => random.pick(SCALARS),
  ]
  return space() + random.pick(depth === 0 ? kinds.slice(0, 2) : depth > 3 ? kinds.slice(2) : kinds)() + space()
}

function cut(text, random) {
  const longest = random.pick([1, 3, 12, 200])
  const pieces = []
  for (let at = 0; at < text.length; at += pieces.at(-1).length) pieces.push(text.substr(at, random.below(longest + 1)))
  return pieces
}

function assertStartOf(whole, part) {
  if (typeof part === 'string') assert.ok(whole.startsWith(part) && part.isWellFormed(), `${part} of ${whole}`)
  else if (part && typeof part === 'object') for (const key of Object.keys(part)) assertStartOf(whole[key], part[key])
  else if (part !== undefined) assert.equal(part, whole)
}

test('however a text is cut, each value is the start of what JSON.parse gives, and stays as it was read', () => {
  for (let seed = 1; seed <= 400; seed++) {
    const random = seeded(spread(seed))
    const repeatsKeys = seed % 3 === 0
    const text = randomJson(random, { repeatsKeys })
    const json = new PartialJson()
    const seen = cut(text, random).map((piece) => {
      json.push(piece)
      return [json.value, JSON.stringify(json.value)]
    })
    assert.deepEqual(json.value, JSON.parse(text), text)
    assert.equal(JSON.stringify(json.value), JSON.stringify(JSON.parse(text)), 'the order of keys')
    for (const [value, asRead] of seen) {
      assert.equal(JSON.stringify(value), asRead, text)
      if (!repeatsKeys) assertStartOf(json.value, value)
    }
  }
})

test('a damaged text gives the same value however it is cut', () => {
  for (let seed = 1; seed <= 400; seed++) {
    const random = seeded(spread(seed))
    const characters = [...randomJson(random, {})]
    characters.splice(random.below(characters.length), random.below(2), random.pick([...'"\\{}[],:x\n-']))
    const text = characters.join('')
    assert.deepEqual(read('', ...cut(text, random)).at(-1), read(text)[0], text)
  }
})

test('a number or a literal is shown once it has ended, and a key once it has a value', () => {
  assert.deepEqual(read('{"n', '":1', '0', '0,"b":tr', 'ue,"s":', '"'), [
    {},
    {},
    {},
    { n: 100 },
    { n: 100, b: true },
    { n: 100, b: true, s: '' },
  ])
})

test('what is malformed leaves the last good value, whatever follows', () => {
  const cases = [
    ['{"a":"x\\q"', { a: 'x' }],
    ['{"a":"x\\u12g4"', { a: 'x' }],
    ['{"a":"x\ny"', { a: 'x' }],
    ['{"a":1,"b":01', { a: 1 }],
    ['{"a":1,"b":nul', { a: 1 }],
    ['{"a":[1}', { a: [1] }],
    ['{"a":[1,]', { a: [1] }],
    ['{"a":1}{"b":2', { a: 1 }],
    ['Sure! {"a":1', undefined],
    [`{"a":1,"b":${'1'.repeat(401)}`, { a: 1 }],
  ]
  for (const [text, value] of cases) assert.deepEqual(read(text, ',"z":2}')[1], value, text)
})

test('it goes 128 levels deep, and no further', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth)
  assert.equal(JSON.stringify(read(nested(128))[0]), nested(128))
  assert.equal(JSON.stringify(read(nested(100_000))[0]), nested(128))
})

test('__proto__ is a key like any other', () => {
  const [, value] = read('{"__proto__":{"isAdmin"', ':true},"a":1}')
  assert.deepEqual(Object.keys(value), ['__proto__', 'a'])
  assert.deepEqual([value.isAdmin, {}.isAdmin], [undefined, undefined])
})

test('a value shares with the one before all that has not changed', () => {
  const [first, second, third] = read('{"rows":[{"a":1},{"b":"x"', '},{"c":"y', '"}],"next')
  assert.notEqual(second.rows, first.rows)
  assert.equal(second.rows[0], first.rows[0])
  assert.equal(second.rows[1], first.rows[1])
  assert.equal(third, second)
})

test('read as often as it advises, a long list is copied in proportion to its text', () => {
  const json = new PartialJson()
  const text = JSON.stringify(Array.from({ length: 50_000 }, (_, n) => n))
  let copied = 0
  for (let at = 0; at < text.length; at += 4) if (json.push(text.substr(at, 4))) copied += json.value.length
  assert.equal(json.value.length, 50_000)
  // Read at every piece, it would be 6,000 times the length.
  assert.ok(copied < 40 * text.length, `${copied} copies`)
})

test('it carries on after the runtime has been restarted', () => {
  const json = new PartialJson()
  json.push('{"a":["b\\u00')
  assert.deepEqual(json.value, { a: ['b'] })
  abandon(instance(), 'a trap')
  json.push('e9",2]}')
  assert.deepEqual(json.value, { a: ['bé', 2] })
})
