// Strands is the oracle: a scenario passes when Belay leaves the same record as Strands does.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { play } from '../agents/stage.js'
import { onBoth } from './compare.js'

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

/**
 * Leaves out the two intended differences that would show in scenario after scenario.
 * See tests/agent/differences.slow.test.js.
 * `without` lists patterns for more, which a scenario has to justify.
 */
function comparable(played, { exactOrder, without = [] }) {
  const masked = without.reduce((text, pattern) => text.replace(pattern, ''), JSON.stringify(played))
  const record = without.length > 0 ? JSON.parse(masked) : played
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
  const [actual, expected] = await onBoth(async (sdk) => comparable(await play(sdk, scenario), options))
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

/** Declares an intended difference: `check` has to hold for Belay and to fail for Strands. */
export function differs(title, scenario, check) {
  test(title, { timeout: 60_000 }, async () => {
    const [ours, theirs] = await onBoth((sdk) => play(sdk, scenario))
    check(ours)
    assert.throws(() => check(theirs), assert.AssertionError, 'Strands now does the same')
  })
}

export const kinds = (lines) => lines.map((line) => line.split(' ')[0])
export const only = (kind, lines) => lines.filter((line) => line.startsWith(`${kind} `))

/**
 * For `without`: of calls that pause together, Strands announces only the last.
 * See tests/interventions/interrupts.slow.test.js.
 */
export const INTERRUPT_EVENTS = /"interrupt \{(?:[^"\\]|\\.)*",/g
