// Silence between two words is a dead connection, and gets far less time than silence anywhere else.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, InvokeModelStage, ModelRetryEvent } from 'belay-agents'
import { newEndpoint, Simulation } from '../../test-support/faults/simulation.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { PROTOCOLS, refusalResponse } from '../../test-support/providers/protocols.js'

const DAY_MS = 86_400_000

const ROUTES = {
  directly() {},
  'through middleware': (agent) => agent.addMiddleware(InvokeModelStage, (context, next) => next({ ...context })),
  'through an overridden stream'({ model }) {
    const { stream } = model
    model.stream = (messages, options) => stream.call(model, messages, { ...options })
  },
}

const indexOf = (frames, word) => frames.findIndex((frame) => Buffer.from(frame).includes(word))

/** Answers each request with the next of `replies`, and the rest with the last. `waits` has each attempt's time. */
async function setUp(t, protocol, replies, options) {
  const agent = new Agent({ model: await protocol.belay({ url: newEndpoint(), ...options }) })
  const page = new Simulation(t)
  page.respond = () => (replies.length > 1 ? replies.shift() : replies[0])(page)
  const waits = []
  agent.addHook(ModelRetryEvent, ({ error }) => waits.push([error.kind, page.now - page.requests.at(-1).atMs]))
  return { agent, waits, ask: async () => String(await page.settle(agent.invoke('Count.'))) }
}

for (const protocol of [...Object.values(PROTOCOLS), AI_SDK.chatV3, AI_SDK.responsesV4]) {
  const { wire } = protocol
  const text = wire.textReply('One, ', 'two, ', 'three.')
  const silentAfter =
    (frames, word, ms = DAY_MS) =>
    (page) =>
      page.stream(wire, frames, (index) => (index === indexOf(frames, word) + 1 ? ms : 0))
  const [dead, whole] = [silentAfter(text, 'One, '), (page) => page.stream(wire, text)]
  const stalls = (...seconds) => seconds.map((each) => ['stalled', each * 1000])

  describe(protocol.name, () => {
    for (const [route, arrange] of Object.entries(ROUTES)) {
      test(`${route}, it gets 45 s, then 180 s, then 600 s, and the next call 45 s again`, async (t) => {
        const { agent, waits, ask } = await setUp(t, protocol, [dead, dead, dead, dead, whole, dead, whole])
        arrange(agent)
        assert.deepEqual([await ask(), await ask()], ['One, two, three.', 'One, two, three.'])
        assert.deepEqual(waits, stalls(45, 180, 600, 600, 45))
      })
    }

    test('a server that always takes 100 s between two words finishes on its second attempt', async (t) => {
      const { waits, ask } = await setUp(t, protocol, [silentAfter(text, 'One, ', 100_000)])
      assert.deepEqual([await ask(), waits], ['One, two, three.', stalls(45)])
    })

    test('another failure before it does not make it longer, nor does a stall in the turn before', async (t) => {
      const refused = () => refusalResponse(protocol.refusals.server)
      const calls = (page) => page.stream(wire, wire.toolCallReply({ name: 'clock' }))
      const { waits, ask } = await setUp(t, protocol, [dead, calls, refused, dead, whole])
      await ask()
      assert.deepEqual(waits, [...stalls(45), [undefined, 0], ...stalls(45)])
    })

    test('stallTimeoutMs holds there too', async (t) => {
      const { waits, ask } = await setUp(t, protocol, [dead, dead, whole], { stallTimeoutMs: 100_000 })
      await ask()
      assert.deepEqual(waits, stalls(100, 100))
    })

    const toolCall = wire.toolCallReply({ name: 'clock', input: { city: 'Oslo' } })
    const afterText = [...text.slice(0, indexOf(text, 'One, ') + 1), ...toolCall.slice(indexOf(toolCall, 'clock'))]
    const elsewhere = {
      'before the first text': (page) => page.stream(wire, text, (at) => (at === indexOf(text, 'One, ') ? DAY_MS : 0)),
      'after only a blank line': silentAfter(wire.textReply('\n\n', 'One.'), '\\n\\n'),
      // Gemini's call comes whole, in the frame that ends the reply.
      ...(wire !== PROTOCOLS.google.wire && { 'in a tool call that follows text': silentAfter(afterText, 'clock') }),
    }
    for (const [place, reply] of Object.entries(elsewhere)) {
      test(`silence ${place} gets 600 s`, async (t) => {
        const { waits, ask } = await setUp(t, protocol, [reply, whole])
        await ask()
        assert.deepEqual(waits, stalls(600))
      })
    }

    if (wire.contentType.includes('event-stream')) {
      const cut = indexOf(text, 'One, ') + 1
      const pinged = [...text.slice(0, cut), ...Array(10).fill(': ping\n\n'), ...text.slice(cut)]
      test('keep-alives hold it open', async (t) => {
        const { waits, ask } = await setUp(t, protocol, [(page) => page.stream(wire, pinged, 40_000)])
        assert.deepEqual([await ask(), waits], ['One, two, three.', []])
      })

      test('and the 45 s count from the last of them', async (t) => {
        const dies = (page) => page.stream(wire, pinged, (at) => (at < cut ? 0 : at === cut ? 30_000 : DAY_MS))
        const { waits, ask } = await setUp(t, protocol, [dies, whole])
        await ask()
        assert.deepEqual(waits, stalls(75))
      })
    }
  })
}

const event = (data) => `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`
const gemini = (part) => event({ candidates: [{ content: { role: 'model', parts: [part] } }] })
const claude = (block) => event({ type: 'content_block_start', index: 1, content_block: block })
const item = (item) => event({ type: 'response.output_item.added', output_index: 1, item })

const AFTER_TEXT = [
  ['reasoning', PROTOCOLS.chat, event({ choices: [{ index: 0, delta: { reasoning_content: 'Hm' } }] })],
  ['reasoning', PROTOCOLS.google, gemini({ text: 'Hm', thought: true })],
  ['reasoning', PROTOCOLS.anthropic, claude({ type: 'thinking', thinking: '' })],
  ['reasoning', PROTOCOLS.responses, item({ type: 'reasoning', id: 'rs_1', summary: [] })],
  ['reasoning', AI_SDK.responsesV4, item({ type: 'reasoning', id: 'rs_1', summary: [] })],
  ...[PROTOCOLS.bedrock, PROTOCOLS.vercel].map((protocol) => [
    'reasoning',
    protocol,
    protocol.wire.event('contentBlockDelta', { contentBlockIndex: 1, delta: { reasoningContent: { text: 'Hm' } } }),
  ]),
  ["the provider's tool", PROTOCOLS.google, gemini({ executableCode: { language: 'PYTHON', code: 'pass' } })],
  ["the provider's tool", PROTOCOLS.anthropic, claude({ type: 'server_tool_use', id: 's', name: 'web_search' })],
  ["the provider's tool", PROTOCOLS.responses, item({ type: 'web_search_call', id: 'ws_1', status: 'in_progress' })],
  ["the provider's tool", AI_SDK.responsesV4, item({ type: 'web_search_call', id: 'ws_1', status: 'in_progress' })],
]

for (const [what, protocol, frame] of AFTER_TEXT) {
  test(`${protocol.name}: silence in ${what} after some text gets 600 s`, async (t) => {
    const { wire } = protocol
    const text = wire.textReply('One, ', 'two.')
    const frames = [...text.slice(0, indexOf(text, 'One, ') + 1), frame, '']
    const silent = (page) => page.stream(wire, frames, (index) => (index === frames.length - 1 ? DAY_MS : 0))
    const { waits, ask } = await setUp(t, protocol, [silent, (page) => page.hello(protocol)])
    assert.deepEqual([await ask(), waits], ['Hello', [['stalled', 600_000]]])
  })
}
