// Runs one piece of user code on Belay and on Strands, which is the oracle.
// Strands takes about a second to load, so helpers that other tests need do not import this folder.
import assert from 'node:assert/strict'
import * as strands from '@strands-agents/sdk'
import * as belay from 'belay-agents'
import { plain } from '../agents/agents.js'
import { loggerOf } from '../logs.js'

export { strands }

strands.configureLogging(loggerOf(() => {}))

/** What `run(sdk, name)` gives on each, as `[Belay's, Strands']`. Belay runs last, so what is left behind is its own. */
export async function onBoth(run) {
  const expected = await run(strands, 'strands')
  return [await run(belay, 'belay'), expected]
}

/** Asserts that `run(sdk)` gives the same JSON on both, and returns it. */
export async function agree(run, message) {
  const [actual, expected] = await onBoth(async (sdk) => plain(await run(sdk)))
  assert.deepEqual(
    actual,
    expected,
    message && `${message}\nBelay:   ${JSON.stringify(actual)}\nStrands: ${JSON.stringify(expected)}`,
  )
  return actual
}
