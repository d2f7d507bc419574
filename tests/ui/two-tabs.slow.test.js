import { test } from 'node:test'
import { play } from './two-tabs.js'

test('two tabs of threads agree, whatever is done and whenever one is reloaded', async () => {
  for (const seed of [1, 2]) await play(seed, { closes: true })
})

test('they do so on a storage that fails', () => play(7, { failing: 60 }))

test('they do so when one dies in a write', async () => {
  for (const cutAt of [14, 27]) await play(3, { cutAt, steps: 10 })
})

test('two tabs of a plain session keep what one of them could not store', () => play(5, { plain: true, failing: 30 }))
