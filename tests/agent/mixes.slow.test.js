import assert from 'node:assert/strict'
import { test } from 'node:test'
import { mix } from '../../test-support/agents/mixes.js'
import { assertSame, INTERRUPT_EVENTS } from '../../test-support/strands/scenarios.js'

test('random mixes of tools, hooks, failures and cancels run as in Strands', async () => {
  const endings = new Set()
  for (let seed = 1; seed <= 400; seed++) {
    const { outcomes } = await assertSame(mix(seed)).catch((error) => assert.fail(`seed ${seed}: ${error.message}`))
    for (const outcome of outcomes) endings.add(/\w+/.exec(outcome)[0])
  }
  assert.deepEqual([...endings].sort(), [
    'MaxTokensError',
    'ModelError',
    'ModelThrottledError',
    'RangeError',
    'cancelled',
    'endTurn',
    'limitTotalTokens',
    'limitTurns',
  ])
})

test('so do random mixes with interrupts', async () => {
  // Across a pause Strands keeps a finished result only as JSON, which has no `error`.
  const without = [INTERRUPT_EVENTS, / Error\(boom\)(?=\))/g]
  let pauses = 0
  for (let seed = 1; seed <= 300; seed++) {
    const { outcomes } = await assertSame(mix(seed, { pauses: true }), { without }).catch((error) =>
      assert.fail(`seed ${seed}: ${error.message}`),
    )
    pauses += outcomes.filter((outcome) => outcome.startsWith('interrupt')).length
  }
  assert.ok(pauses > 150, `only ${pauses} pauses`)
})
