// The samples are what users' browsers hold. Never regenerate one: a new format gets a sample of its own beside it.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { houseAgent } from '../../test-support/durable/house.js'
import { carryOn, tripAgent } from '../../test-support/durable/trip.js'
import { tripGraph } from '../../test-support/durable/trip-graph.js'
import { storageWith } from '../../test-support/storage.js'

const storageOf = (file) => storageWith(JSON.parse(readFileSync(new URL(file, import.meta.url), 'utf8')))

test('format 1 still opens, and its run carries on', async () => {
  const notes = []
  const agent = tripAgent({ storage: await storageOf('format-1.json'), note: (what) => notes.push(what) })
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

test('a graph in format 2 opens, with one node cut off in a tool and a nested one paused', async () => {
  const notes = []
  const graph = tripGraph({ storage: await storageOf('format-2-graph.json'), note: (what) => notes.push(what) })
  await graph.initialize()
  assert.deepEqual([graph.unfinished, graph.pendingInterrupts.map(({ toolName }) => toolName)], [true, ['pay']])
  const { interrupts } = await graph.resume()
  assert.deepEqual([notes, interrupts.length], [[], 2])
  const answers = interrupts.map(({ id }) => ({ interruptResponse: { interruptId: id, response: 'yes' } }))
  assert.equal((await graph.invoke(answers)).status, 'COMPLETED')
  const rest = ['asked 1', 'asked 2', 'ran notify', 'ran pay']
  assert.deepEqual(
    notes.sort(),
    ['back', 'there'].flatMap((id) => rest.map((what) => `${id} ${what}`)),
  )
})

const PAINTED = /^painter\(paint ok\)$/

// Each has a grandchild that waits for approval. In format 1, a child that was running has left nothing.
for (const [file, sessionId, painted] of [
  ['format-1-children.json', 'paused', PAINTED],
  ['format-1-children.json', 'plain', PAINTED],
  ['format-1-children.json', 'cut', /^The run was cut off .* unknown\.$/],
  ['format-2.json', 'plain', PAINTED],
  ['format-2.json', 'cut', PAINTED],
]) {
  test(`the session "${sessionId}" in ${file} opens, and its children carry on`, async () => {
    const notes = []
    const agent = houseAgent({ storage: await storageOf(file), sessionId, note: (what) => notes.push(what) })
    const { found, left } = await carryOn(agent)
    assert.deepEqual([found.pending, found.unfinished, left.unfinished], [['approve'], sessionId === 'cut', false])
    assert.equal(left.history[2][0], 'plumber(measure ok, supplier(quote ok, pay ok))')
    assert.match(left.history[2][1], painted)
    const ranFirst = notes.slice(0, notes.indexOf('asked owner 1')).filter((note) => note.startsWith('ran'))
    assert.deepEqual(ranFirst, ['ran pay'])
    assert.equal(left.history[3][0].startsWith('steer-'), file === 'format-2.json')
  })
}
