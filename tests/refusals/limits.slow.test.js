// What a provider is known to refuse is never sent.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, tool } from 'belay-agents'
import { assistant, user } from '../../test-support/providers/conversations.js'
import { call } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { assertAnswered, assertHolds, image, pdf, startPickyServer } from './picky-server.js'

const { bedrock } = PROTOCOLS
const csv = (name, bytes) => ({ document: { name, format: 'csv', source: { bytes: new Uint8Array(bytes) } } })
const numbers = (count) => Array.from({ length: count }, (_, index) => `n${index}`)

describe('Bedrock', () => {
  test('past five documents, text ones go as text, and the start of the request stays as it was', async (t) => {
    const server = await startPickyServer(t, bedrock)
    const agent = new Agent({ model: await server.model() })
    for (const name of numbers(7)) await assertAnswered(agent.invoke([csv(name, Buffer.from(`row of ${name}`))]))
    const [fifth, , seventh] = server.requests.slice(4)
    assert.equal(seventh.body.split('"document":').length - 1, 5)
    assert.match(seventh.body, /Document \\"n5\\":\\nrow of n5.*row of n6/)
    assert.deepEqual(seventh.json.messages.slice(0, 9), fifth.json.messages)
  })

  for (const [kind, most] of [
    [pdf, 5],
    [image, 20],
  ]) {
    test(`past ${most} of ${kind.name}, the oldest is left out, or the run fails if it is new`, async (t) => {
      const server = await startPickyServer(t, bedrock)
      const [oldest, ...rest] = numbers(most + 1)
      const agent = new Agent({ model: await server.model(), messages: [user(kind(oldest)), assistant('Seen.')] })
      await assertAnswered(agent.invoke(rest.map(kind)))
      assertHolds(server.requests[0], rest, [oldest])
      assert.match(server.requests[0].body, new RegExp(`Left out here: .* may hold only ${most} `))

      await assert.rejects(agent.invoke([oldest, ...rest].map(kind)), /cannot send (the document "n0"|attachment 1 )/)
      await assertAnswered(agent.invoke('Hello'))
      assert.equal(server.requests.length, 2)
    })
  }

  const png = (side, size = 33) => {
    const bytes = Buffer.alloc(size)
    bytes.write('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1')
    bytes.writeUInt32BE(side, 20)
    return { image: { format: 'png', source: { bytes } } }
  }
  const bigPdf = (size) => ({ document: { name: 'big', format: 'pdf', source: { bytes: new Uint8Array(size) } } })
  for (const [limit, make, message] of [
    [8000, png, /attachment 1 \(png image\).* 8001 pixels on one side, and the limit is 8000/],
    [3.75 * 2 ** 20, (size) => png(1, size), /attachment 1 \(png image\).* 3932161 bytes/],
    [4.5 * 2 ** 20, bigPdf, /the document "big".* 4718593 bytes/],
  ]) {
    test(`media at the limit of ${limit} is sent, and past it fails one run`, async (t) => {
      const server = await startPickyServer(t, bedrock)
      const agent = new Agent({ model: await server.model() })
      await assert.rejects(agent.invoke([make(limit + 1)]), { name: 'ModelError', message })
      await assertAnswered(agent.invoke([make(limit)]))
      assert.deepEqual([server.requests.length, server.requests[0].body.split('"bytes":').length - 1], [1, 1])
    })
  }
})

const TEXT = 'name;city\r\nZoë;Århus\r\n'
const NOT_UTF8 = {
  'Windows-1252': Buffer.from(TEXT, 'latin1'),
  'UTF-16': Buffer.from(`\ufeff${TEXT}`, 'utf16le'),
  'UTF-16 with no mark': Buffer.from('name;city', 'utf16le'),
}

for (const protocol of Object.values(PROTOCOLS).filter(({ name }) => !['bedrock', 'google'].includes(name))) {
  describe(`a text file on ${protocol.name}`, () => {
    test('in UTF-8 is sent as it reads, less its byte order mark', async () => {
      const { request } = await call(protocol, {
        conversation: { messages: [user(csv('people', Buffer.from(`\ufeff${TEXT}`)))] },
      })
      assert.deepEqual(protocol.turns(request.json)[0].texts, [TEXT])
    })

    for (const [encoding, bytes] of Object.entries(NOT_UTF8)) {
      test(`in ${encoding} fails one run, by name and with what to do`, async (t) => {
        const server = await startPickyServer(t, protocol)
        const agent = new Agent({ model: await server.model() })
        await assert.rejects(
          agent.invoke([csv('people', bytes)]),
          /the document "people" .* not UTF-8 text\. Save it as UTF-8/,
        )
        await assertAnswered(agent.invoke('Hello'))
        assert.deepEqual(
          server.requests.map(({ body }) => /Left out here: the document/.test(body)),
          [true],
        )
      })
    }

    test("in a tool's result, and not in UTF-8, is explained to the model", async (t) => {
      const server = await startPickyServer(t, protocol)
      const read = tool({ name: 'read', description: 'Reads.', callback: () => csv('people', NOT_UTF8['UTF-16']) })
      await assertAnswered(new Agent({ model: await server.model(), tools: [read] }).invoke('Call read'))
      assert.match(server.requests[1].body, /Left out here: .*people.* not UTF-8/)
    })
  })
}
