// The form in which each provider is sent each kind of content, and what its model is told of the rest.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, DocumentBlock, Message, tool } from 'belay-agents'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import {
  assistant,
  IMAGE,
  leftOut,
  toolResult,
  toolSpecs,
  toolUse,
  user,
} from '../../test-support/providers/conversations.js'
import { call, plain, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { strands } from '../../test-support/strands/compare.js'

const { anthropic, bedrock, chat, google, responses } = PROTOCOLS
const ALL = [anthropic, bedrock, chat, google, responses, ...Object.values(AI_SDK)]

const PDF_URL = 'https://files.test/a.pdf?sig=a%2Fb&x=1'
const pdf = (source) => ({ document: { name: 'report', format: 'pdf', source } })
const png = (source) => ({ image: { format: 'png', source } })
const afterCall = (...content) => [user('Go'), assistant(toolUse('c1', 'clock')), user(toolResult('c1', ...content))]

async function send(protocol, conversation, options) {
  const { request, error } = await call(protocol, { conversation, options })
  assert.ifError(error)
  return request
}

/** What `block` becomes after a line of text in a user's message. */
async function formOf(protocol, block, options) {
  const { json } = await send(protocol, { messages: [user('Look', block)] }, options)
  const [{ parts, content = parts }] = json.messages ?? json.input ?? json.contents
  return typeof content === 'string' ? { text: content.split('\n')[1] } : content[1]
}

describe('a file that is elsewhere', () => {
  const titled = (source) => ({ type: 'document', source, title: 'report' })
  const fileData = (mimeType, fileUri) => ({ fileData: { mimeType, fileUri } })
  const UPLOADED = 'https://generativelanguage.googleapis.com/v1beta/files/a'
  const inS3 = { document: { name: 'report', format: 'pdf', source: { s3Location: { uri: 's3://b/a.pdf' } } } }
  const viaOpenRouter = { url: 'https://openrouter.ai/api/v1' }

  for (const [protocol, block, expected, options] of [
    [anthropic, pdf({ url: PDF_URL }), titled({ type: 'url', url: PDF_URL })],
    [anthropic, pdf({ fileId: ' file_1\n' }), titled({ type: 'file', file_id: 'file_1' })],
    [anthropic, png({ fileId: 'file_1' }), { type: 'image', source: { type: 'file', file_id: 'file_1' } }],
    [responses, pdf({ url: PDF_URL }), { type: 'input_file', file_url: PDF_URL }],
    [responses, pdf({ fileId: 'file-1' }), { type: 'input_file', file_id: 'file-1' }],
    [responses, png({ fileId: 'file-1' }), { type: 'input_image', file_id: 'file-1' }],
    [chat, pdf({ fileId: 'file-1' }), { type: 'file', file: { file_id: 'file-1' } }],
    [chat, pdf({ url: PDF_URL }), { type: 'file', file: { file_data: PDF_URL, filename: 'report' } }, viaOpenRouter],
    [google, pdf({ url: PDF_URL }), fileData('application/pdf', PDF_URL)],
    [google, pdf({ url: 'gs://b/a.pdf' }), fileData('application/pdf', 'gs://b/a.pdf')],
    [google, png({ fileId: 'files/a' }), fileData('image/png', UPLOADED)],
    [bedrock, pdf({ url: 's3://b/a.pdf' }), inS3],
    [AI_SDK.responsesV4, pdf({ url: PDF_URL }), { type: 'input_file', file_url: PDF_URL }],
    [AI_SDK.responsesV4, pdf({ fileId: 'file-1' }), { type: 'input_file', file_id: 'file-1' }],
  ]) {
    test(`${protocol.name} is sent ${JSON.stringify(block)}`, async () => {
      assert.deepEqual(await formOf(protocol, block, options), expected)
    })
  }

  for (const [protocol, block, what] of [
    [chat, pdf({ url: PDF_URL }), 'document URL "report"'],
    [chat, png({ fileId: 'file-1' }), 'uploaded image'],
    [google, pdf({ fileId: 'file-1' }), 'uploaded document "report"'],
    [bedrock, pdf({ url: PDF_URL }), 'document URL "report"'],
    [bedrock, pdf({ fileId: 'file-1' }), 'uploaded document "report"'],
    [AI_SDK.bedrockV4, pdf({ fileId: 'file-1' }), 'uploaded document "report"'],
    [AI_SDK.responsesV3, pdf({ fileId: 'file-1' }), 'uploaded document "report"'],
  ]) {
    test(`${protocol.name} is told of the ${what} in an earlier message`, async () => {
      const { body } = await send(protocol, { messages: [user('Look', block), assistant('Yes.'), user('And?')] })
      assert.ok(body.includes(JSON.stringify(leftOut(what)).slice(1, -1)), body)
    })
  }

  const STORED = [
    { document: { name: 'report', format: 'pdf', source: { location: { type: 'url', uri: PDF_URL } } } },
    { document: { name: 'report', format: 'pdf', source: { location: { type: 'fileId', uri: 'file-id:file-1' } } } },
    { image: { format: 'png', source: { location: { type: 'fileId', uri: 'file-id:files/a' } } } },
  ]

  test('is stored as a location, and comes back whole from a snapshot that Strands has opened and saved', async () => {
    const given = user(pdf({ url: PDF_URL }), pdf({ fileId: 'file-1' }), png({ fileId: 'files/a' }))
    const agent = async (sdk, name, messages) =>
      new sdk.Agent({ model: await responses[name]({ fetch: stubFetch(responses) }), messages, printer: false })
    const snapshotOf = (agent) => plain(agent.takeSnapshot({ preset: 'session' }))

    const saved = snapshotOf(await agent({ Agent }, 'belay', [given]))
    assert.deepEqual(saved.data.messages[0].content, STORED)
    const theirs = await agent(strands, 'strands')
    theirs.loadSnapshot(saved)
    for (const snapshot of [saved, snapshotOf(theirs)]) {
      const ours = await agent({ Agent }, 'belay')
      ours.loadSnapshot(snapshot)
      assert.deepEqual(
        ours.messages[0].content.map(({ source }) => source),
        [
          { type: 'documentSourceUrl', url: PDF_URL },
          { type: 'documentSourceFileId', fileId: 'file-1' },
          { type: 'imageSourceFileId', fileId: 'files/a' },
        ],
      )
    }
  })

  test('may be what a tool returns', async () => {
    const { wire } = responses
    const fetch = stubFetch(responses, wire.toolCallReply({ name: 'find', input: {} }), wire.textReply('Read.'))
    const find = tool({ name: 'find', description: 'Finds.', callback: () => pdf({ url: PDF_URL }) })
    await new Agent({ model: await responses.belay({ fetch }), tools: [find] }).invoke('Go')
    assert.deepEqual(fetch.requests[1].json.input.at(-1).output, [{ type: 'input_file', file_url: PDF_URL }])
  })

  test('is refused without a URL or an id, and one in S3 stays there', () => {
    assert.throws(() => new DocumentBlock(pdf({ url: ' ' }).document), /document\.source\.url must be/)
    assert.throws(() => new DocumentBlock(pdf({ fileId: 5 }).document), /document\.source\.fileId must be/)
    const { content } = Message.fromMessageData(user(pdf({ location: { type: 's3', uri: 's3://b/a' } })))
    assert.equal(content[0].source.type, 'documentSourceS3Location')
  })
})

describe('a form that is always taken', () => {
  test('a Chat message that is only text is a string', async () => {
    const notes = { document: { name: 'notes', format: 'txt', source: { text: 'Three' } } }
    const { json } = await send(chat, { messages: [user('One', 'Two', notes)] })
    assert.deepEqual(json.messages, [{ role: 'user', content: 'One\nTwo\nThree' }])
  })

  test('a result for Gemini with a $ref at any depth is text, and any other stays JSON', async () => {
    const [withRef, without] = [{ all: [{ schema: { $ref: '#/$defs/User' } }] }, { word: '$ref' }]
    const { json } = await send(google, { messages: afterCall({ json: withRef }, { json: without }), toolSpecs })
    const { response } = json.contents.at(-1).parts[0].functionResponse
    assert.deepEqual(response, { output: [{ text: JSON.stringify(withRef) }, { json: without }] })
  })

  test("a text file is plain text to Gemini, and a GIF follows the result that can't hold it", async () => {
    const data = { document: { name: 'data', format: 'json', source: { bytes: 'e30=' } } }
    assert.deepEqual(await formOf(google, data), { inlineData: { mimeType: 'text/plain', data: 'e30=' } })
    const gif = { image: { format: 'gif', source: { bytes: 'R0lGODlhAQABAIAAAA==' } } }
    const { json } = await send(google, { messages: afterCall('See', gif), toolSpecs })
    assert.equal(json.contents.at(-1).parts[0].inlineData.mimeType, 'image/gif')
  })

  for (const protocol of ALL) {
    test(`${protocol.name}: a data URL is sent as its bytes are`, async () => {
      const url = `data:image/png;base64,${Buffer.from(IMAGE.image.source.bytes).toString('base64')}`
      assert.deepEqual(await formOf(protocol, png({ url })), await formOf(protocol, IMAGE))
    })

    test(`${protocol.name}: an empty file is told in words`, async () => {
      for (const source of [{ bytes: new Uint8Array() }, { bytes: Buffer.from('\ufeff\r\n') }, { text: ' ' }]) {
        const { text } = await formOf(protocol, { document: { name: 'notes', format: 'txt', source } })
        assert.equal(text, '(An empty document was attached.)')
      }
    })
  }
})

describe('the model is told of', () => {
  const guarded = { guardContent: { image: { format: 'png', source: IMAGE.image.source } } }
  const told = async (protocol, conversation, what) => {
    const { body } = await send(protocol, conversation)
    assert.ok(body.includes(leftOut(what)), body)
  }

  for (const protocol of ALL) {
    test(`an image in the system prompt, on ${protocol.name}`, () =>
      told(protocol, { messages: [user('Hi')], systemPrompt: [{ text: 'Be brief.' }, IMAGE] }, 'image'))
  }
  for (const protocol of [anthropic, bedrock, chat, responses, AI_SDK.chatV4, AI_SDK.responsesV4, AI_SDK.bedrockV4]) {
    test(`an image in a reply, on ${protocol.name}`, () =>
      told(protocol, { messages: [user('Draw'), assistant(IMAGE), user('Again')] }, 'image'))
  }
  for (const protocol of ALL.filter((protocol) => protocol !== bedrock)) {
    test(`a guarded image, on ${protocol.name}`, () =>
      told(protocol, { messages: [user('Look', guarded)] }, 'guardContent'))
  }
})
