import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { agree } from '../../test-support/strands/compare.js'

const { ConstantBackoff, LinearBackoff, ExponentialBackoff } = belay

const delays = (backoff) => [1, 2, 3, 4, 50].map((attempt) => backoff.nextDelay({ attempt, elapsedMs: 0 }))

test('each curve has its defaults, and is capped before the jitter', (t) => {
  t.mock.method(Math, 'random', () => 0.5)
  assert.deepEqual(delays(new ConstantBackoff()), [1000, 1000, 1000, 1000, 1000])
  assert.deepEqual(delays(new LinearBackoff()), [500, 1000, 1500, 2000, 15_000])
  assert.deepEqual(delays(new ExponentialBackoff()), [500, 1000, 2000, 4000, 15_000])
  assert.deepEqual(delays(new ExponentialBackoff({ jitter: 'equal', maxMs: 4000 })), [750, 1500, 3000, 3000, 3000])
})

test('every curve and jitter gives the delay that Strands gives', async (t) => {
  const random = t.mock.method(Math, 'random').mock
  const contexts = [1, 2, 3, 7, 2000].flatMap((attempt) =>
    [undefined, 8, 600, 20_000].map((lastDelayMs) => ({ attempt, elapsedMs: 0, lastDelayMs })),
  )
  const curves = [
    ['LinearBackoff', {}],
    ['LinearBackoff', { baseMs: 64, maxMs: 256 }],
    ['ExponentialBackoff', {}],
    ['ExponentialBackoff', { baseMs: 64, maxMs: 4096, multiplier: 1.5 }],
  ]
  for (const draw of [0, 0.25, 0.875]) {
    random.mockImplementation(() => draw)
    for (const jitter of [undefined, 'none', 'full', 'equal', 'decorrelated']) {
      for (const [name, options] of curves) {
        const run = (sdk) => contexts.map((context) => new sdk[name]({ ...options, jitter }).nextDelay(context))
        await agree(run, `${name} ${JSON.stringify(options)} ${jitter} at ${draw}`)
      }
    }
  }
})

test('options and attempts are checked by name and value', () => {
  assert.throws(() => new ConstantBackoff({ delayMs: -1 }), /"delayMs" must be a number of 0 or more, but got -1/)
  assert.throws(() => new LinearBackoff({ jitter: 'some' }), /"jitter" must be "none" or .*, but got "some"/)
  assert.throws(() => new LinearBackoff({ multiplier: 2 }), /"multiplier" is unknown/)
  assert.throws(() => new ExponentialBackoff({ baseMs: '5' }), /"baseMs" must be .*, but got "5"/)
  assert.throws(() => new ConstantBackoff().nextDelay({ attempt: 0 }), /"attempt" must be a positive integer/)
})
