// Faults that a run survives.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { resetInText, TRANSIENT } from '../../../test-support/faults/faults.js'
import { retried } from './stage.js'

const SHORT_STALL = { stallTimeoutMs: 3000 }

/** What each fault is retried as, as a pattern. A function is given the stage. */
const RETRIED_AS = {
  'a reset before the headers': 'connect',
  // Node takes a reset for the end of a body whose connection was to close anyway.
  'a reset in mid-body': ({ engine }) => (engine.isPage ? 'dropped' : 'dropped|truncated'),
  'a clean close in mid-text': 'truncated',
  'a clean close inside an event': 'truncated',
  'a clean close in mid-tool-input': 'truncated',
  'a bad checksum': 'truncated',
  'a stall before the headers': 'stalled',
  'a stall in mid-body': 'stalled',
  'HTTP 429 with a delay': 'ModelThrottledError',
  'HTTP 429 without a delay': 'ModelThrottledError',
  'HTTP 500': 'ModelServerError',
  'HTTP 503': 'ModelServerError',
  'HTTP 529': 'ModelThrottledError',
  'an error event in the stream': 'ModelServerError',
  "a gateway's 502 without CORS headers": ({ engine }) => (engine.isPage ? 'connect' : 'ModelServerError'),
  'one byte at a time': undefined,
  'a body left open after the last event': ({ isWrapped }) => (isWrapped ? 'stalled' : undefined),
}

export const SURVIVED = Object.entries(TRANSIENT).map(([name, fault]) => ({
  name,
  async play(stage) {
    const kind = typeof RETRIED_AS[name] === 'function' ? RETRIED_AS[name](stage) : RETRIED_AS[name]
    await stage.serveOnceATurn(name === 'a reset in mid-body' ? resetOnceDrawn(stage) : fault)
    const outcome = await stage.run({ options: kind === 'stalled' ? SHORT_STALL : {} })
    await stage.assertSurvived(outcome)
    assert.match(retried(outcome).join(''), new RegExp(`^(${kind ?? ''})+$`))
    if (name === 'HTTP 429 with a delay') {
      for (const { delayMs } of outcome.retries) assert.ok(delayMs >= 1000 && delayMs <= 1250, `${delayMs} ms`)
    }
  },
}))

export const OUTAGES = [
  {
    name: 'a 15 s outage after one call',
    async play(stage) {
      const server = await stage.serve({ strike: ({ turn }) => (turn === 'call' ? server.down() : undefined) })
      await outlast(stage, 15_000)
    },
  },
  {
    name: 'a 3 s outage from the start',
    async play(stage) {
      const server = await stage.serve()
      server.down()
      await outlast(stage, 3000)
    },
  },
]

/** The outage is timed from the first failure, so a slow start does not shorten it. */
async function outlast(stage, outageMs) {
  await stage.start()
  await stage.reached('retry 1')
  await sleep(outageMs)
  await stage.server.up()
  const outcome = await stage.outcome()
  await stage.assertSurvived(outcome)
  assert.deepEqual(retried(outcome), ['connect'])
}

/** The page has drawn text by then, so there is something to discard. */
function resetOnceDrawn(stage) {
  return resetInText(({ turn }) => stage.reached(turn === 'call' ? 'text 1' : 'text 3'))
}
