import assert from 'node:assert/strict'
import { test } from 'node:test'
import { checkCuts } from './cuts.js'

for (let seed = 1; seed <= 12; seed++) {
  test(`a cut at each write, with seed ${seed}`, async () => assert.ok((await checkCuts(seed)) > 5))
}
