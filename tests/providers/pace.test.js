// Bytes that have already arrived are read in microtasks, between which a page can neither paint nor take input.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import * as chat from '../../test-support/providers/chat-wire.js'

const DELTAS = 5000

/** Reads a reply that came in one piece, by a clock on which a delta takes `msEach`. Gives the deltas of each task. */
async function deltasByTask(t, msEach) {
  const body = chat.reply({ deltas: Array(DELTAS).fill('x') }).join('')
  const fetch = async () => new Response(body, { headers: { 'content-type': chat.contentType } })
  const model = new OpenAIModel({ api: 'chat', apiKey: 'dummy', clientConfig: { baseURL: 'http://127.0.0.1', fetch } })
  let now = 0
  t.mock.method(Date, 'now', () => now)

  const counts = []
  let isNewTask = true
  for await (const { event } of new Agent({ model }).stream('Hi')) {
    if (event?.type !== 'modelContentBlockDeltaEvent') continue
    if (isNewTask) {
      isNewTask = false
      counts.push(0)
      // Node runs this as soon as the microtasks have run out.
      process.nextTick(() => (isNewTask = true))
    }
    counts[counts.length - 1]++
    now += msEach
  }
  return counts
}

test('a reply that keeps the page busy makes way for other tasks', async (t) => {
  const counts = await deltasByTask(t, 1)
  assert.equal(
    counts.reduce((sum, count) => sum + count),
    DELTAS,
  )
  assert.ok(Math.max(...counts) < DELTAS / 5, `${counts}`)
})

test('one that is used quickly is not held up', async (t) => {
  assert.deepEqual(await deltasByTask(t, 0), [DELTAS])
})
