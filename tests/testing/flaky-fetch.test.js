import assert from 'node:assert/strict'
import { getEventListeners, once } from 'node:events'
import { test } from 'node:test'
import { createOpenAI } from '@ai-sdk/openai'
import { EventStreamCodec } from '@smithy/eventstream-codec'
import { Agent } from 'belay-agents'
import { VercelModel } from 'belay-agents/models/vercel'
import { flakyFetch, randomFaults } from 'belay-agents/testing'
import * as bedrock from '../../test-support/providers/bedrock-wire.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { drain, recordedFrames, streamed } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS, STUB_URL } from '../../test-support/providers/protocols.js'
import { needsRecordings, recordingNames } from '../../test-support/providers/recordings.js'
import { holdAfter, startServer } from '../../test-support/server.js'
import { NATIVE } from './cases.js'

const EVENTS = chat.textReply('One', ' two')
const healthy = async () => chat.response(EVENTS)
const statusOf = (fetch) =>
  fetch(STUB_URL).then(
    ({ status }) => status,
    ({ name }) => name,
  )

test('a list gives each request its fault, and then lets all through', async () => {
  const faults = [503, 'ok', 'reset']
  const fetch = flakyFetch({ faults, fetch: healthy })
  const seen = await Promise.all([1, 2, 3, 4].map(() => statusOf(fetch)))
  assert.deepEqual({ seen, faults }, { seen: [503, 200, 'TypeError', 200], faults: [503, 'ok', 'reset'] })
})

test('a function is told the index and the URL, however that was given', async () => {
  const asked = []
  const fetch = flakyFetch({ faults: (request) => void asked.push(request), fetch: healthy })
  for (const input of [`${STUB_URL}/0`, new URL('/1', STUB_URL), new Request(`${STUB_URL}/2`)]) await fetch(input)
  assert.deepEqual(
    asked,
    [0, 1, 2].map((index) => ({ index, url: `${STUB_URL}/${index}` })),
  )
})

test('an outage lasts for its time, and the plan goes on after it', async (t) => {
  t.mock.timers.enable({ apis: ['Date'] })
  const fetch = flakyFetch({ faults: [{ outageMs: 3000 }, 500], fetch: healthy })
  const seen = []
  for (const ms of [0, 2999, 1, 0]) {
    t.mock.timers.tick(ms)
    seen.push(await statusOf(fetch))
  }
  assert.deepEqual(seen, ['TypeError', 'TypeError', 500, 200])
})

test('it can take the place of the global fetch', async (t) => {
  t.mock.method(globalThis, 'fetch', healthy)
  globalThis.fetch = flakyFetch({ faults: [500] })
  assert.deepEqual([await statusOf(fetch), await statusOf(fetch)], [500, 200])
})

test('a real error is passed on in place of a fault in the reply', async () => {
  const fetch = flakyFetch({ faults: ['drop'], fetch: async () => new Response('Bad key', { status: 401 }) })
  assert.equal(await (await fetch(STUB_URL)).text(), 'Bad key')
})

test('afterEvents counts events, however the bytes were split', async () => {
  for (const wire of [chat, bedrock, PROTOCOLS.google.wire]) {
    const frames = wire.textReply('One', ' two', ' three')
    const bytewise = flakyFetch({ faults: ['trickle'], fetch: async () => wire.response(frames) })
    const response = await flakyFetch({ faults: [{ type: 'cut', afterEvents: 2 }], fetch: bytewise })(STUB_URL)
    assert.deepEqual(await response.arrayBuffer(), await new Blob(frames.slice(0, 2)).arrayBuffer())
  }
})

test('trickle gives single bytes, and linger never ends', async () => {
  const fetch = flakyFetch({ faults: ['trickle', 'linger'], fetch: async () => new Response('abc') })
  const sizes = []
  for await (const chunk of (await fetch(STUB_URL)).body) sizes.push(chunk.length)
  assert.deepEqual(sizes, [1, 1, 1])
  const reader = (await fetch(STUB_URL)).body.getReader()
  assert.equal((await reader.read()).value.length, 3)
  assert.equal(await Promise.race([reader.read(), new Promise((wake) => setTimeout(wake, 20, 'open'))]), 'open')
})

test("AWS's own codec reads the error frame, and refuses the damaged one", async () => {
  const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from)
  const fetch = flakyFetch({ faults: ['streamError', 'corrupt'], fetch: async () => bedrock.response([]) })
  const frame = async () => new Uint8Array(await (await fetch(STUB_URL)).arrayBuffer())
  assert.equal(codec.decode(await frame()).headers[':exception-type'].value, 'modelStreamErrorException')
  await assert.rejects(async () => codec.decode(await frame()), /checksum/)
})

test('a reply that is not streamed fails in the same ways', async () => {
  const whole = async () =>
    Response.json({ output: { message: { content: [{ text: 'Hi' }] } }, stopReason: 'end_turn' })
  const fetch = flakyFetch({ faults: ['drop', 'cut', 'corrupt', 'streamError', 'trickle'], fetch: whole })
  const model = await PROTOCOLS.bedrock.belay({ fetch, stream: false })
  for (const expected of ['dropped', 'truncated', 'truncated', 'ModelServerError', 'endTurn']) {
    const { error, stopReason } = await drain(model)
    assert.equal(error?.kind ?? error?.name ?? stopReason, expected)
  }
})

test('no recording of a real provider gets past a cut', needsRecordings, async () => {
  for (const protocol of NATIVE.map((name) => PROTOCOLS[name])) {
    for (const file of recordingNames(protocol.recordings)) {
      const fetch = flakyFetch({
        faults: ['cut'],
        fetch: async () => streamed(protocol, recordedFrames(protocol, file)),
      })
      const { error } = await drain(await protocol.belay({ fetch }))
      assert.equal(error?.kind ?? error?.name, file.includes('error') ? 'ModelQuotaError' : 'truncated', file)
    }
  }
})

test('a provider of the AI SDK meets the same faults', async () => {
  const fetch = flakyFetch({ faults: ['reset', 'drop', 'cut', 503, 429], fetch: healthy })
  const provider = createOpenAI({ baseURL: STUB_URL, apiKey: DUMMY_KEY, fetch }).chat('gpt-5.4')
  const agent = new Agent({ model: new VercelModel({ provider }), retryStrategy: null })
  for (const expected of ['connect', 'dropped', 'truncated', 'ModelServerError', 'ModelThrottledError', 'One two']) {
    assert.equal(await agent.invoke('Count').then(String, (error) => error.kind ?? error.name), expected)
  }
})

for (const fault of ['hang', 'stall', 'linger']) {
  test(`an abort ends a ${fault} with its reason`, async () => {
    const stop = new AbortController()
    const fetch = flakyFetch({ faults: [fault], fetch: healthy })
    const reading = fetch(new Request(STUB_URL), { signal: stop.signal }).then((response) => response.text())
    setTimeout(() => stop.abort(new RangeError('Enough')), 10)
    await assert.rejects(reading, RangeError)
    await assert.rejects(fetch(STUB_URL, { signal: stop.signal }), RangeError)
  })
}

test('a fault closes the real connection, and leaves no listener on the signal', async (t) => {
  let closed
  const server = await startServer((request, response) => {
    closed = once(response, 'close')
    return holdAfter(chat, EVENTS)(request, response)
  })
  t.after(() => server.close())
  const { signal } = new AbortController()
  const fetch = flakyFetch({ faults: ['cut'], fetch: (url) => globalThis.fetch(url) })
  assert.equal(await (await fetch(server.url, { signal })).text(), EVENTS.slice(0, 3).join(''))
  await closed
  assert.deepEqual(getEventListeners(signal, 'abort'), [])
})

test('random faults keep to their rate and their list, and repeat for a seed', () => {
  const draw = (options) =>
    Array.from({ length: 10_000 }, (_, index) => randomFaults(options)({ index, url: STUB_URL }))
  const faults = draw({ rate: 0.3, seed: 7, faults: ['drop', 500] })
  const share = (fault) => Math.round(faults.filter((drawn) => drawn === fault).length / 500) / 20
  assert.deepEqual(['drop', 500, undefined].map(share), [0.15, 0.15, 0.7])
  assert.deepEqual(draw({ rate: 0.3, seed: 7, faults: ['drop', 500] }), faults)
  assert.notDeepEqual(draw({ rate: 0.3, seed: 8, faults: ['drop', 500] }), faults)
  assert.ok(draw({ rate: 1 }).every(Boolean) && !draw({ rate: 0 }).some(Boolean))
})

test('a mistake in the options is named', async () => {
  assert.throws(() => flakyFetch(), /"faults" is required/)
  assert.throws(() => flakyFetch({ faults: ['ok', 'dorp'] }), /"faults\[1\]" must be .*"drop".* but got "dorp"/)
  assert.throws(() => flakyFetch({ faults: [200] }), /a status from 400 to 599/)
  assert.throws(() => flakyFetch({ faults: [{ outageMs: -1 }] }), /"faults\[0\].outageMs" must be/)
  assert.throws(() => randomFaults({ rate: 20 }), /"rate" must be a number from 0 to 1, but got 20/)
  assert.throws(() => randomFaults({ faults: [] }), /one fault or more/)
  await assert.rejects(flakyFetch({ faults: () => 'dorp', fetch: healthy })(STUB_URL), /"faults\(\)" must be/)
})
