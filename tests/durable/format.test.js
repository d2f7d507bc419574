// format-1.json is what users' browsers hold. Never regenerate it: a new format gets a sample of its own beside it.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { carryOn, tripAgent } from '../../test-support/durable/trip.js'
import { storageWith } from '../../test-support/storage.js'

test('format 1 still opens, and its run carries on', async () => {
  const sample = JSON.parse(readFileSync(new URL('format-1.json', import.meta.url), 'utf8'))
  const notes = []
  const agent = tripAgent({ storage: await storageWith(sample), note: (what) => notes.push(what) })
  const { found, left } = await carryOn(agent)
  assert.deepEqual(found, {
    history: [['Plan my trip'], ['By train, please']],
    appState: { budget: 500, search: 'done' },
    unfinished: true,
    pending: ['approve'],
  })
  assert.equal(agent.systemPrompt, 'You plan trips.')
  assert.deepEqual(notes, ['ran pay', 'asked 1', 'ran notify', 'asked 2'])
  assert.match(left.history[3].join('|'), /^search ok\|.*outcome is unknown\.\|pay ok$/)
})
