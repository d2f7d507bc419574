import assert from 'node:assert/strict'
import { test } from 'node:test'
import { newProfile } from '../../test-support/durable/profile.js'
import { startSite } from '../../test-support/durable/site.js'

/** Runs in the page. The first time, both nodes stay in their last tool. */
async function travel(isFirst) {
  const { IndexedDbStorage } = await import('belay-agents/storage')
  const { tripGraph } = await import('/test-support/durable/trip-graph.js')
  const [notes, stuck, both] = [[], new Set(), Promise.withResolvers()]
  const work = (id, name) => {
    if (!isFirst || name !== 'notify') return undefined
    if (stuck.add(id).size === 2) both.resolve()
    return new Promise(() => {})
  }
  const graph = tripGraph({ storage: new IndexedDbStorage(), note: (what) => notes.push(what), work })
  await graph.initialize()
  if (graph.unfinished) return { status: (await graph.resume()).status, notes: notes.sort() }
  const { interrupts } = await graph.invoke('Plan my trip')
  graph.invoke(interrupts.map(({ id }) => ({ interruptResponse: { interruptId: id, response: 'yes' } })))
  await both.promise
  return notes
}

test('a reload with two nodes in mid-tool repeats nothing', async (t) => {
  const [site, profile] = [await startSite(), newProfile()]
  const browser = await profile.launch()
  t.after(async () => {
    await Promise.all([browser.close(), site.close()])
    profile.remove()
  })
  const page = await browser.newPage()
  await page.goto(site.url)
  assert.equal((await page.evaluate(travel, true)).filter((note) => note.includes('ran')).length, 9)
  await page.reload()
  assert.deepEqual(await page.evaluate(travel, false), {
    status: 'COMPLETED',
    notes: ['back asked 2', 'there asked 2'],
  })
})
