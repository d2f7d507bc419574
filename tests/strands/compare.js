// Strands is the oracle: a scenario passes when Belay leaves the same record as Strands does.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as strands from '@strands-agents/sdk'
import * as belay from 'belay-agents'
import { play } from './stage.js'

export { belay, strands }

const quiet = { debug() {}, info() {}, warn() {}, error() {} }
for (const sdk of [strands, belay]) sdk.configureLogging(quiet)

const CALL_EVENT = /^(?:beforeToolCall|toolStreamUpdate|afterToolCall|toolResult) \W*(?:success\(|error\()?(\w+)/

/** Calls that finish together interleave as microtasks happen to fall, so each batch is regrouped call by call. */
function groupedByCall(lines) {
  const groups = []
  let batch = new Map()
  for (const line of lines) {
    const id = CALL_EVENT.exec(line)?.[1]
    if (id === undefined) {
      batch = new Map()
      groups.push([line])
      continue
    }
    if (!batch.has(id)) groups.push(batch.set(id, []).get(id))
    batch.get(id).push(line)
  }
  return groups.flat()
}

/** Leaves out the two intended differences that would show in scenario after scenario. See differences.test.js. */
function comparable(record, { exactOrder }) {
  const isDenial = (line, i, lines) => line.startsWith('messageAdded assistant') && lines[i - 1] === 'beforeInvocation'
  const streamed = record.streamed.filter((line) => !line.startsWith('modelRetry '))
  const hooked = record.hooked.filter((...entry) => !isDenial(...entry))
  if (exactOrder) return { ...record, streamed, hooked }
  return {
    ...record,
    streamed: groupedByCall(streamed),
    hooked: groupedByCall(hooked),
    toolRuns: record.toolRuns.toSorted(),
  }
}

/** Plays a scenario on both SDKs, asserts that they agree, and returns Strands' record. */
export async function assertSame(scenario, options = {}) {
  const expected = comparable(await play(strands, scenario), options)
  const actual = comparable(await play(belay, scenario), options)
  for (const [part, value] of Object.entries(expected)) assert.deepEqual({ [part]: actual[part] }, { [part]: value })
  return expected
}

/**
 * Declares a test of one scenario. `endings` gives each invocation's stop reason or error name, so that a scenario
 * which is broken in the same way on both sides cannot pass.
 */
export function same(title, endings, scenario, options) {
  test(title, { timeout: 60_000 }, async () => {
    const { outcomes } = await assertSame(scenario, options)
    assert.equal(outcomes.map((outcome) => /\w+/.exec(outcome)[0]).join(' '), endings)
  })
}
