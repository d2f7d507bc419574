import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inThread } from '../../test-support/thread.js'

const call = inThread(new URL('./cuts.js', import.meta.url))

test('random graphs and swarms that are cut off repeat no tool, and end as an uncut run does', async () => {
  let cuts = 0
  for (let seed = 3; seed <= 5; seed++) cuts += await call('checkCuts', seed, 8)
  assert.ok(cuts > 15, `only ${cuts} cuts`)
})
