// Chat Completions, against recorded streams and against Strands.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CONVERSATIONS, toolSpecs, toolUse, user } from '../../test-support/providers/conversations.js'
import { call, testRecordings } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { testAgainstStrands, userTextAsString, videoNote } from '../../test-support/strands/providers.js'

const { chat } = PROTOCOLS
const { wire } = chat
const IN_SF = { location: 'San Francisco' }

const gives = (content, stopReason, totalTokens) => (seen) =>
  assert.deepEqual([seen.content, seen.stopReason, seen.usage?.totalTokens], [content, stopReason, totalTokens])

const deltaOf = (event) => event.choices[0]?.delta ?? {}
const TEXT = (event) => deltaOf(event).content

testRecordings(chat, {
  'alibaba-tool-call': gives([toolUse('call_eee11723464a4b9eb8cee71d', 'weather', IN_SF)], 'toolUse', 317),
  'anthropic-fallback-tool-call.sse'(seen, recorded) {
    gives([{ text: recorded(TEXT) }, toolUse('toolu_sanitized', 'read_file', { path: 'a.txt' })], 'toolUse')(seen)
  },
  'azure-model-router.1': (seen, recorded) => gives([{ text: recorded(TEXT) }], 'endTurn', 93)(seen),
  'deepseek-tool-call'({ content: [thought, { toolUse }], usage }, recorded) {
    const text = recorded((event) => deltaOf(event).reasoning_content)
    assert.equal(thought.reasoning.text, text)
    assert.deepEqual([toolUse.name, toolUse.input], ['weather', IN_SF])
    assert.deepEqual(usage, {
      inputTokens: 339,
      outputTokens: 83,
      totalTokens: 422,
      cacheReadInputTokens: 320,
      reasoningTokens: 39,
    })
  },
  'groq-tool-call': gives([toolUse('tk85n1k4m', 'weather')], 'toolUse', 225),
  'mistral-reasoning'(seen, recorded) {
    const thought = recorded((event) => TEXT(event)?.[0]?.thinking?.[0].text)
    const text = recorded((event) => TEXT(event)?.[0]?.text)
    gives([{ reasoning: { text: thought } }, { text }], 'endTurn', 56)(seen)
  },
  'mistral-tool-call': gives([toolUse('gSIMJiOkT', 'weather', IN_SF)], 'toolUse', 146),
})

const eachMessage =
  (adjust) =>
  ({ body }) =>
    body.messages.forEach(adjust)

testAgainstStrands(chat, {
  requests: {
    ...CONVERSATIONS,
    sampling: { options: { maxTokens: 9, temperature: 0, topP: 0.5, frequencyPenalty: -1.5, presencePenalty: 1 } },
    params: { options: { temperature: 1, params: { temperature: 0, seed: 7, model: 'no', stream_options: {} } } },
    'a cache key': { options: { cacheConfig: { cacheKey: 'k', ttl: '24h' } } },
    "the session's cache key": { options: { cacheConfig: { ttl: '1h' } }, agentMetadata: { sessionId: 's' } },
    'no cache key': { options: { cacheConfig: { cacheKey: false } }, agentMetadata: { sessionId: 's' } },
    'a cache key in params': { options: { cacheConfig: { cacheKey: 'k' }, params: { prompt_cache_key: 'p' } } },
  },
  requestDifferences: [
    userTextAsString,
    videoNote,
    {
      reason: 'Content beside tool calls is null where there is no text: some servers refuse an empty string.',
      adjust: eachMessage((message) => {
        if (message.tool_calls && message.content === '') message.content = null
      }),
    },
    {
      reason: 'Text blocks are joined by a line break, where Strands runs their words together.',
      only: ['several text blocks', 'a system prompt in blocks'],
      adjust: eachMessage((message) => {
        if (typeof message.content === 'string') message.content = message.content.replace('\n', '')
      }),
    },
    {
      reason: 'Reasoning goes back only where it came from. Strands sends it as part of the answer.',
      only: ['reasoning of unknown origin'],
      adjust: eachMessage((message) => {
        if (message.content === 'Hmm.Hi.') message.content = 'Hi.'
      }),
    },
  ],
  replies: {
    text: wire.textReply('Hel', 'lo é😀'),
    'a call': wire.toolCallReply({ name: 'weather', input: { city: 'Oslo' } }),
    'a filtered reply': wire.reply({ deltas: ['Well'], stopReason: 'content_filter' }),
    'an unknown finish reason': wire.reply({ deltas: ['Well'], stopReason: 'new_reason' }),
    'the token limit': wire.reply({ deltas: ['Well'], stopReason: 'length' }),
  },
})

test('text and all of several parallel calls are kept, which Strands does not do', async () => {
  const reply = wire.reply({ deltas: ['Checking.'], calls: [{ name: 'clock' }, { name: 'weather', input: IN_SF }] })
  const whole = [{ text: 'Checking.' }, toolUse('call_1', 'clock'), toolUse('call_2', 'weather', IN_SF)]
  assert.deepEqual((await call(chat, { reply })).content, whole)
  assert.notDeepEqual((await call(chat, { reply, sdk: 'strands' })).content, whole)
})

test('a reply with no finish reason is whole only with the opt-out', async () => {
  const reply = [wire.chunk({ content: 'Hi' }), wire.done]
  const { error } = await call(chat, { reply })
  assert.equal(error.kind, 'truncated')
  assert.match(error.message, /requireFinishReason/)
  gives([{ text: 'Hi' }], 'endTurn')(await call(chat, { reply, options: { requireFinishReason: false } }))
})

test('audio is sent as audio, and a text file as its text', async () => {
  const bytes = new TextEncoder().encode('é,b')
  const audio = { audio: { format: 'wav', source: { bytes } } }
  const messages = [user(audio, { document: { name: 'table', format: 'csv', source: { bytes } } })]
  const { request } = await call(chat, { conversation: { messages, toolSpecs } })
  assert.deepEqual(request.json.messages[0].content, [
    { type: 'input_audio', input_audio: { data: 'w6ksYg==', format: 'wav' } },
    { type: 'text', text: 'é,b' },
  ])
})
