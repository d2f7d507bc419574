// Refusals that do not look like one of content: a reply that a filter stopped, a 403, a bare 500.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { z } from 'zod'
import { warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { assistant, user } from '../../test-support/providers/conversations.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { assertAnswered, assertHolds, image, mark, refusing, startPickyServer } from './picky-server.js'

const { anthropic, bedrock, chat, google, responses } = PROTOCOLS
const FILTERS = new Map([
  [anthropic.wire, 'refusal'],
  [bedrock.wire, 'content_filtered'],
  [chat.wire, 'content_filter'],
  [google.wire, 'PROHIBITED_CONTENT'],
  [responses.wire, 'content_filter'],
])
const BLOCKED = /^(refusal|contentFiltered)$/

const blocking =
  ({ wire }, deltas = []) =>
  (body) =>
    body.includes('forbidden') && { frames: wire.reply({ deltas, stopReason: FILTERS.get(wire) }) }
const tools = [tool({ name: 'read', description: 'Reads.', callback: () => 'forbidden' })]
const kept = () => [user('Kept'), assistant('Yes.')]

for (const protocol of Object.values({ ...PROTOCOLS, ...AI_SDK })) {
  describe(protocol.name, () => {
    test('a prompt that a filter blocks costs one run, also across a reload', async (t) => {
      const server = await startPickyServer(t, protocol, blocking(protocol))
      const storage = new InMemoryStorage()
      const open = async () =>
        new Agent({ model: await server.model(), sessionManager: new SessionManager({ storage }) })
      const first = await open()
      await assertAnswered(first.invoke('Kept'))
      assert.match((await first.invoke('Something forbidden')).stopReason, BLOCKED)
      const agent = await open()
      await assertAnswered(agent.invoke('Hello'))
      assert.match(server.accepted.at(-1).body, /Kept.*Done.*Left out here.*Hello/)
      assert.equal(agent.messages[2].content[0].text, 'Something forbidden')
    })

    test("a tool's result that a filter blocks costs one run", async (t) => {
      const server = await startPickyServer(t, protocol, blocking(protocol))
      const agent = new Agent({ model: await server.model(), tools })
      assert.match((await agent.invoke('Call read')).stopReason, BLOCKED)
      await assertAnswered(agent.invoke('Hello'))
      assert.match(server.accepted.at(-1).body, /Call read.*Left out here.*Hello/)
    })

    test('a turn whose reply had begun is left out only once the next is blocked too', async (t) => {
      const server = await startPickyServer(t, protocol, blocking(protocol, ['Well']))
      const agent = new Agent({ model: await server.model(), messages: kept() })
      await agent.invoke('Something forbidden')
      assert.match((await agent.invoke('Go on')).stopReason, BLOCKED)
      await assertAnswered(agent.invoke('Hello'))
      assert.match(server.accepted.at(-1).body, /Kept.*Yes.*Left out here.*Go on.*Hello/)
    })

    test('an earlier call that is refused is left out, and its result is told in words', async (t) => {
      const server = await startPickyServer(t, protocol, refusing('"call1"'), refusing('"functionCall"'))
      const messages = [
        user('Kept'),
        assistant({ toolUse: { name: 'read', toolUseId: 'call1', input: {} } }),
        user({ toolResult: { toolUseId: 'call1', status: 'success', content: [{ text: 'Seven' }] } }),
        assistant('Yes.'),
      ]
      const agent = new Agent({ model: await server.model(), messages, tools })
      await assert.rejects(agent.invoke('Hi'), /HTTP 400/)
      await assertAnswered(agent.invoke('Hello'))
      assert.match(server.accepted.at(-1).body, /Kept.*a call of the tool.*Seven.*Yes.*Hi.*Hello/)
    })
  })
}

test('another model still gets a prompt that one has blocked', async (t) => {
  const frames = [google.wire.event({ promptFeedback: { blockReason: 'SAFETY' } })]
  const [strict, lax] = [await startPickyServer(t, google, () => ({ frames })), await startPickyServer(t, chat)]
  const first = new Agent({ model: await strict.model() })
  assert.equal((await first.invoke('Something forbidden')).stopReason, 'contentFiltered')
  await assertAnswered(new Agent({ model: await lax.model(), messages: first.messages }).invoke('Hello'))
  assert.match(lax.accepted[0].body, /forbidden/)
})

test('a blocked prompt fails one run of an agent with structured output', async (t) => {
  const answer = anthropic.wire.toolCallReply({ name: 'strands_structured_output', input: { n: 1 } })
  const server = await startPickyServer(t, anthropic, blocking(anthropic), () => ({ frames: answer }))
  const agent = new Agent({ model: await server.model(), structuredOutputSchema: z.object({ n: z.number() }) })
  await assert.rejects(agent.invoke('Something forbidden'), { name: 'StructuredOutputError' })
  assert.deepEqual((await agent.invoke('Hello')).structuredOutput, { n: 1 })
})

test('a prompt that is refused with a 403 fails one run', async (t) => {
  const server = await startPickyServer(t, chat, refusing('forbidden', 'Your input was flagged', 403))
  const agent = new Agent({ model: await server.model(), messages: kept() })
  await assert.rejects(agent.invoke('Something forbidden'), /HTTP 403/)
  await assertAnswered(agent.invoke('Hello'))
  assert.match(server.accepted.at(-1).body, /Kept.*Yes.*Left out here.*Hello/)
})

test('a 401 is never blamed on content', async (t) => {
  const server = await startPickyServer(t, chat, () => ({ status: 401, message: 'Bad key in the config file' }))
  await assert.rejects(new Agent({ model: await server.model() }).invoke([image('a')]), /HTTP 401/)
  assert.equal(server.requests.length, 1)
})

test('a picture that gets a bare 500 is found once a run has failed', async (t) => {
  const server = await startPickyServer(t, chat, refusing(mark('b'), 'Internal Server Error', 500))
  const messages = [user(image('a')), assistant('Seen.'), user(image('b')), assistant('Seen.')]
  const agent = new Agent({ model: await server.model(), messages, retryStrategy: null })
  await assert.rejects(agent.invoke('Hi'), /HTTP 500/)
  await assertAnswered(agent.invoke('Hello'))
  assertHolds(server.accepted.at(-1), ['a'], ['b'])
})

test('a 500 that comes and goes is blamed on nothing', async (t) => {
  const server = await startPickyServer(t, chat, () => server.requests.length % 2 === 1 && { status: 500 })
  const messages = [user(image('a')), assistant('Seen.'), user('Hi')]
  const agent = new Agent({ model: await server.model(), messages, retryStrategy: null })
  await assertAnswered(agent.invoke('Hello'))
  assert.doesNotMatch(server.accepted.at(-1).body, /Left out here/)
})

test('a cache point that is refused fails one run', async (t) => {
  const server = await startPickyServer(t, bedrock, refusing('cachePoint'))
  const agent = new Agent({ model: await server.model() })
  await assert.rejects(agent.invoke([{ text: 'Kept' }, { cachePoint: { cacheType: 'default' } }]), /HTTP 400/)
  await assertAnswered(agent.invoke('Hello'))
  assert.match(server.accepted.at(-1).body, /Kept/)
})

test('a server that keeps the conversation is not asked to follow a blocked reply', async (t) => {
  const frames = responses.wire.reply({ stopReason: 'content_filter', id: 'resp_blocked' })
  const server = await startPickyServer(t, responses, (body) => /forbidden|resp_blocked/.test(body) && { frames })
  const agent = new Agent({ model: await server.model({ stateful: true }) })
  await assertAnswered(agent.invoke('Kept'))
  assert.match((await agent.invoke('Something forbidden')).stopReason, BLOCKED)
  await assertAnswered(agent.invoke('Hello'))
  assert.equal(server.accepted.at(-1).json.previous_response_id, 'resp_1')
})

for (const [status, message] of [
  [400, "Previous response with id 'resp_1' not found."],
  [404, "Response with id 'resp_1' not found."],
]) {
  test(`a conversation that its server has lost starts afresh, after a ${status}`, async (t) => {
    for (const [lost, sent] of [
      ['resp_old', /Left out here: earlier turns.*Call read/],
      ['resp_1', /Left out here: earlier turns.*Call read.*"function_call".*forbidden/],
    ]) {
      const server = await startPickyServer(t, responses)
      const isLost = (json) => json.previous_response_id === lost && server.accepted.length < 2
      server.rules.push((_, json) => isLost(json) && { status, message })
      const model = await server.model({ stateful: true })
      const agent = new Agent({ model, tools, modelState: { responseId: 'resp_old' } })
      await assertAnswered(agent.invoke('Call read'))
      assert.match(server.accepted.find(({ json }) => !json.previous_response_id).body, sent)
      await assertAnswered(agent.invoke('Hello'))
      assert.equal(server.accepted.at(-1).json.previous_response_id, 'resp_1')
      assert.doesNotMatch(server.accepted.at(-1).body, /Left out here/)
    }
    assert.ok(warnings().some((line) => line.includes('no longer has this conversation')))
  })
}

test('a schema that gets a 500 goes in words', async (t) => {
  const message = 'JSON schema conversion failed:\nUnrecognized schema: {"default":10}'
  const server = await startPickyServer(t, chat, refusing('{"default":10}', message, 500))
  const inputSchema = { type: 'object', properties: { count: { default: 10 } } }
  const news = tool({ name: 'news', description: 'Lists news.', inputSchema, callback: () => 'None today' })
  const agent = new Agent({ model: await server.model(), tools: [...tools, news], retryStrategy: null })
  await assertAnswered(agent.invoke('Call news'))
  assert.match(server.accepted.at(-1).body, /None today/)
  assert.equal(server.accepted.at(-1).body.match(/must fit this JSON Schema/g).length, 1)
})

test("text that outgrows a proxy's limit fails no run, and the oldest makes way", async (t) => {
  const tooLarge = { status: 413, message: 'Request Entity Too Large' }
  const server = await startPickyServer(t, chat, (body) => body.length > 10_000 && tooLarge)
  const words = 'word '.repeat(400)
  const page = tool({ name: 'page', description: 'Reads.', callback: (_, { toolUse }) => words + toolUse.toolUseId })
  const agent = new Agent({ model: await server.model(), tools: [page] })
  for (let turn = 1; turn <= 6; turn++) {
    await assertAnswered(agent.invoke(`Turn ${turn}. ${words} Call page`))
    const [prompt, , result] = server.accepted.at(-1).json.messages.slice(-3)
    assert.deepEqual([prompt.content.slice(0, 6), result.content.slice(0, 4)], [`Turn ${turn}`, 'word'])
  }
  assert.doesNotMatch(server.accepted.at(-1).body, /Turn 1/)
  assert.equal(agent.messages.length, 24)
})
