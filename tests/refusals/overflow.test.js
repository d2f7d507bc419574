// A history is shortened only where that helps.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  Agent,
  ModelRouter,
  SessionManager,
  SlidingWindowConversationManager,
  SummarizingConversationManager,
  tool,
} from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { assistant, user } from '../../test-support/providers/conversations.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { assertAnswered, startPickyServer } from './picky-server.js'

const { chat, responses } = PROTOCOLS
const OVERFLOW = { message: 'prompt is too long' }
const history = (words = '') =>
  [1, 2, 3, 4, 5, 6].flatMap((n) => [user(`Question ${n}${words}`), assistant(`Answer ${n}`)])
const textsOf = ({ messages }) => messages.map(({ content }) => content[0].text)
const TWELVE = textsOf({ messages: history() })

for (const protocol of Object.values(PROTOCOLS)) {
  for (const durable of [false, true]) {
    test(`${protocol.name}: an overflow that no trim cures loses nothing, and names maxTokens (durable: ${durable})`, async (t) => {
      const server = await startPickyServer(t, protocol, () => OVERFLOW)
      const [storage, model] = [new InMemoryStorage(), await server.model({ maxTokens: 8192 })]
      const open = (messages) =>
        new Agent({ model, messages, sessionManager: new SessionManager({ storage, durable }) })
      const agent = open(history())
      await assert.rejects(agent.invoke('Hello'), {
        name: 'ContextWindowOverflowError',
        message: /maxTokens reserves 8192 .* lower maxTokens/,
      })
      const reloaded = open()
      await reloaded.initialize()
      assert.deepEqual(
        [textsOf(agent), textsOf(reloaded)],
        [
          [...TWELVE, 'Hello'],
          [...TWELVE, 'Hello'],
        ],
      )
    })
  }
}

test('a summary that did not help is undone', async (t) => {
  const [server, writer] = [await startPickyServer(t, chat, () => OVERFLOW), await startPickyServer(t, chat)]
  const conversationManager = new SummarizingConversationManager({
    model: await writer.model(),
    preserveRecentMessages: 2,
  })
  const agent = new Agent({ model: await server.model(), messages: history(), conversationManager })
  await assert.rejects(agent.invoke('Hello'), { name: 'ContextWindowOverflowError' })
  assert.ok(writer.requests.length > 0)
  assert.deepEqual(textsOf(agent), [...TWELVE, 'Hello'])
})

test('a cancel in mid-recovery loses nothing', async (t) => {
  const server = await startPickyServer(t, chat, () => (server.requests.length === 3 ? agent.cancel() : OVERFLOW))
  const agent = new Agent({ model: await server.model(), messages: history() })
  await agent.invoke('Hello')
  assert.deepEqual(textsOf(agent), [...TWELVE, 'Hello', 'Cancelled by user'])
})

test('a larger model that a router turns to gets the whole history', async (t) => {
  const [small, large] = [await startPickyServer(t, chat, () => OVERFLOW), await startPickyServer(t, chat)]
  const agent = new Agent({ model: new ModelRouter([await small.model(), await large.model()]), messages: history() })
  await assertAnswered(agent.invoke('Hello'))
  assert.equal(large.requests[0].json.messages.length, 13)
})

test('a system prompt that fills the window is named', async (t) => {
  const server = await startPickyServer(t, chat, () => OVERFLOW)
  const agent = new Agent({ model: await server.model(), systemPrompt: 'word '.repeat(4000) })
  await assert.rejects(agent.invoke('Hello'), /The system prompt and the tools take about 5000 /)
})

const LONG = 'word '.repeat(4000)
for (const [what, input, cause] of [
  ['prompt', LONG, /The latest message takes about 5000 /],
  ['document', [{ document: { name: 'log', format: 'txt', source: { text: LONG } } }], /has the document "log"/],
]) {
  test(`a ${what} that overflows by itself fails one run, and costs no earlier message`, async (t) => {
    const server = await startPickyServer(t, chat, (body) => body.length > 10_000 && OVERFLOW)
    const agent = new Agent({ model: await server.model(), messages: history() })
    await assert.rejects(agent.invoke(input), { name: 'ContextWindowOverflowError', message: cause })
    await assertAnswered(agent.invoke('Hello'))
    assert.equal(agent.messages.length, 15)
    assert.match(server.accepted.at(-1).body, /Question 1.*Left out here.*Hello/)
  })
}

test('nor does it when it is tried twice', async (t) => {
  const server = await startPickyServer(t, chat, (body) => body.length > 10_000 && OVERFLOW)
  const agent = new Agent({ model: await server.model(), messages: history() })
  for (const _ of [1, 2]) {
    await assert.rejects(agent.invoke(LONG), { name: 'ContextWindowOverflowError' })
    await assertAnswered(agent.invoke('Hello'))
  }
  assert.deepEqual(textsOf(agent).slice(0, 12), TWELVE)
})

test('nor after a photo that has more bytes than it', async (t) => {
  const server = await startPickyServer(t, chat, (body) => body.includes(LONG) && OVERFLOW)
  const photo = { image: { format: 'png', source: { bytes: new Uint8Array(100_000) } } }
  const messages = [...history(), user(photo), assistant('Seen.')]
  const agent = new Agent({ model: await server.model(), messages })
  await assert.rejects(agent.invoke(LONG), { name: 'ContextWindowOverflowError' })
  await assertAnswered(agent.invoke('Hello'))
  assert.match(server.accepted.at(-1).body, /Question 1.*image_url.*Left out here.*Hello/)
})

test('a stated contextWindowLimit is kept to, on a server that would cut in silence', async (t) => {
  const server = await startPickyServer(t, chat)
  const ask = async (prompt, conversationManager) => {
    const model = await server.model({ contextWindowLimit: 250 })
    await new Agent({ model, messages: history(' word'.repeat(80)), conversationManager }).invoke(prompt)
    return server.requests.at(-1).json.messages.length
  }
  assert.equal(await ask('Hello'), 5)
  assert.equal(await ask('Hello', new SlidingWindowConversationManager({ proactiveCompression: false })), 13)
  assert.equal(await ask(LONG), 13, 'where no trim makes it fit, nothing is dropped')
  assert.match(warnings().at(-1), /context_window_limit=<250> .* does not fit/)
})

for (const protocol of Object.values(AI_SDK)) {
  test(`${protocol.name}: a stated contextWindowLimit is kept to as well`, async (t) => {
    const server = await startPickyServer(t, protocol)
    const model = await server.model()
    model.updateConfig({ contextWindowLimit: 250 })
    await assertAnswered(new Agent({ model, messages: history(' word'.repeat(80)) }).invoke('Hello'))
    assert.equal(protocol.turns(server.requests[0].json).length, 5)
  })
}

const tools = Object.entries({ small: 'word '.repeat(100), huge: LONG }).map(([name, result]) =>
  tool({ name, description: 'Reads.', callback: () => result }),
)
const overflowing = (body) => body.length > 10_000 && OVERFLOW
const proactive = (config) => new SlidingWindowConversationManager({ proactiveCompression: true, ...config })

for (const [how, rules, contextWindowLimit] of [
  ['refuses it', [overflowing], undefined],
  ['would cut it in silence', [], 2000],
]) {
  test(`a tool result too large for the window costs no earlier turn, where the server ${how}`, async (t) => {
    const server = await startPickyServer(t, chat, ...rules)
    const agent = new Agent({ model: await server.model({ contextWindowLimit }), tools, messages: history() })
    for (const prompt of ['Call small', 'Call huge', 'Hello']) await assertAnswered(agent.invoke(prompt))
    assert.equal(agent.messages.length, 22)
    for (const { body } of server.accepted.slice(-2)) {
      assert.match(body, /Question 1.*(word ){100}.*Call huge.*<truncated chars=\\"19600/)
    }
  })
}

test('a result that fits once older turns have gone stays whole', async (t) => {
  const server = await startPickyServer(t, chat, (body) => body.includes(LONG) && /Question 2/.test(body) && OVERFLOW)
  const agent = new Agent({ model: await server.model(), tools, messages: history() })
  for (const prompt of ['Call small', 'Call huge']) await assertAnswered(agent.invoke(prompt))
  assert.equal(textsOf(agent)[0], 'Question 3')
  assert.ok(server.accepted.at(-1).body.includes(LONG))
})

test('a shortened result is put back too if the call gets no reply', async (t) => {
  const server = await startPickyServer(t, chat, () => server.requests.length > 3 && OVERFLOW)
  const agent = new Agent({ model: await server.model(), tools, messages: history() })
  await assertAnswered(agent.invoke('Call small'))
  await assert.rejects(agent.invoke('Call huge'), { name: 'ContextWindowOverflowError' })
  assert.equal(agent.messages.length, 19)
  assert.doesNotMatch(JSON.stringify(agent.messages), /truncated/)
})

for (const [how, rules] of [
  ['refused', [overflowing]],
  ['cut in silence', []],
]) {
  for (const isProactive of [false, true]) {
    test(`under a stated window, a paste that is ${how} costs no earlier turn (proactive: ${isProactive})`, async (t) => {
      const server = await startPickyServer(t, chat, ...rules)
      const model = await server.model({ contextWindowLimit: 2000 })
      const agent = new Agent({
        model,
        messages: history(),
        conversationManager: isProactive ? proactive() : undefined,
      })
      const pasted = agent.invoke(LONG)
      await (rules.length > 0 ? assert.rejects(pasted, { name: 'ContextWindowOverflowError' }) : pasted)
      assert.ok(server.requests.at(-1).body.includes(LONG), 'the prompt that is being answered is never shortened')
      for (const _ of [1, 2, 3]) await assertAnswered(agent.invoke('Hello'))
      assert.deepEqual(textsOf(agent).slice(0, 12), TWELVE)
      assert.match(server.accepted.at(-1).body, /Question 1.*<truncated chars=\\"19600.*Hello/)
    })
  }
}

test('the store still shows all of a paste that has been shortened, also after a reload', async (t) => {
  const server = await startPickyServer(t, chat)
  const [storage, model] = [new InMemoryStorage(), await server.model({ contextWindowLimit: 2000 })]
  for (const prompts of [['Hello', LONG, 'Hello'], ['Hello']]) {
    const agent = new Agent({ model, sessionManager: new SessionManager({ storage }) })
    const store = getAgentStore(agent)
    for (const prompt of prompts) await store.send(prompt)
    assert.match(textsOf(agent)[2], /<truncated/)
    assert.ok(JSON.stringify(store.getSnapshot().messages[2]).includes(LONG.trim()))
  }
})

test('a paste that is pinned is never shortened', async (t) => {
  const server = await startPickyServer(t, chat)
  const model = await server.model({ contextWindowLimit: 2000 })
  const messages = [user(LONG), assistant('Read.')]
  const agent = new Agent({ model, messages, conversationManager: proactive({ pinFirst: 1 }) })
  await assertAnswered(agent.invoke('Hello'))
  assert.equal(textsOf(agent)[0], LONG)
})

/** A stateful chat of one turn and 2,000 tokens. Set `server.isFull` to fill its window. */
async function startStatefulChat(t, settings, ...rules) {
  const isTooLong = (body, { truncation }) => truncation !== 'auto' && (server.isFull || body.length > 10_000)
  const frames = responses.wire.textReply('Done.').map((frame) => frame.replace(/(?<="total_tokens":)\d+/, 2000))
  const answer = (body, json) => (isTooLong(body, json) ? OVERFLOW : server.requests.length === 1 && { frames })
  const server = await startPickyServer(t, responses, ...rules, answer)
  const model = await server.model({ stateful: true, ...settings })
  const agent = new Agent({ model })
  await assertAnswered(agent.invoke('Hello'))
  return { server, model, agent }
}

test('a stateful chat that outgrows its window has the server drop its oldest turns, also after a reload', async (t) => {
  const { server, model, agent } = await startStatefulChat(t)
  server.isFull = true
  await assertAnswered(agent.invoke('Hello'))
  await assertAnswered(new Agent({ model, modelState: agent.modelState.getAll() }).invoke('Hello'))
  assert.deepEqual(
    server.requests.slice(1).map(({ json }) => `${json.previous_response_id} ${json.truncation}`),
    ['resp_1 undefined', 'resp_1 auto', 'resp_1 auto'],
  )
  assert.ok(warnings().some((line) => line.includes('the server may drop its oldest turns')))
})

test('so does one whose stored state has no count of tokens', async (t) => {
  const { server, model } = await startStatefulChat(t)
  server.isFull = true
  const openCalls = { version: 1, responseId: 'resp_old', ids: [] }
  const modelState = { responseId: 'resp_old', 'belay:openai-open-calls': openCalls }
  await assertAnswered(new Agent({ model, modelState }).invoke('Hello'))
})

for (const [what, input] of [
  ['prompt', LONG],
  ['document', [{ document: { name: 'log', format: 'txt', source: { text: LONG } } }]],
]) {
  for (const isFull of [false, true]) {
    test(`a ${what} that overflows by itself costs a stateful chat no turn (full: ${isFull})`, async (t) => {
      const { server, agent } = await startStatefulChat(t)
      server.isFull = isFull
      await assert.rejects(agent.invoke(input), { name: 'ContextWindowOverflowError' })
      await assertAnswered(agent.invoke('Hello'))
      const { body, json } = server.accepted.at(-1)
      assert.match(body, /Left out here.*Hello/)
      assert.equal(json.previous_response_id, 'resp_1')
      assert.ok(server.requests.every(({ body, json }) => !(body.includes(LONG) && json.truncation)))
    })
  }
}

test("an app's own truncation setting holds", async (t) => {
  const { server, agent } = await startStatefulChat(t, { params: { truncation: 'disabled' } })
  server.isFull = true
  await assert.rejects(agent.invoke('Hello'), { name: 'ContextWindowOverflowError' })
  assert.ok(server.requests.every(({ json }) => json.truncation === 'disabled'))
})

test('a server that refuses truncation is not asked again', async (t) => {
  const unknown = (_, { truncation }) => truncation && { message: "Unknown parameter: 'truncation'." }
  const { server, agent } = await startStatefulChat(t, {}, unknown)
  server.isFull = true
  await assert.rejects(agent.invoke('Hello'))
  server.isFull = false
  await assertAnswered(agent.invoke('Hello'))
  assert.equal(server.requests.filter(({ json }) => json.truncation).length, 1)
})
