import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls } from '../../test-support/agents/script.js'
import { seeded } from '../../test-support/random.js'
import { agree } from '../../test-support/strands/compare.js'

const { SlidingWindowConversationManager, ConversationManager, ContextWindowOverflowError, Message } = belay

const upTo = (limit) => Array.from({ length: limit + 1 }, (_, index) => index)
const long = (length) => 'é"\n0123456789'.repeat(length).slice(0, length)
const overflow = (sdk) => [boom(sdk.ContextWindowOverflowError)]
const say = (role, text) => ({ role, content: [{ text }] })
const exchanges = (count) => upTo(count - 1).flatMap((n) => [say('user', `q${n}`), say('assistant', `a${n}`)])

const SOURCES = [...[4, 5, 6].map((length) => ({ bytes: new Uint8Array(length) })), { location: { uri: 's3://a/b' } }]
const DOCUMENT_SOURCES = [
  ...SOURCES,
  { text: 'a' },
  { text: long(600) },
  { content: [{ text: 'a' }, { text: long(600) }] },
]
const RESULTS = [
  ...Array(12).fill({ text: 'ok' }),
  ...[450, 451, 5000].map((length) => ({ text: long(length) })),
  ...[448, 449].map((length) => ({ json: 'x'.repeat(length) })),
  { json: { rows: [long(400), 1.5e-7] } },
  ...[...SOURCES, { url: 'https://example.com/a' }].map((source) => ({ image: { format: 'png', source } })),
  ...SOURCES.map((source) => ({ video: { format: 'mp4', source } })),
  ...DOCUMENT_SOURCES.map((source) => ({ document: { name: 'a "b"', format: 'txt', source, context: 'c' } })),
]

/** Mostly well formed, with the odd missing reply, repeated prompt or pinned message. */
function randomHistory(pick) {
  const messages = []
  const add = (role, content) => messages.push({ role, content, trackingId: `m${messages.length}` })
  for (let steps = pick(upTo(10)); steps > 0; steps--) {
    const afterReply = messages.at(-1)?.role !== 'user'
    const step = pick(
      afterReply ? [...Array(9).fill('user'), 'tools'] : ['tools', 'tools', 'tools', 'assistant', 'assistant', 'user'],
    )
    if (step !== 'tools') {
      add(step, [{ text: 'words' }])
      if (pick(upTo(15)) === 0) messages.at(-1).metadata = { custom: { pinned: true } }
      continue
    }
    const ids = upTo(pick([0, 0, 1])).map((n) => `call${messages.length}-${n}`)
    add(
      'assistant',
      ids.map((toolUseId) => ({ toolUse: { name: 'a', toolUseId, input: {} } })),
    )
    const result = (toolUseId) => ({
      toolUseId,
      status: pick(['success', 'error']),
      content: [pick(RESULTS), pick(RESULTS)].slice(pick([0, 1, 1])),
    })
    add(
      'user',
      ids.map((id) => ({ toolResult: result(id) })),
    )
  }
  return messages
}

test('random histories shrink step by step as in Strands, until neither can go on', async () => {
  const { pick } = seeded(1)
  let reductions = 0
  for (let round = 0; round < 1500; round++) {
    const history = randomHistory(pick)
    const config = {
      windowSize: pick([...upTo(9), 40]),
      pinFirst: pick([0, 0, 0, ...upTo(5)]),
      shouldTruncateResults: pick([true, true, false]),
    }
    const overflowed = pick([true, true, false])
    const steps = await agree(
      (sdk) => {
        const manager = new sdk.SlidingWindowConversationManager(config)
        const agent = { messages: history.map((data) => sdk.Message.fromMessageData(structuredClone(data))) }
        const error = overflowed ? overflow(sdk)[0] : undefined
        const steps = []
        while (agent.messages.length > 0 && manager.reduce({ agent, error })) {
          steps.push(JSON.parse(JSON.stringify(agent.messages)))
          assert.ok(steps.length < 50, 'reducing never ends')
        }
        return steps
      },
      `round ${round}: ${JSON.stringify(config)}`,
    )
    reductions += steps.length
  }
  assert.ok(reductions > 1500, `only ${reductions} reductions were compared`)
})

test('over many invocations the history stays what it is in Strands', async () => {
  const { pick } = seeded(2)
  for (let round = 0; round < 30; round++) {
    const config = { windowSize: pick(upTo(8)), pinFirst: pick([0, 0, 1, 2, 3]) }
    const replies = upTo(12).map((n) =>
      pick([
        undefined,
        calls('a').map((step) => (step.start ? { ...step, start: { ...step.start, toolUseId: `id${n}` } } : step)),
      ]),
    )
    await agree(async (sdk) => {
      const conversationManager = new sdk.SlidingWindowConversationManager(config)
      const agent = agentOf(sdk, replies, { conversationManager, tools: [toolOf(sdk, 'a')] })
      const histories = []
      for (const n of upTo(5)) {
        await agent.invoke(`q${n}`)
        histories.push(transcript(agent.messages).join(' | '))
      }
      return histories
    }, JSON.stringify(config))
  }
})

test('by default the last 40 messages are kept, in the same array', async () => {
  const agent = agentOf(belay, [], { messages: exchanges(25) })
  const { messages } = agent
  await agent.invoke('hi')
  assert.equal(agent.messages, messages)
  assert.deepEqual([messages.length, transcript(messages)[0]], [40, 'user: q6'])
})

test('trimming after an invocation serialises no message', async (t) => {
  const agent = agentOf(belay, [], { messages: exchanges(25) })
  let toJSON
  const watch = () => {
    toJSON = t.mock.method(Message.prototype, 'toJSON')
  }
  agent.addHook(belay.AfterInvocationEvent, watch, { order: belay.HookOrder.SDK_FIRST })
  await agent.invoke('hi')
  assert.deepEqual([agent.messages.length, toJSON.mock.callCount()], [40, 0])
})

test('an overflow shortens a tool result, then drops messages, and the run goes on', async () => {
  const sent = await agree(async (sdk) => {
    const tools = [toolOf(sdk, 'a', () => long(9000))]
    const agent = agentOf(sdk, [calls('a'), overflow(sdk), overflow(sdk)], { tools, messages: exchanges(1) })
    assert.equal(String(await agent.invoke('hi')), 'done')
    return agent.model.requests
  })
  assert.deepEqual(
    sent.map((messages) => messages.length),
    [3, 5, 5, 3],
  )
  assert.match(JSON.stringify(sent[2]), /<truncated chars=\\"8600\\"\/>/)
})

test("a shortened result keeps its error and its message's metadata, and splits no emoji", () => {
  const error = boom()
  const result = new belay.ToolResultBlock({
    toolUseId: '1',
    status: 'error',
    content: [{ text: `a${'😀'.repeat(400)}` }],
    error,
  })
  const messages = [new Message({ role: 'user', content: [result], metadata: { custom: { a: 1 } } })]
  assert.ok(new SlidingWindowConversationManager().reduce({ agent: { messages }, error: overflow(belay)[0] }))
  const [{ content, metadata }] = messages
  assert.deepEqual([content[0].error, metadata], [error, { custom: { a: 1 } }])
  assert.match(content[0].content[0].text, /^a(😀){99}\n<truncated chars="402"\/>\n(😀){100}$/u)
})

test('when nothing more can go, the overflow is thrown and the history is put back', async () => {
  const agent = agentOf(belay, Array(99).fill(overflow(belay)), { messages: exchanges(12) })
  await assert.rejects(agent.invoke('hi'), ContextWindowOverflowError)
  assert.deepEqual(
    [agent.model.requests.length, transcript(agent.messages)],
    [13, [...transcript(exchanges(12)), 'user: hi']],
  )
})

test('the null manager neither trims nor recovers', async () => {
  const conversationManager = new belay.NullConversationManager()
  const agent = agentOf(belay, [overflow(belay)], { conversationManager, messages: exchanges(25) })
  await assert.rejects(agent.invoke('hi'), ContextWindowOverflowError)
  assert.deepEqual([agent.model.requests.length, agent.messages.length], [1, 51])
})

test("a subclass's async reduce gets the agent, the model and the error", async () => {
  const history = await agree(async (sdk) => {
    class LastOnly extends sdk.ConversationManager {
      name = 'last-only'
      async reduce({ agent, model, error }) {
        assert.ok(model === agent.model && error instanceof sdk.ContextWindowOverflowError)
        return agent.messages.splice(0, agent.messages.length - 1).length > 0
      }
    }
    const agent = agentOf(sdk, [overflow(sdk)], { conversationManager: new LastOnly(), messages: exchanges(3) })
    await agent.invoke('hi')
    return transcript(agent.messages)
  })
  assert.deepEqual(history, ['user: hi', 'assistant: done'])
})

test('recovery ends even if a manager only claims to shrink the history, or a hook refills it', async () => {
  class Boastful extends ConversationManager {
    name = 'boastful'
    reduce = () => true
  }
  const boasted = agentOf(belay, Array(99).fill(overflow(belay)), { conversationManager: new Boastful() })
  const refilled = agentOf(belay, Array(99).fill(overflow(belay)))
  refilled.addHook(belay.BeforeModelCallEvent, ({ agent }) => {
    agent.messages.push(Message.fromJSON(say('assistant', 'a')), Message.fromJSON(say('user', 'again')))
  })
  for (const agent of [boasted, refilled]) {
    await assert.rejects(agent.invoke('hi'), ContextWindowOverflowError)
    assert.equal(agent.model.requests.length, 4)
  }
})

test('options are checked by name', () => {
  const make = (config) => () => new SlidingWindowConversationManager(config)
  assert.throws(make({ windowSize: -1 }), /"windowSize" must be an integer of 0 or more, but got -1/)
  assert.throws(make({ windowsize: 5 }), /Did you mean "windowSize"/)
  assert.throws(make({ proactiveCompression: { compressionThreshold: 70 } }), /above 0 and at most 1, but got 70/)
  assert.throws(() => new belay.NullConversationManager({ proactiveCompression: 0.7 }), /must be true or false or/)
  assert.doesNotThrow(make({ proactiveCompression: false, windowSize: Number.POSITIVE_INFINITY }))
})
