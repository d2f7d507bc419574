import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inThread } from '../../test-support/thread.js'

const call = inThread(new URL('./cuts.js', import.meta.url))

// The time grows with the square of the writes, and these seeds give a minute of it.
for (let seed = 3; seed <= 11; seed++) {
  test(`a cut at each write, with seed ${seed}`, async () => assert.ok((await call('checkCuts', seed)) > 5))
}
