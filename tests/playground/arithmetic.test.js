// The stand-in's arithmetic is right, or it declines.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { scriptedReply } from '../../scripts/playground/script.js'
import { calculate } from '../../www/calculator.js'

const callsFor = (text) => scriptedReply([{ text }]).calls
const answerTo = (text) => callsFor(text).flatMap(({ input }) => (input.expression ? calculate(input.expression) : []))

test('what it answers is right', () => {
  const answers = {
    'What is 2 + 3 * 4?': '14',
    "what's (2+3)*4": '20',
    '-3 - -4': '1',
    '−2^2': '-4',
    '(-2)^3': '-8',
    '2 ** 10': '1024',
    '0.1 + 0.2 - 0.3': '0',
    '1000000.1 - 1000000': '0.1',
    '.5 * -.5': '-0.25',
    'Calculate 1,000 + 2,500.50.': '3500.5',
    '1,234,567 * 1,000': '1234567000',
    '9007199254740993 + 2': '9007199254740995',
    '123456789 * 987654321': '121932631112635269',
    '2^64': '18446744073709551616',
    '2 / 3': 'about 0.666666666667',
    '1 / 3 * 3': '1',
    'What is 15% of 80?': '12',
    '12.5 percent of 1,000': '125',
    '10 minus 2 times 3': '4',
    '7 plus 1 + 2': '10',
    '100 divided by 8, please': '12.5',
    '3 x 4 =': '12',
    '2 to the power of 5': '32',
    'What is `12 * (3 + 4)`?': '84',
    '1 +\r\n2 * 3': '7',
    'What time is it, and what is 6 × 7?': '42',
    'What is 1 + 1? What is 2 + 2?': '2,4',
  }
  for (const [prompt, answer] of Object.entries(answers)) assert.equal(answerTo(prompt).join(), answer, prompt)
})

test('it declines what it would have to guess at, and never works out a piece', () => {
  const prompts = [
    ...['1,5 + 2,5', '1.000,5 * 2', '1,00,000 + 1', '0,500 + 1', '1 + 2, 3 + 4', '$5 + 3', '5k + 3 * 2', '1e3 + 1'],
    ...['50% + 10', '100 + 10%', '10 % 3 + 1', '20% of 50 + 10', '5! + 1', '3 + 5!', '2² + 1 + 1', '½ + 1 + 1'],
    ...['two plus 3 * 4', 'sqrt(16) + 2', 'half of 10 + 2', '2 + 3 squared', '2 + 2 million', 'Is 2 + 2 = 5?'],
    ...['2030-03-04', 'What is 12/25/2030?', 'What date is 3/4/30 + 7?', '4.3.2030 + 1', '555-0100', '555-123-4567'],
    ...['10:30 + 1:15', 'What time is it in 3 hours?', '0x10 + 1', '2x + 3', 'pages 10-20'],
  ]
  for (const text of prompts) {
    assert.deepEqual(callsFor(text), [], text)
    assert.match(scriptedReply([{ text }]).text, /I will not guess/, text)
  }
  assert.deepEqual(callsFor('six times seven'), [])
  assert.deepEqual(callsFor(`${'1 + '.repeat(600)}1`), [])
})

test('the calculator refuses what has no exact value, with the cause', () => {
  const causes = {
    '1 / 0': /divides by zero/,
    '1 / (1 / 0)': /divides by zero/,
    '1 / (0.1 + 0.2 - 0.3)': /divides by zero/,
    '0^-1': /divides by zero/,
    '0^0': /no agreed value/,
    '(-8)^(1/3)': /whole powers/,
    '9^9^9': /more than 300 digits/,
    '10^400': /more than 300 digits/,
    '1 000 + 1 000': /Unexpected "000"/,
    '1 1/2 + 1': /Unexpected "1"/,
    '6 / 2(1 + 2)': /Unexpected "\("/,
  }
  for (const [expression, cause] of Object.entries(causes))
    assert.throws(() => calculate(expression), cause, expression)
})
