// What the tests of every provider share. `protocol` is a row of the table in test-support/providers/protocols.js.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import '../logs.js'
import * as belay from 'belay-agents'
import { HELLO } from './conversations.js'
import { needsRecordings, readRecording, recordedEvents, recordedText, recordingNames } from './recordings.js'

/** A value's JSON form, with bytes as arrays. */
export function plain(value) {
  return JSON.parse(JSON.stringify(value ?? null, (_key, item) => (item instanceof Uint8Array ? [...item] : item)))
}

export const bytesOf = (frames) => Buffer.concat(frames.map((frame) => Buffer.from(frame)))

/** A 200 whose body arrives in exactly these pieces, each text or bytes. */
export function streamed({ wire }, pieces) {
  const body = new ReadableStream({
    start(controller) {
      for (const piece of pieces) controller.enqueue(new Uint8Array(Buffer.from(piece)))
      controller.close()
    },
  })
  return new Response(body, { headers: { 'content-type': wire.contentType } })
}

/**
 * A `fetch` that gives each request the next reply: a list of pieces, a `Response`, an error to reject with, or a
 * function of the request that returns one of those. Its `requests` have `url`, `headers`, `body`, `json` and `signal`.
 */
export function stubFetch(protocol, ...replies) {
  const requests = []
  async function fetch(input, init) {
    const sent = new Request(input, init)
    const body = await sent.text()
    const signal = init?.signal ?? input.signal
    const request = { url: sent.url, headers: Object.fromEntries(sent.headers), body, json: JSON.parse(body), signal }
    requests.push(request)
    const next = replies.shift() ?? Response.json({ message: 'The test expected no more requests.' }, { status: 400 })
    const reply = typeof next === 'function' ? await next(request) : next
    if (reply instanceof Error) throw reply
    return Array.isArray(reply) ? streamed(protocol, reply) : reply
  }
  return Object.assign(fetch, { requests })
}

/**
 * Makes one model call, with no agent and no retry. `conversation` is `{ messages, ...streamOptions }` as plain data.
 *
 * @returns `events` (the model's own, as JSON), then `message`, `content`, `stopReason` and `usage`, or else `error`.
 */
export async function drain(model, { messages, ...options } = HELLO, sdk = belay) {
  const events = []
  if (Array.isArray(options.systemPrompt)) {
    options.systemPrompt = sdk.Message.fromMessageData({ role: 'user', content: options.systemPrompt }).content
  }
  // Invented tool ids follow from tracking ids, which would otherwise be random.
  const history = messages.map((message, n) => sdk.Message.fromMessageData({ trackingId: `message-${n}`, ...message }))
  const stream = model.streamAggregated(history, options)
  try {
    for (;;) {
      const { done, value } = await stream.next()
      if (done) {
        const message = plain(value.message)
        const { stopReason, metadata } = value
        return { events, message, content: message.content, stopReason, usage: metadata?.usage }
      }
      if (value.type.startsWith('model')) events.push(plain(value))
    }
  } catch (error) {
    return { events, error }
  }
}

/**
 * Builds a model on a stub `fetch` and drains one call. `reply` is as for `stubFetch`, and `sdk` is 'belay' or 'strands'.
 *
 * @returns What `drain` does, with the `request` that was sent and the `model`.
 */
export async function call(protocol, { reply = protocol.wire.textReply('Hi'), conversation, options, sdk = 'belay' }) {
  const fetch = stubFetch(protocol, reply)
  const model = await protocol[sdk]({ fetch, ...options })
  const module = sdk === 'strands' ? (await import('../strands/compare.js')).strands : belay
  return { ...(await drain(model, conversation, module)), request: fetch.requests[0], model }
}

/** A recording's frames, as they stood on the wire. */
export function recordedFrames({ recordings, wire }, file) {
  if (file.endsWith('.sse')) return readRecording(recordings, file).split(/(?<=\n\n)/)
  const events = recordedEvents(recordings, file)
  if (recordings === 'bedrock-converse') return events.map((event) => wire.event(...Object.entries(event)[0]))
  return [...events.map((event) => wire.event(event)), ...(wire.done ? [wire.done] : [])]
}

/**
 * Declares tests that replay each of a protocol's recordings whole, byte by byte, and cut after each frame.
 *
 * @param {object} checks For each file's name less `.chunks.txt`, a function that asserts on what `call` returns.
 *   Its second argument is `recorded(pick)`, which joins the text that `pick` finds in each of the recording's events.
 */
export function testRecordings(protocol, checks, options) {
  const files = recordingNames(protocol.recordings)
  const nameOf = (file) => file.replace('.chunks.txt', '')
  test('every recording has its expected values', needsRecordings, () => {
    assert.deepEqual(Object.keys(checks).sort(), files.map(nameOf).sort())
  })
  for (const file of files) {
    const frames = recordedFrames(protocol, file)
    const name = nameOf(file)
    const recorded = (pick) => recordedText(protocol.recordings, file, pick)
    test(`${name} is read right`, async () => checks[name](await call(protocol, { reply: frames, options }), recorded))
    test(`${name} is read the same however it is split`, () => assertSplitsAgree(protocol, frames, options))
    test(`${name} is never a shorter answer when cut`, () => assertCutsFail(protocol, frames, options))
  }
}

/** One piece, two pieces split at a sample of bytes, and a piece for each byte all give what whole frames give. */
export async function assertSplitsAgree(protocol, frames, options) {
  const read = async (reply) => {
    const { events, content, error } = await call(protocol, { reply, options })
    return { events, content, error: error?.message }
  }
  const expected = await read(frames)
  const bytes = bytesOf(frames)
  const SINGLE_BYTES = 4096
  const singly = [...bytes.subarray(0, SINGLE_BYTES)].map((byte) => [byte])
  assert.deepEqual(await read([...singly, bytes.subarray(SINGLE_BYTES)]), expected, 'byte by byte')
  for (let at = 0; at < bytes.length; at += Math.ceil(bytes.length / 13)) {
    assert.deepEqual(await read([bytes.subarray(0, at), bytes.subarray(at)]), expected, `split at byte ${at}`)
  }
}

/** A body that ends after or inside any frame is truncated, unless all that it lacks is what follows the proof. */
export async function assertCutsFail(protocol, frames, options) {
  const whole = await call(protocol, { reply: frames, options })
  for (const [index, frame] of frames.entries()) {
    const before = frames.slice(0, index)
    for (const reply of [before, [...before, frame.slice(0, frame.length >> 1)]]) {
      const { error, content, stopReason } = await call(protocol, { reply, options })
      const where = `cut at frame ${index} of ${frames.length}`
      if (error) {
        assert.ok(error.kind === 'truncated' || error.message === whole.error?.message, `${where}: ${error.stack}`)
      } else {
        assert.ok(index >= frames.length - protocol.afterProof, `${where} passed for whole`)
        assert.deepEqual({ content, stopReason }, { content: whole.content, stopReason: whole.stopReason }, where)
      }
    }
  }
}
