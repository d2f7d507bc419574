import assert from 'node:assert/strict'
import { beforeEach, test } from 'node:test'
import { Agent, Message, SlidingWindowConversationManager, tool } from 'belay-agents'
import { AnthropicModel } from 'belay-agents/models/anthropic'
import { logs, warnings } from '../../test-support/logs.js'
import {
  block,
  message,
  PAUSED,
  SEARCH,
  SEARCH_RESULT,
  SEARCH_TOOL,
  text,
} from '../../test-support/providers/anthropic-fixtures.js'
import { toolSpecs, user, VIDEO } from '../../test-support/providers/conversations.js'
import { call, drain, plain, stubFetch, testRecordings } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS, STUB_URL } from '../../test-support/providers/protocols.js'
import { onBoth } from '../../test-support/strands/compare.js'

const { anthropic } = PROTOCOLS
const { wire } = anthropic

beforeEach(() => {
  logs.length = 0
})

const kinds = (content) => content.map((block) => Object.keys(block)[0])
const counts = ({ inputTokens, outputTokens, totalTokens }) => [inputTokens, outputTokens, totalTokens]

const TEXT = (event) => event.delta?.text

testRecordings(anthropic, {
  'anthropic-text'({ content, stopReason, usage }, recorded) {
    assert.equal(content[0].text, recorded(TEXT))
    assert.deepEqual([stopReason, counts(usage)], ['endTurn', [12, 30, 42]])
  },
  'anthropic-json-tool.2'({ content, stopReason }) {
    const elements = [{ location: 'San Francisco', temperature: 58, condition: 'sunny' }]
    assert.deepEqual(
      [stopReason, kinds(content), content[1].toolUse.input],
      ['toolUse', ['text', 'toolUse'], { elements }],
    )
  },
  'anthropic-tool-no-args'({ content }) {
    assert.deepEqual([content[1].toolUse.name, content[1].toolUse.input], ['updateIssueList', {}])
  },
  'anthropic-clear-thinking.1'({ content: [{ reasoning }, answer] }, recorded) {
    const [text, signature] = [recorded(({ delta }) => delta?.thinking), recorded(({ delta }) => delta?.signature)]
    assert.deepEqual([reasoning.text, reasoning.signature, answer.text], [text, signature, recorded(TEXT)])
  },
  'anthropic-mcp.1'({ content, stopReason, usage, message }) {
    assert.deepEqual([kinds(content), stopReason, counts(usage)], [['text'], 'endTurn', [1250, 83, 1333]])
    assert.deepEqual(message.metadata.custom.belay.replay.layout[0].input, { message: 'hello world' })
  },
  'anthropic-refusal'({ content, stopReason, events }) {
    assert.deepEqual([content, stopReason], [[], 'refusal'])
    assert.equal(events.at(-1).additionalModelResponseFields.stop_details.category, 'cyber')
  },
  'spliced-message-start'({ error }) {
    assert.equal(error.kind, 'truncated')
    assert.match(error.message, /second reply/)
  },
})

test('a request has only the headers that a page may send', async () => {
  const { request } = await call(anthropic, { options: { key: ` ${DUMMY_KEY}\n`, betas: ['one', 'two'] } })
  assert.deepEqual(request.headers, {
    'anthropic-beta': 'one,two',
    'anthropic-dangerous-direct-browser-access': 'true',
    'anthropic-version': '2023-06-01',
    'content-type': 'application/json',
    'x-api-key': DUMMY_KEY,
  })
})

test('a base URL works however much of the path is on it', async () => {
  for (const path of ['', '/', '/v1', '/v1/', '/v1/messages']) {
    const { request } = await call(anthropic, { options: { url: `${STUB_URL}/proxy${path}` } })
    assert.equal(request.url, `${STUB_URL}/proxy/v1/messages`)
  }
})

test("clientConfig's key, token, headers and query are sent", async () => {
  const fetch = stubFetch(anthropic, wire.textReply('Hi'))
  const clientConfig = {
    baseURL: STUB_URL,
    fetch,
    apiKey: async () => DUMMY_KEY,
    authToken: 'dummy-token',
    defaultHeaders: { 'X-Team': 'a', 'anthropic-version': null },
    defaultQuery: { beta: 'true' },
  }
  await drain(new AnthropicModel({ clientConfig }))
  const [{ url, headers }] = fetch.requests
  assert.equal(url, `${STUB_URL}/v1/messages?beta=true`)
  assert.deepEqual(
    [headers['x-api-key'], headers.authorization, headers['x-team'], headers['anthropic-version']],
    [DUMMY_KEY, 'Bearer dummy-token', 'a', undefined],
  )
})

test("a key is needed for Anthropic's endpoint and not for one's own", async () => {
  const fetch = stubFetch(anthropic, wire.textReply('Hi'))
  assert.throws(() => new AnthropicModel({ clientConfig: { fetch } }), /apiKey/)
  const { content } = await drain(new AnthropicModel({ clientConfig: { baseURL: STUB_URL, fetch } }))
  assert.deepEqual([content, fetch.requests[0].headers['x-api-key']], [[{ text: 'Hi' }], undefined])
})

test('a bad option is refused at construction, by name', async () => {
  for (const [options, complaint] of [
    [{ maxTokens: 0 }, /"maxTokens" must be .* but got 0/],
    [{ temperature: '1' }, /"temperature" must be .* but got "1"/],
    [{ betas: 'one' }, /"betas" must be an array/],
    [{ anthropicTools: ['web_search'] }, /"anthropicTools\[0\]" must be an object/],
    [{ cacheConfig: { ttl: 300 } }, /"cacheConfig.ttl" must be/],
    [{ topp: 1 }, /Did you mean "topP"/],
    [{ client: {} }, /"client" is not supported.*clientConfig/],
    [{ clientConfig: { profile: 'work' } }, /"clientConfig.profile" is not supported.*apiKey/],
  ]) {
    await assert.rejects(anthropic.belay({ fetch: stubFetch(anthropic), ...options }), complaint)
  }
})

test('getConfig gives what Strands gives, before and after an update', async () => {
  const configs = async (sdk) => {
    const model = await anthropic[sdk]({ fetch: stubFetch(anthropic), modelId: 'claude-haiku-4-5', temperature: 0 })
    const before = plain(model.getConfig())
    model.updateConfig({ modelId: 'claude-opus-4-6', maxTokens: 5 })
    return [before, plain(model.getConfig())]
  }
  assert.deepEqual(await configs('belay'), await configs('strands'))
})

test('content that Anthropic cannot take is warned of once', async () => {
  const conversation = { messages: [user('What happens?', VIDEO, VIDEO)] }
  await call(anthropic, { conversation })
  assert.equal(warnings().filter((line) => /Anthropic cannot take video/.test(line)).length, 1)
})

test('tokens are counted by Anthropic when asked for, as Strands asks, and estimated if that fails', async () => {
  const count = async (sdk, useNativeTokenCount, reply) => {
    const fetch = stubFetch(anthropic, reply)
    const model = await anthropic[sdk]({ fetch, useNativeTokenCount, temperature: 1 })
    const tokens = await model.countTokens([Message.fromMessageData(user('Hello'))], { systemPrompt: 'Hi', toolSpecs })
    return { tokens, sent: fetch.requests.map(({ url, json }) => ({ url, json })) }
  }
  const counted = () => Response.json({ input_tokens: 4321 })
  const native = await count('belay', true, counted)
  assert.equal(native.tokens, 4321)
  assert.deepEqual(native, await count('strands', true, counted))

  const estimate = await count('belay', false, counted)
  assert.deepEqual(estimate.sent, [])
  assert.equal((await count('belay', true, new Response('', { status: 404 }))).tokens, estimate.tokens)
})

const paused = message(PAUSED, { stop_reason: 'pause_turn' })
const resumed = message([block(SEARCH_RESULT), text('It rains.')])

test('a paused turn is carried on as Strands does, and comes out as one reply', async () => {
  const run = async (library, sdk) => {
    const fetch = stubFetch(anthropic, paused, resumed)
    const { content, stopReason, usage } = await drain(await anthropic[sdk]({ fetch }), undefined, library)
    return { content, stopReason, usage, bodies: fetch.requests.map(({ json }) => json) }
  }
  const [ours, theirs] = await onBoth(run)
  assert.deepEqual(ours.content, [{ text: 'Searching.' }, { text: 'It rains.' }])
  assert.deepEqual(counts(ours.usage), [20, 10, 30])
  assert.deepEqual(ours, theirs)
})

test('a turn that is paused for ever fails after ten continuations', async () => {
  const fetch = stubFetch(anthropic, ...Array(20).fill(paused))
  const { error } = await drain(await anthropic.belay({ fetch }))
  assert.match(error.message, /10 continuations/)
  assert.deepEqual([fetch.requests.length, error.isRetryable], [11, false])
})

test('a continuation that is cut starts the turn again, and its first part is not kept twice', async () => {
  const fetch = stubFetch(anthropic, paused, resumed.slice(0, -1), paused, resumed)
  const agent = new Agent({ model: await anthropic.belay({ fetch }) })
  const { lastMessage } = await agent.invoke('Weather?')
  assert.deepEqual(plain(lastMessage).content, [{ text: 'Searching.' }, { text: 'It rains.' }])
  assert.equal(fetch.requests[2].body, fetch.requests[0].body)
})

test('a server-side tool is never run by us, and its blocks go back after a trip through JSON', async () => {
  const fetch = stubFetch(anthropic, paused, resumed, wire.textReply('Yes.'))
  const model = await anthropic.belay({ fetch, anthropicTools: [SEARCH_TOOL] })
  const namesake = tool({ name: 'web_search', description: 'Ours', callback: () => assert.fail('It was run.') })
  const first = new Agent({ model, tools: [namesake] })
  await first.invoke('Weather?')
  assert.equal(first.messages.length, 2)

  await new Agent({ model, messages: plain(first.messages) }).invoke('Sure?')
  assert.deepEqual(fetch.requests[2].json.messages[1].content, [
    { type: 'text', text: 'Searching.' },
    SEARCH,
    SEARCH_RESULT,
    { type: 'text', text: 'It rains.' },
  ])
})

/** Signs its thinking with all that came before it, and refuses a block whose signature no longer fits. */
function bindingServer({ json: { messages } }) {
  const sign = (prefix) => Buffer.from(JSON.stringify(prefix)).toString('base64')
  const stale = messages.findIndex(({ content }, index) =>
    content.some(({ signature }) => signature && signature !== sign(messages.slice(0, index))),
  )
  if (stale < 0) return wire.reply({ reasoning: { text: 'Hmm.\n', signature: sign(messages) }, deltas: ['Done.'] })
  const complaint = `messages.${stale}.content.0: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`
  return Response.json({ type: 'error', error: { type: 'invalid_request_error', message: complaint } }, { status: 400 })
}

test('thinking that is bound to a changed conversation is dropped, stays dropped, and later thinking is kept', async () => {
  const fetch = stubFetch(anthropic, ...Array(9).fill(bindingServer))
  const agent = new Agent({ model: await anthropic.belay({ fetch, modelId: 'claude-opus-5-5' }) })
  for (const prompt of ['One', 'Two', 'Three']) await agent.invoke(prompt)
  agent.messages[2] = Message.fromMessageData(user('Two, edited'))
  for (const prompt of ['Four', 'Five']) await agent.invoke(prompt)

  const thoughts = ({ json }) =>
    json.messages.flatMap(({ role, content }) => (role === 'user' ? [] : content[0].signature ? 't' : '-')).join('')
  assert.deepEqual(fetch.requests.map(thoughts), ['', 't', 'tt', 'ttt', 't--', 't--t'])
  assert.equal(agent.messages.filter(({ content }) => content[0].type === 'reasoningBlock').length, 5)
})

test('a sliding window never ends a conversation whose thinking is bound', async () => {
  const fetch = stubFetch(anthropic, ...Array(16).fill(bindingServer))
  const conversationManager = new SlidingWindowConversationManager({ windowSize: 4 })
  const agent = new Agent({ model: await anthropic.belay({ fetch, modelId: 'claude-opus-5-5' }), conversationManager })
  for (let turn = 0; turn < 8; turn++) assert.equal((await agent.invoke(`Turn ${turn}`)).stopReason, 'endTurn')
  assert.ok(agent.modelState.get('belay:rejectedReasoning').replies.length <= 2)
})
