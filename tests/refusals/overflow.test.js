// A history is shortened only where that helps.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  Agent,
  ModelRouter,
  SessionManager,
  SlidingWindowConversationManager,
  SummarizingConversationManager,
} from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { assistant, user } from '../../test-support/providers/conversations.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { assertAnswered, startPickyServer } from './picky-server.js'

const { chat } = PROTOCOLS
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
