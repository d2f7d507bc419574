import { test } from 'node:test'
import { inThread } from '../../test-support/thread.js'

const call = inThread(new URL('./two-tabs.js', import.meta.url))
const play = (seed, options) => call('play', seed, options)

const SEEDS = 20

for (const options of [{}, { closes: true }, { failing: 60 }, { plain: true, closes: true }]) {
  test(`two tabs agree: ${JSON.stringify(options)}`, async () => {
    for (let seed = 1; seed <= SEEDS; seed++) await play(seed, options)
  })
}

test('a tab dies at each write', async () => {
  const writes = await play(3, { steps: 10 })
  for (let cutAt = 1; cutAt <= writes; cutAt++) await play(3, { steps: 10, cutAt })
})
