// Media is encoded once, and its bytes stay out of wasm. Messages as plain data, with base64 in their text, get none of
// that, so each request is compared with the one that they give.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { test } from 'node:test'
import {
  Agent,
  ImageBlock,
  InvokeModelStage,
  Message,
  NullConversationManager,
  StateStore,
  TextBlock,
  tool,
} from 'belay-agents'
import { streamed, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS, refusalResponse } from '../../test-support/providers/protocols.js'
import { seeded, spread } from '../../test-support/random.js'

const PIECE_BYTES = 3 << 18
const PNG = [0x89, 0x50, 0x4e, 0x47]
const JPEG = [0xff, 0xd8, 0xff, 0xe0]

function file(length, start = PNG) {
  const bytes = new Uint8Array(length).fill(length % 251 || 1, 32)
  bytes.set(start.slice(0, length))
  return bytes
}

const image = (bytes) => ({ image: { format: 'png', source: { bytes } } })
const fromUser = (...content) => new Message({ role: 'user', content })
const asPlainData = (messages) => JSON.parse(JSON.stringify(messages))
const hash = (text) => text && createHash('sha256').update(text).digest('hex')

/** What came of one call: the request, the error and what the model has remembered. */
async function send(protocol, messages, reply = protocol.wire.textReply('Hi'), options = {}) {
  const fetch = stubFetch(protocol, reply)
  const model = await protocol.belay({ fetch: (url, init) => typeof init.body === 'string' && fetch(url, init) })
  const modelState = new StateStore()
  const error = await drain(model.stream(messages, { modelState, ...options })).catch((error) => error)
  const [{ body, headers } = {}] = fetch.requests
  return { body, authorization: headers?.authorization, error, state: modelState.getAll() }
}

async function drain(events) {
  for await (const _event of events);
}

function randomEdits(seed) {
  const { below, pick, some } = seeded(spread(seed))
  const length = () => (below(12) ? pick([0, 1, 200, 3071, 3072, 5000]) : PIECE_BYTES - 1) + below(3)
  const medium = () =>
    pick([
      () => image(file(length(), pick([PNG, JPEG]))),
      // A view that starts off a word's boundary.
      () => image(file(length() + 1, [0, ...PNG]).subarray(1)),
      () => ({ document: { name: 'a', format: 'pdf', source: { bytes: file(length(), [37]) } } }),
      () => ({
        document: { name: 'b', format: 'csv', source: { bytes: Buffer.alloc(length(), pick(['a,b\n', ' '])) } },
      }),
      () => ({ video: { format: 'mp4', source: { bytes: file(length(), []) } } }),
    ])()
  const text = () => ({ text: pick(['Look.', ' ', '\u00010 4096 iVBORw0K\u0001', '{"bytes":4096}']) })
  const block = () => pick([medium, medium, text])()
  const blocksOf = (messages) => messages.flatMap(({ content }) => content.flatMap((each) => each.content ?? each))
  const mediumIn = (messages) => pick(blocksOf(messages).filter(({ source }) => source?.bytes.length))
  const grow = (messages) => messages.push(fromUser(block(), ...some(2, block)))
  const changeByte = (messages) => {
    const { bytes = [] } = mediumIn(messages)?.source ?? {}
    bytes[pick([0, bytes.length - 1, below(bytes.length)])] ^= 1 << below(8)
  }
  const edits = [
    grow,
    grow,
    changeByte,
    changeByte,
    (messages) => {
      const toolUseId = `call_${below(1000)}`
      const input = { image: { source: { bytes: 4096 } } }
      messages.push(new Message({ role: 'assistant', content: [{ toolUse: { toolUseId, name: 'look', input } }] }))
      messages.push(fromUser({ toolResult: { toolUseId, status: 'success', content: [{ json: input }, block()] } }))
    },
    (messages) => messages.splice(below(messages.length), 1),
    (messages) => messages.reverse(),
    (messages) => messages.push(pick(messages).clone()),
    (messages) => pick(messages).content.reverse(),
    (messages) => Object.assign(pick(blocksOf(messages).filter(({ text }) => text)) ?? {}, text()),
    (messages) => {
      const { input, json } = pick(blocksOf(messages).filter(({ input, json }) => input?.image ?? json)) ?? {}
      if (input ?? json) (input ?? json).image.source.bytes++
    },
    (messages) => pick(messages).content.push(new TextBlock('More.')),
    (messages) => Object.assign(mediumIn(messages)?.source ?? {}, { bytes: file(length()) }),
    (messages) => Object.assign(mediumIn(messages) ?? {}, { format: pick(['txt', 'pdf', 'gif']) }),
    (messages) => {
      const { source } = mediumIn(messages) ?? {}
      if (source) pick(messages).content.push(new ImageBlock({ format: 'png', source }))
    },
  ]
  return (messages) => (messages.length === 0 ? grow : pick(edits))(messages)
}

for (const protocol of Object.values(PROTOCOLS)) {
  test(`${protocol.name}: a request from cached pieces equals a fresh one, under random edits`, async (t) => {
    // So that the signatures agree.
    t.mock.timers.enable({ apis: ['Date'], now: 1_800_000_000_000 })
    let withMedia = 0
    for (let seed = 1; seed <= 4; seed++) {
      const [edit, messages] = [randomEdits(seed), []]
      for (let step = 0; step < 16; step++) {
        edit(messages)
        const outcome = async (history) => {
          const { body, error, ...rest } = await send(protocol, history)
          return { ...rest, body: hash(body), error: error?.message, hasMedia: /[A-Za-z\d+/]{4096}/.test(body) }
        }
        const cached = await outcome(messages)
        assert.deepEqual(cached, await outcome(asPlainData(messages)), `seed ${seed}, step ${step}`)
        withMedia += cached.hasMedia
      }
    }
    assert.ok(withMedia >= 16, `only ${withMedia} requests had media`)
  })

  test(`${protocol.name}: so does each request of a run, whose tool edits the history`, async () => {
    const TURNS = 24
    for (let seed = 11; seed <= 12; seed++) {
      const [edit, sent] = [randomEdits(seed), []]
      const fetch = async (_url, { body }) => {
        sent.push({ body, messages: asPlainData(agent.messages), state: agent.modelState.getAll() })
        const { textReply, toolCallReply } = protocol.wire
        return streamed(protocol, sent.length < TURNS ? toolCallReply({ name: 'edit' }) : textReply('Done'))
      }
      // Every third turn only adds to the history.
      const callback = () => String(sent.length % 3 && edit(agent.messages))
      const tools = [tool({ name: 'edit', description: 'Edits.', callback })]
      const conversationManager = new NullConversationManager()
      const agent = new Agent({ model: await protocol.belay({ fetch }), tools, conversationManager, printer: false })
      await agent.invoke([{ text: 'Go.' }, image(file(5000))])

      assert.equal(sent.length, TURNS)
      for (const [turn, { body, messages, state }] of sent.entries()) {
        const options = { modelState: new StateStore(state), toolSpecs: [tools[0].toolSpec] }
        const fresh = await send(protocol, messages, undefined, options)
        assert.ok(body === fresh.body, `seed ${seed}, turn ${turn}`)
      }
    }
  })

  test(`${protocol.name}: so does each request of a run that mostly grows, while its settings change`, async () => {
    const TURNS = 16
    const cacheOptions =
      protocol === PROTOCOLS.google ? [{}] : [{ cacheConfig: { strategy: 'auto' } }, { cacheConfig: undefined }]
    for (let seed = 21; seed <= 23; seed++) {
      const [edit, { below, pick }, sent] = [randomEdits(seed), seeded(spread(seed)), []]
      const fetch = async (_url, { body }) => {
        const { messages, modelState, model, systemPrompt } = agent
        const options = {
          modelState: new StateStore(modelState.getAll()),
          systemPrompt,
          toolSpecs: [tools[0].toolSpec],
        }
        sent.push({ body, messages: asPlainData(messages), options, config: model.getConfig() })
        const { textReply, toolCallReply } = protocol.wire
        return streamed(protocol, sent.length < TURNS ? toolCallReply({ name: 'edit' }) : textReply('Done'))
      }
      const changes = [
        () => edit(agent.messages),
        () => agent.messages.push(fromUser({ text: 'Mark this.' }, { cachePoint: { cacheType: 'default' } })),
        // Each has other rules for tool ids and reasoning.
        () => agent.model.updateConfig({ modelId: pick(['mistral.large', 'claude-sonnet-4-6', 'gemini-2.5-pro']) }),
        () => agent.model.updateConfig(pick(cacheOptions)),
        () => Object.assign(agent, { systemPrompt: `Rule ${below(9)}.` }),
      ]
      const callback = () => {
        if (below(3) === 0) pick(changes)()
        return 'Done.'
      }
      const tools = [tool({ name: 'edit', description: 'Edits.', callback })]
      const model = await protocol.belay({ fetch, ...cacheOptions[0] })
      const agent = new Agent({ model, tools, conversationManager: new NullConversationManager(), printer: false })
      await agent.invoke('Go.')

      assert.equal(sent.length, TURNS)
      for (const [turn, { body, messages, options, config }] of sent.entries()) {
        const fetch = stubFetch(protocol, protocol.wire.textReply('Hi'))
        await drain((await protocol.belay({ fetch, ...config })).stream(messages, options))
        assert.ok(body === fetch.requests[0].body, `seed ${seed}, turn ${turn}`)
      }
    }
  })

  test(`${protocol.name}: an error shows the start and length of media`, async () => {
    const refusal = refusalResponse(protocol.refusals.badRequest)
    const { error } = await send(protocol, [fromUser({ text: 'Look.' }, image(file(6000)))], refusal)
    assert.match(error.requestBody, /[",]iVBORwAA\[… 8000 characters in all\]"/)
  })

  test(`${protocol.name}: media is encoded once, through tools, middleware and later turns`, async (t) => {
    const { textReply, toolCallReply } = protocol.wire
    const fetch = stubFetch(protocol, toolCallReply({ name: 'look' }), textReply('One'), textReply('Two'))
    const [photo, screenshot] = [file(90_000), file(60_000)]
    const look = tool({ name: 'look', description: 'Looks.', callback: () => new ImageBlock(image(screenshot).image) })
    const agent = new Agent({ model: await protocol.belay({ fetch }), tools: [look], printer: false })
    agent.addMiddleware(InvokeModelStage.Input, (context) => context)
    const btoa = t.mock.method(globalThis, 'btoa')
    await agent.invoke([image(photo)])
    await agent.invoke('And now?')
    await agent.model.countTokens(agent.messages)

    const encoded = btoa.mock.calls.map((call) => call.arguments[0].length).filter((length) => length > 1000)
    assert.deepEqual(encoded, [photo.length, screenshot.length])
    for (const bytes of [photo, screenshot])
      assert.ok(fetch.requests[2].body.includes(Buffer.from(bytes).toString('base64')))
  })
}

test('an image is known by the same fingerprint, and its size is read from a header that comes late', async () => {
  const [SEGMENT, FRAME] = [
    [0xff, 0xe1, 0xff, 0xfe],
    [0xff, 0xc0, 0, 17, 8, 0, 10, 0x23, 0x28],
  ]
  const bytes = file(200_000, [0xff, 0xd8, ...SEGMENT])
  bytes.set(SEGMENT, 2 + 65_536)
  bytes.set(FRAME, 2 + 2 * 65_536)
  const messages = [new Message({ role: 'user', content: [image(bytes)], trackingId: 'first' })]
  const { error, state } = await send(PROTOCOLS.bedrock, messages)
  assert.match(error.message, /it has 9000 pixels on one side/)
  assert.deepEqual(Object.values(state['belay:refused'].models), [['j58yXcnXD']])
})

test("a number in place of bytes does not stand for another message's media", async () => {
  const messages = [{ role: 'user', content: [image(6000)] }, fromUser(image(file(6000)))]
  const { error, body } = await send(PROTOCOLS.anthropic, messages)
  assert.deepEqual([error.message, body], ['A message holds media whose bytes are not a Uint8Array.', undefined])
})

test('a change to the bytes of a copy does not reach the original, even in a Buffer', async () => {
  const original = fromUser(image(Buffer.from(file(6000))))
  const before = await send(PROTOCOLS.chat, [original])
  const copy = original.clone()
  copy.content[0].source.bytes[3000] ^= 1
  assert.notEqual((await send(PROTOCOLS.chat, [copy])).body, before.body)
  assert.equal((await send(PROTOCOLS.chat, [original])).body, before.body)
})
