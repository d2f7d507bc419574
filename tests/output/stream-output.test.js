import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, ModelNetworkError, tool } from 'belay-agents'
import { streamOutput } from 'belay-agents/output'
import { z } from 'zod'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS, refusalResponse } from '../../test-support/providers/protocols.js'
import { callInPieces, onVertex } from './replies.js'

const OUTPUT = 'strands_structured_output'
const Trip = z.object({ city: z.string(), nights: z.number().positive(), note: z.string().default('none') })
const PIECES = ['{"city":"Os', 'lo","nights":1', '2}']
const SO_FAR = [{ city: 'Os' }, { city: 'Oslo' }, { city: 'Oslo', nights: 12 }]
const PARSED = { city: 'Oslo', nights: 12, note: 'none' }

async function setUp(name, replies, { isVertex, ...options } = {}, config = {}) {
  const protocol = PROTOCOLS[name]
  const fetch = stubFetch(protocol, ...replies)
  const model = await protocol.belay({ fetch, ...options, ...(isVertex && onVertex(fetch)) })
  return { agent: new Agent({ model, structuredOutputSchema: Trip, ...config }), requests: fetch.requests }
}

async function outputsOf(stream, outputs = []) {
  for await (const { output } of streamOutput(stream)) outputs.push(output)
  return outputs
}

for (const name of ['anthropic', 'bedrock', 'chat', 'responses', 'google']) {
  describe(name, () => {
    const { wire } = PROTOCOLS[name]
    const { frames, afterFirstPiece } = callInPieces(name, OUTPUT, PIECES)

    test('the output grows, and is then what the schema made of it', async () => {
      const { agent } = await setUp(name, [frames])
      assert.deepEqual(await outputsOf(agent.stream('Go')), [...SO_FAR, PARSED])
    })

    test('the start is shown while the rest is unsent, and leaving the loop stops the run', async () => {
      const start = (controller) => {
        for (const frame of frames.slice(0, afterFirstPiece)) controller.enqueue(new Uint8Array(Buffer.from(frame)))
      }
      const { agent, requests } = await setUp(name, [new Response(new ReadableStream({ start }))])
      for await (const update of streamOutput(agent.stream('Go'))) {
        assert.deepEqual(update, { done: false, output: SO_FAR[0] })
        break
      }
      assert.deepEqual([agent.isInvoking, requests[0].signal.aborted], [false, true])
    })

    test("the provider's own format streams too", async () => {
      const { agent } = await setUp(name, [wire.textReply(...PIECES)], { structuredOutput: 'native' })
      assert.deepEqual(await outputsOf(agent.stream('Go')), [...SO_FAR, PARSED])
    })

    test('a retry takes it back', async () => {
      const { agent } = await setUp(name, [frames.slice(0, afterFirstPiece), frames])
      assert.deepEqual(await outputsOf(agent.stream('Go')), [SO_FAR[0], undefined, ...SO_FAR, PARSED])
    })

    test('watching changes nothing in the history', async () => {
      const [watched, plain] = [await setUp(name, [frames]), await setUp(name, [frames])]
      const input = () => [{ role: 'user', content: [{ text: 'Go' }], trackingId: 'one' }]
      await outputsOf(watched.agent.stream(input()))
      for await (const { event } of plain.agent.stream(input()))
        assert.notEqual(event?.delta?.type, 'toolUseDraftDelta')
      const contents = ({ agent }) => agent.messages.map((message) => message.toJSON().content)
      assert.deepEqual(contents(watched), contents(plain))
    })
  })
}

const call = (name, ...pieces) => callInPieces(name, OUTPUT, pieces).frames

test('output that its schema refuses is taken back, as is one that is not JSON', async () => {
  const replies = [['{"city":"Rome","nights":0}'], ['{"city":"Bern', '\n"}'], PIECES]
  const { agent } = await setUp(
    'anthropic',
    replies.map((pieces) => call('anthropic', ...pieces)),
  )
  const refused = [{ city: 'Rome', nights: 0 }, undefined, { city: 'Bern' }, undefined]
  assert.deepEqual(await outputsOf(agent.stream('Go')), [...refused, ...SO_FAR, PARSED])
})

test('a failure takes it back before it is thrown', async () => {
  const { frames, afterFirstPiece } = callInPieces('chat', OUTPUT, PIECES)
  const { agent } = await setUp('chat', [frames.slice(0, afterFirstPiece)], {}, { retryStrategy: null })
  const outputs = []
  await assert.rejects(outputsOf(agent.stream('Go'), outputs), ModelNetworkError)
  assert.deepEqual(outputs, [SO_FAR[0], undefined])
})

test('a cancel ends with a result and no output', async () => {
  const { agent } = await setUp('chat', [call('chat', ...PIECES)])
  let last
  for await (last of streamOutput(agent.stream('Go'))) agent.cancel()
  assert.deepEqual([last.done, last.output, last.result.stopReason], [true, undefined, 'cancelled'])
})

test("a list comes without its box, and another tool's input is not output", async () => {
  const clock = tool({ name: 'clock', description: 'The time', callback: () => 'noon' })
  const replies = [
    callInPieces('chat', 'clock', ['{"value":[', '"x"]}']).frames,
    call('chat', '{"val', 'ue":["a', 'b"]}'),
  ]
  const { agent } = await setUp('chat', replies, {}, { tools: [clock] })
  const stream = agent.stream('Go', { structuredOutputSchema: z.array(z.string()) })
  assert.deepEqual(await outputsOf(stream), [['a'], ['ab'], ['ab']])
})

for (const name of ['chat', 'responses']) {
  test(`${name}: a strict tool streams, without the nulls that stand for missing fields`, async () => {
    const reply = call(name, '{"note":null,"city":"Os', ...PIECES.slice(1))
    const { agent } = await setUp(name, [reply], { strictTools: true })
    assert.deepEqual(await outputsOf(agent.stream('Go')), [...SO_FAR, PARSED])
  })
}

test('a schema that had to be wrapped for Claude streams without the wrapper', async () => {
  const { agent } = await setUp('anthropic', [call('anthropic', '{"value":{"the city":"Os', 'lo"}}')])
  const stream = agent.stream('Go', { structuredOutputSchema: z.object({ 'the city': z.string() }) })
  assert.deepEqual(
    (await outputsOf(stream)).map((output) => output['the city']),
    ['Os', 'Oslo', 'Oslo'],
  )
})

test('drafts pass through a model whose stream is overridden', async () => {
  const { agent } = await setUp('responses', [call('responses', ...PIECES)])
  const { stream } = agent.model
  agent.model.stream = (...args) => stream.apply(agent.model, args)
  assert.deepEqual(await outputsOf(agent.stream('Go')), [...SO_FAR, PARSED])
})

test("Vertex AI's pieces make lists and objects", async () => {
  const pieces = ['{"a":[{"b":"x\\"', '😀","c":[true,null]},{"b":"y"}', '],"d":{"e":1.5}}']
  const { agent } = await setUp('google', [call('google', ...pieces)])
  const outputs = await outputsOf(agent.stream('Go', { structuredOutputSchema: z.looseObject({}) }))
  assert.deepEqual(outputs[0], { a: [{ b: 'x"' }] })
  assert.deepEqual(outputs.slice(-2), [JSON.parse(pieces.join('')), JSON.parse(pieces.join(''))])
})

describe('asking for input as it is written', () => {
  const ASKS = {
    anthropic: [
      {},
      (body) => body.tools[0].eager_input_streaming,
      'tools.0.custom.eager_input_streaming: Extra inputs',
    ],
    bedrock: [{}, (body) => body.additionalModelRequestFields?.anthropic_beta?.length > 0, 'invalid beta flag'],
    google: [
      { isVertex: true },
      (body) => body.toolConfig?.functionCallingConfig?.streamFunctionCallArguments,
      'Unknown name "streamFunctionCallArguments"',
    ],
  }

  for (const [name, [options, asks, complaint]] of Object.entries(ASKS)) {
    const reply = call(name, ...PIECES)

    test(`${name} is asked only while someone watches`, async () => {
      const { agent, requests } = await setUp(name, [reply, reply, reply], options)
      await agent.invoke('Go')
      await outputsOf(agent.stream('Again'))
      await agent.invoke('Once more')
      assert.deepEqual(
        requests.map(({ json }) => !!asks(json)),
        [false, true, false],
      )
    })

    test(`${name} is not asked again once it has refused`, async () => {
      const refusal = refusalResponse({ status: 400, body: { message: complaint, error: { message: complaint } } })
      const { agent, requests } = await setUp(name, [refusal, reply, reply], options)
      assert.deepEqual((await outputsOf(agent.stream('Go'))).at(-1), PARSED)
      await outputsOf(agent.stream('Again'))
      assert.deepEqual(
        requests.map(({ json }) => !!asks(json)),
        [true, false, false],
      )
    })
  }

  test('what does not know the setting is never asked', async () => {
    const others = [
      ['anthropic', { modelId: 'qwen3' }],
      ['bedrock', { modelId: 'amazon.nova-pro-v1:0' }],
      ['bedrock', { modelId: 'anthropic.claude-3-5-haiku-20241022-v1:0' }],
      ['google', {}],
      ['google', { isVertex: true, modelId: 'gemini-2.5-pro' }],
    ]
    for (const [name, options] of others) {
      const { agent, requests } = await setUp(name, [call(name, ...PIECES)], options)
      await outputsOf(agent.stream('Go'))
      assert.ok(!ASKS[name][1](requests[0].json), `${name} ${options.modelId}`)
    }
  })

  test("Bedrock keeps the app's own betas", async () => {
    const options = { additionalRequestFields: { anthropic_beta: ['context-1m-2025-08-07'] } }
    const { agent, requests } = await setUp('bedrock', [call('bedrock', ...PIECES)], options)
    await outputsOf(agent.stream('Go'))
    const betas = ['context-1m-2025-08-07', 'fine-grained-tool-streaming-2025-05-14']
    assert.deepEqual(requests[0].json.additionalModelRequestFields.anthropic_beta, betas)
  })
})

test('anything but a stream is refused by name', async () => {
  await assert.rejects(outputsOf(Promise.resolve()), /streamOutput takes what agent\.stream\(\) returns/)
})
