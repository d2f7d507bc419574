import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { agentOf, plain } from '../../test-support/agents/agents.js'
import { agree, strands } from '../../test-support/strands/compare.js'

const { Message, TextBlock, ImageBlock, contentBlockFromData } = belay

const bytes = new Uint8Array([0, 1, 254, 255])
const location = { type: 's3', uri: 's3://bucket/key', bucketOwner: '123' }
const document = (source, extras) => ({ document: { name: 'notes', format: 'txt', source, ...extras } })
const image = (source) => ({ image: { format: 'png', source } })
const citation = { location: { type: 'web', url: 'u' }, source: 's', sourceContent: [{ text: 'q' }], title: 't' }

const BLOCKS = [
  { text: '' },
  { toolUse: { name: 'a', toolUseId: '1', input: { z: 1, a: [null] } } },
  { toolUse: { name: 'a', toolUseId: '1', input: null, reasoningSignature: 'sig' } },
  { toolResult: { toolUseId: '1', status: 'error', content: [{ text: 'a' }, { json: null }, image({ bytes })] } },
  { reasoning: { text: 'hm', signature: 'sig' } },
  { reasoning: { redactedContent: bytes } },
  { cachePoint: { cacheType: 'default' } },
  { cachePoint: { cacheType: 'default', ttl: '1h' } },
  { guardContent: { text: { qualifiers: ['query'], text: 'a' } } },
  { guardContent: image({ bytes }) },
  { citations: { citations: [citation], content: [{ text: 'a' }] } },
  ...[{ bytes }, { location }, { url: 'https://example.com/a.png' }].map(image),
  ...[{ bytes }, { location }].map((source) => ({ audio: { format: 'mp3', source } })),
  ...[{ bytes }, { location }].map((source) => ({ video: { format: 'mp4', source } })),
  ...[{ bytes }, { location }, { text: 'a' }, { content: [{ text: 'a' }] }].map((source) => document(source)),
  document({ text: 'a' }, { citations: { enabled: true }, context: 'c' }),
]

const everything = (sdk) =>
  sdk.Message.fromMessageData({ role: 'user', content: BLOCKS, metadata: { custom: { a: 1 } } })

test('every kind of block has the class, fields and JSON text that it has in Strands', async () => {
  for (const data of BLOCKS) {
    await agree((sdk) => {
      const block = sdk.contentBlockFromData(data)
      return [block.constructor.name, { ...block }, JSON.stringify(block)]
    })
  }
})

test('a message survives JSON, clone() and structuredClone, tracking id included', () => {
  const message = everything(belay)
  assert.deepEqual(Message.fromJSON(JSON.parse(JSON.stringify(message))), message)
  assert.deepEqual(Message.fromJSON(structuredClone(message)), message)
  assert.deepEqual(message.clone(), message)
})

test('each SDK reads the messages that the other saved', () => {
  for (const [writer, reader] of [
    [strands, belay],
    [belay, strands],
  ]) {
    const saved = JSON.stringify(everything(writer))
    assert.equal(JSON.stringify(reader.Message.fromJSON(JSON.parse(saved))), saved)
  }
})

test('a clone shares nothing with its original', () => {
  const message = everything(belay)
  const before = JSON.stringify(message)
  const clone = message.clone()
  clone.content[1].input.z = 2
  clone.content[5].redactedContent.fill(9)
  clone.metadata.custom.a = 2
  assert.equal(JSON.stringify(message), before)
})

test('tracking ids are distinct UUIDs, even where crypto.randomUUID is missing', (t) => {
  t.mock.method(crypto, 'randomUUID', () => assert.fail('plain HTTP pages do not have this'))
  const ids = new Set(Array.from({ length: 500 }, () => new Message({ role: 'user', content: [] }).trackingId))
  assert.equal(ids.size, 500)
  for (const id of ids) assert.equal(plain(id), 'uuid')
})

test("bytes of any length become the same base64 as Node's, and come back", () => {
  for (const length of [0, 1, 2, 3, 8191, 8192, 8193, 3_000_001]) {
    const buffer = randomBytes(length)
    const data = new ImageBlock({ format: 'png', source: { bytes: buffer } }).toJSON()
    assert.ok(data.image.source.bytes === buffer.toString('base64'), `encoding ${length} bytes`)
    assert.ok(buffer.equals(contentBlockFromData(data).source.bytes), `decoding ${length} bytes`)
  }
})

test('bytes may be an ArrayBuffer, a view of part of one, or base64 with line breaks', () => {
  for (const given of [bytes.buffer, new DataView(new Uint8Array([7, ...bytes]).buffer, 1), 'AAH+\r\n/w==\n']) {
    assert.deepEqual(contentBlockFromData(image({ bytes: given })).source.bytes, bytes)
  }
})

test('an instance passes through contentBlockFromData', () => {
  const block = new TextBlock('a')
  assert.equal(contentBlockFromData(block), block)
})

test('malformed content is refused with its cause', () => {
  const cases = [
    ['hello', /must be an object such as .* but got "hello"/],
    [null, /but got null/],
    [{}, /must have one key of text, toolUse, .* but has none/],
    [{ type: 'image_url', image_url: {} }, /but has type, image_url/],
    [{ text: 'a', ...image({ bytes }) }, /must have one key .* but has text, image/],
    [{ json: 1 }, /but has json/],
    [{ text: 5 }, /text must be a string, but got 5/],
    [{ toolUse: { name: 'a', input: {} } }, /toolUse.toolUseId must be a string, but got undefined/],
    [{ toolResult: { toolUseId: '1', status: 'ok', content: [] } }, /status must be "success" or "error"/],
    [{ toolResult: { toolUseId: '1', status: 'error', content: 'a' } }, /content must be an array/],
    [{ image: null }, /image.format must be/],
    [image({}), /image.source must have "url", "bytes" or "location"/],
    [image({ bytes: 'data:image/png;base64,AAAA' }), /bytes must be a Uint8Array or base64 text, but got "data:/],
    [image({ bytes: new Blob([]) }), /bytes must be a Uint8Array/],
    [{ guardContent: {} }, /one of "text" and "image"/],
  ]
  for (const [data, message] of cases) assert.throws(() => contentBlockFromData(data), { name: 'TypeError', message })
  assert.throws(() => Message.fromJSON({ role: 'system', content: [] }), /"systemPrompt".* but got "system"/)
})

test('input may be text, blocks or messages, as instances or as data', async () => {
  const turns = [
    { role: 'user', content: [{ text: 'a' }] },
    { role: 'assistant', content: [{ text: 'b' }] },
    { role: 'user', content: [image({ bytes })] },
  ]
  const inputs = [
    () => 'hi',
    () => [{ text: 'a' }, image({ bytes })],
    (sdk) => [new sdk.TextBlock('a'), sdk.contentBlockFromData(document({ bytes }))],
    () => turns,
    (sdk) => turns.map((turn) => sdk.Message.fromMessageData(turn)),
  ]
  for (const input of inputs) {
    await agree(async (sdk) => {
      const agent = agentOf(sdk)
      await agent.invoke(input(sdk))
      return [agent.messages, agent.model.requests]
    })
  }
})

test('bad input is refused before anything happens, and the agent stays usable', async () => {
  const agent = agentOf(belay)
  const cases = [
    [undefined, /must be a string, or an array .* but got undefined/],
    [{ text: 'a' }, /but got an object/],
    [['a'], /content block must be an object/],
    [[{ role: 'user', content: 'a' }], /content must be an array, but got "a"/],
    [[{ text: 'a' }, { role: 'user', content: [] }], /mixes them/],
  ]
  for (const [input, message] of cases) await assert.rejects(agent.invoke(input), { name: 'TypeError', message })
  assert.deepEqual([agent.messages, agent.model.requests], [[], []])
  assert.equal(String(await agent.invoke('hi')), 'done')
})

test("a result's text and JSON are those of Strands", async () => {
  const content = [...BLOCKS, { reasoning: { text: 'two\n\nlines' } }, { text: 'end' }]
  await agree((sdk) => {
    const lastMessage = sdk.Message.fromMessageData({ role: 'assistant', content })
    const result = new sdk.AgentResult({ stopReason: 'endTurn', lastMessage, invocationState: { secret: 1 } })
    return [String(result), result]
  })
})
