// What a reply has besides words and calls: images, and a count of reasoning tokens.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, ImageBlock } from 'belay-agents'
import { VercelModel } from 'belay-agents/models/vercel'
import { getAgentStore } from 'belay-agents/ui'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { call, plain, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const { anthropic, bedrock, chat, google, responses } = PROTOCOLS

const BYTES = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 255, 254, 253, 0, 7)
const base64 = (bytes) => Buffer.from(bytes).toString('base64')
const PNG = base64(BYTES)
const IMAGE = { image: { format: 'png', source: { bytes: PNG } } }

const completed = (response) => [responses.wire.event({ type: 'response.completed', response })]
const DRAWN = { type: 'image_generation_call', id: 'ig_1', status: 'completed', result: PNG }
const SIGNED = { inlineData: { mimeType: 'image/png', data: PNG }, thoughtSignature: 'c2ln' }

function bedrockImage(...pieces) {
  const { event, reply } = bedrock.wire
  const [first, ...last] = reply({})
  const delta = (piece) => ({ contentBlockIndex: 0, delta: { image: { source: { bytes: base64(piece) } } } })
  return [
    first,
    event('contentBlockStart', { contentBlockIndex: 0, start: { image: { format: 'png' } } }),
    ...pieces.map((piece) => event('contentBlockDelta', delta(piece))),
    event('contentBlockStop', { contentBlockIndex: 0 }),
    ...last,
  ]
}

const native = (protocol, reply) => () => protocol.belay({ fetch: stubFetch(protocol, reply) })
const wrapped = (specificationVersion, data) => () => {
  const parts = [
    { type: 'file', mediaType: 'image/png', data },
    { type: 'finish', finishReason: { unified: 'stop' } },
  ]
  const doStream = async () => ({ stream: ReadableStream.from(parts) })
  return new VercelModel({ provider: { specificationVersion, provider: 'acme', modelId: 'one', doStream } })
}

const PAINTERS = {
  Gemini: native(google, [google.wire.chunk([SIGNED], { finishReason: 'STOP' })]),
  Responses: native(responses, completed({ output: [DRAWN] })),
  Bedrock: native(bedrock, bedrockImage(BYTES.slice(0, 4), BYTES.slice(4, 9), BYTES.slice(9))),
  Chat: native(chat, [chat.wire.chunk({ images: [{ image_url: { url: `data:image/png;base64,${PNG}` } }] }, 'stop')]),
  'the AI SDK, V3': wrapped('v3', PNG),
  'the AI SDK, V4': wrapped('v4', { type: 'data', data: BYTES }),
}

for (const [name, painter] of Object.entries(PAINTERS)) {
  describe(`an image from ${name}`, () => {
    test('is a delta, a block, and a part in the store', async () => {
      const agent = new Agent({ model: await painter() })
      const deltas = []
      for await (const { event } of agent.stream('Draw')) if (event?.delta) deltas.push(event.delta)
      assert.deepEqual(deltas, [{ type: 'imageDelta', image: { format: 'png', source: { bytes: BYTES } } }])
      const [{ block }] = getAgentStore(agent).getSnapshot().messages[1].parts
      assert.ok(block instanceof ImageBlock)
      assert.deepEqual(block.source.bytes, BYTES)
    })

    test('is stored, and goes on to any provider in a form that it takes', async () => {
      const first = new Agent({ model: await painter() })
      await first.invoke('Draw')
      const snapshot = JSON.stringify(first.takeSnapshot({ preset: 'session' }))
      for (const protocol of [...Object.values(PROTOCOLS), AI_SDK.chatV4, AI_SDK.responsesV4]) {
        const fetch = stubFetch(protocol, protocol.wire.textReply('Hi'))
        const agent = new Agent({ model: await protocol.belay({ fetch }) })
        agent.loadSnapshot(JSON.parse(snapshot))
        assert.equal(String(await agent.invoke('Thanks')), 'Hi')
        assert.deepEqual(plain(agent.messages[1].content), [IMAGE])

        const { json, body } = fetch.requests[0]
        if (name === 'Gemini' && protocol === google) assert.deepEqual(json.contents[1].parts, [SIGNED])
        else if (name === 'Responses' && protocol === responses) assert.deepEqual(json.input[1], DRAWN)
        else {
          assert.ok(!body.includes(PNG), `${protocol.name} got an image in an assistant's message`)
          assert.match(protocol.turns(json)[1].texts.join(), /\w/, protocol.name)
        }
      }
    })
  })
}

test("Gemini's drafts are no blocks, and text keeps its place around an image", async () => {
  const parts = [{ ...SIGNED, thought: true }, { text: 'Here' }, SIGNED, { text: 'Enjoy' }]
  const { content } = await call(google, { reply: [google.wire.chunk(parts, { finishReason: 'STOP' })] })
  assert.deepEqual(content, [{ text: 'Here' }, IMAGE, { text: 'Enjoy' }])
})

test("Bedrock's image comes from a reply that is not streamed too", async () => {
  const reply = Response.json({ output: { message: { content: [IMAGE] } }, stopReason: 'end_turn' })
  assert.deepEqual((await call(bedrock, { reply, options: { stream: false } })).content, [IMAGE])
})

describe('reasoning tokens', () => {
  const details = { reasoning_tokens: 3 }
  const usage = { prompt_tokens: 1, completion_tokens: 5, completion_tokens_details: details }
  const chatReply = [chat.wire.chunk({ content: 'Hi' }, 'stop'), chat.wire.event({ choices: [], usage })]
  const output = [{ type: 'message', content: [{ text: 'Hi' }] }]
  const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 2, thoughtsTokenCount: 3, totalTokenCount: 6 }
  const counted = anthropic.wire.event({
    type: 'message_delta',
    usage: { output_tokens_details: { thinking_tokens: 3 } },
  })
  for (const [protocol, reply] of [
    [chat, chatReply],
    [AI_SDK.chatV4, chatReply],
    [responses, completed({ output, usage: { input_tokens: 1, output_tokens: 5, output_tokens_details: details } })],
    [
      google,
      [
        google.wire.event({
          candidates: [{ content: { parts: [{ text: 'Hi' }] }, finishReason: 'STOP' }],
          usageMetadata,
        }),
      ],
    ],
    [anthropic, anthropic.wire.textReply('Hi').toSpliced(-1, 0, counted)],
  ]) {
    test(`on ${protocol.name} are part of the output, and add up`, async () => {
      const agent = new Agent({ model: await protocol.belay({ fetch: stubFetch(protocol, reply, reply) }) })
      await agent.invoke('One')
      const { lastMessage, metrics } = await agent.invoke('Two')
      const counts = [lastMessage.metadata.usage, metrics.latestAgentInvocation.usage, metrics.accumulatedUsage]
      assert.deepEqual(
        counts.map(({ reasoningTokens, outputTokens }) => `${reasoningTokens} of ${outputTokens}`),
        ['3 of 5', '3 of 5', '6 of 10'],
      )
    })
  }
})
