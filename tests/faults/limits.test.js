// Past a limit, the run fails at once with an error that names the limit and its option, and the agent stays usable.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, Model } from 'belay-agents'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const MiB = 1 << 20
const SMALL = 100_000

/** A body that sends `start`, then `filler` for ever. It counts the bytes that were asked for. */
function endless(start, filler, init) {
  const source = { sent: 0, isCancelled: false }
  const bytes = Buffer.from(filler)
  const body = new ReadableStream({
    start: (body) => start.forEach((piece) => void body.enqueue(Buffer.from(piece))),
    pull(body) {
      source.sent += bytes.length
      body.enqueue(bytes)
    },
    cancel: () => void Object.assign(source, { isCancelled: true }),
  })
  return { source, response: new Response(body, init) }
}

/** Gives the error for `response`, which must come with no retry and leave the agent able to answer. */
async function failureOf(protocol, response, options) {
  const responses = [response, protocol.wire.response(protocol.wire.textReply('Hello'))]
  const agent = new Agent({ model: await protocol.belay({ fetch: async () => responses.shift(), ...options }) })
  const error = await agent.invoke('Hi').then(assert.fail, (error) => error)
  assert.deepEqual([error.name, responses.length], ['ModelError', 1], error.message)
  assert.equal(String(await agent.invoke([])), 'Hello')
  return error
}

function assertNames({ message }, limit, option) {
  assert.match(message, new RegExp(`limit of ${limit} bytes.*${option}`))
}

/** The frames before a reply's first text, and the frame with that text. */
function opening({ wire }, text) {
  const frames = wire.textReply(text)
  const index = frames.findIndex((frame) => Buffer.from(frame).includes(text))
  return [frames.slice(0, index), frames[index]]
}

const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`)

for (const protocol of Object.values(PROTOCOLS)) {
  const { wire } = protocol
  const init = { headers: { 'content-type': wire.contentType } }

  describe(protocol.name, () => {
    test('an endless reply ends at maxReplyBytes', async () => {
      const { source, response } = endless(...opening(protocol, 'x'.repeat(1000)), init)
      assertNames(await failureOf(protocol, response, { maxReplyBytes: SMALL }), SMALL, 'maxReplyBytes')
      assert.ok(source.isCancelled && source.sent < 2 * SMALL, `${source.sent} bytes`)
    })

    test('one large event ends at maxEventBytes', async () => {
      const response = wire.response(wire.textReply('x'.repeat(2 * SMALL)))
      assertNames(await failureOf(protocol, response, { maxEventBytes: SMALL }), SMALL, 'maxEventBytes')
    })

    test('tool input nested too deep is refused', async () => {
      const response = wire.response(wire.toolCallReply({ name: 'deep', input: nested(200) }))
      assert.match((await failureOf(protocol, response)).message, /nested more than 128 deep/)
    })

    // A wrapped provider reads the bytes itself.
    if (protocol.wraps) return

    test('an endless error body is cut at 64 KiB', async () => {
      const { source, response } = endless([], 'Bad. '.repeat(200), { status: 400 })
      const { responseBody, message } = await failureOf(protocol, response)
      assert.equal(responseBody.length, 64 << 10)
      assert.ok(message.length < 1000 && source.isCancelled && source.sent < SMALL)
    })

    if (typeof wire.textReply()[0] !== 'string') return

    const lines = {
      'an endless line': [['data: '], 'x'.repeat(1000), 'maxEventBytes'],
      'an event of endless lines': [[], `data: ${'x'.repeat(1000)}\n`, 'maxEventBytes'],
      'endless comments': [[], ': keep-alive\n\n'.repeat(100), 'maxReplyBytes'],
      'endless blank lines': [[], '\n'.repeat(1000), 'maxReplyBytes'],
    }
    for (const [name, [start, filler, option]] of Object.entries(lines)) {
      test(`${name} ends at ${option}`, async () => {
        const { source, response } = endless(start, filler, init)
        assertNames(await failureOf(protocol, response, { [option]: SMALL }), SMALL, option)
        assert.ok(source.isCancelled && source.sent < 2 * SMALL, `${source.sent} bytes`)
      })
    }
  })
}

describe('by default', () => {
  const { chat, bedrock } = PROTOCOLS

  test('a line ends at 32 MiB', async () => {
    assertNames(await failureOf(chat, endless(['data: '], 'x'.repeat(MiB)).response), 32 * MiB, 'maxEventBytes')
  })

  test('a reply ends at 128 MiB', async () => {
    assertNames(await failureOf(chat, endless([], `:${'x'.repeat(MiB)}\n\n`).response), 128 * MiB, 'maxReplyBytes')
  })

  test('a frame that says it is too large is refused before it is read', async () => {
    const prelude = bedrock.wire.frame({}, 'x'.repeat(33 * MiB)).subarray(0, 12)
    const { source, response } = endless([prelude], 'x'.repeat(1000))
    assertNames(await failureOf(bedrock, response), 32 * MiB, 'maxEventBytes')
    assert.ok(source.sent < SMALL)
  })

  test('a single chunk of 2 GiB meets a limit, and does not exhaust memory', async () => {
    // The system backs only the pages that are touched.
    const chunk = Buffer.alloc(2 ** 31)
    chunk.set(Buffer.from('data: '))
    const response = new Response(new ReadableStream({ start: (body) => body.enqueue(chunk) }))
    assertNames(await failureOf(chat, response), 32 * MiB, 'maxEventBytes')
  })

  test('a chunk that only looks like bytes is refused', async () => {
    const body = new ReadableStream({ start: (body) => body.enqueue({ BYTES_PER_ELEMENT: 1, length: 2 ** 31 }) })
    assert.match((await failureOf(chat, new Response(body))).message, /not a stream of bytes/)
  })
})

test("a custom model's endless reply ends at maxReplyBytes, and the model is told to stop", async () => {
  let isStopped = false
  class Endless extends Model {
    getConfig() {
      return { maxReplyBytes: SMALL }
    }
    async *stream() {
      try {
        yield { type: 'modelMessageStartEvent', role: 'assistant' }
        while (true) yield { type: 'modelContentBlockDeltaEvent', delta: { type: 'textDelta', text: 'x'.repeat(1000) } }
      } finally {
        isStopped = true
      }
    }
  }
  assertNames(await new Agent({ model: new Endless() }).invoke('Hi').catch((error) => error), SMALL, 'maxReplyBytes')
  assert.ok(isStopped)
})
