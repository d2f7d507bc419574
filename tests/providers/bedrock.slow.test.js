// Bedrock against things that we did not write: recorded streams, and Strands on the AWS SDK.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  assistant,
  CACHE_POINT,
  CONVERSATIONS,
  DOCUMENT,
  IMAGE,
  leftOut,
  toolResult,
  toolSpecs,
  toolUse,
  user,
} from '../../test-support/providers/conversations.js'
import { assertCutsFail, assertSplitsAgree, call, testRecordings } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { testAgainstStrands } from '../../test-support/strands/providers.js'

const { bedrock } = PROTOCOLS
const { event } = bedrock.wire

const calls = (content) => content.flatMap(({ toolUse }) => (toolUse ? [[toolUse.name, toolUse.input]] : []))

const TEXT = (event) => event.contentBlockDelta?.delta.text
const reasoned = (part) => (event) => event.contentBlockDelta?.delta.reasoningContent?.[part]

testRecordings(bedrock, {
  'amazon-bedrock-reasoning'({ content: [{ reasoning }, { text }], message, stopReason, usage }, recorded) {
    assert.equal(reasoning.text, recorded(reasoned('text')))
    assert.equal(reasoning.signature, recorded(reasoned('signature')))
    assert.equal(text, recorded(TEXT))
    assert.equal(stopReason, 'endTurn')
    assert.deepEqual(usage, { inputTokens: 51, outputTokens: 94, totalTokens: 145 })
    assert.equal(message.metadata.custom.belay.provider, 'bedrock')
  },
  'amazon-bedrock-tool-call.1'({ content, stopReason, usage }) {
    assert.deepEqual(content, [toolUse('tool-use-id', 'test-tool', { value: 'Sparkle Day' })])
    assert.deepEqual([stopReason, usage.totalTokens], ['toolUse', 170])
  },
  'amazon-bedrock-tool-no-args'({ content }, recorded) {
    assert.deepEqual(content, [{ text: recorded(TEXT) }, toolUse('tool-use-id', 'updateIssueList')])
  },
  'amazon-bedrock-json-tool-text-then-weather-then-json.1'({ content }, recorded) {
    assert.equal(content[0].text, recorded(TEXT))
    assert.deepEqual(calls(content), [
      ['weather', { location: 'San Francisco' }],
      ['weather', { location: 'London' }],
    ])
  },
})

const GUARDRAIL = { guardrailIdentifier: 'g1', guardrailVersion: 'DRAFT' }
const THINKING = { additionalRequestFields: { thinking: { type: 'enabled', budget_tokens: 1024 }, top_k: 5 } }
const NOVA = 'us.amazon.nova-lite-v1:0'
const bytes = new Uint8Array([1, 2, 3])
const toolTurn = CONVERSATIONS['a text result']
const cached = (cacheConfig, rest) => ({ ...toolTurn, systemPrompt: 'Be brief.', options: { cacheConfig }, ...rest })
const cited = (location) => ({
  citations: {
    citations: [{ location, source: 's', title: 't', sourceContent: [{ text: 'Quoted' }] }],
    content: [{ text: 'Claim' }],
  },
})

const requests = {
  ...CONVERSATIONS,
  'inference settings': { options: { maxTokens: 100, temperature: 0, topP: 0.5, stopSequences: ['END'] } },
  'additional fields': {
    options: {
      ...THINKING,
      maxTokens: 100,
      additionalResponseFieldPaths: ['/stop_sequence'],
      additionalArgs: { requestMetadata: { team: 'a' }, inferenceConfig: { topP: 1 } },
    },
  },
  'thinking and a forced tool': { toolSpecs, toolChoice: { any: {} }, options: THINKING },
  'no streaming': { options: { stream: false, guardrailConfig: GUARDRAIL } },
  'a model ARN': { options: { modelId: 'arn:aws:bedrock:us-west-2:123456789012:application-inference-profile/a1' } },
  'a result for another model': { ...toolTurn, options: { modelId: NOVA } },
  'a status that was asked for': { ...toolTurn, options: { modelId: NOVA, includeToolResultStatus: true } },
  'a status that was turned off': { ...toolTurn, options: { includeToolResultStatus: false } },
  'calls and no tools': { messages: toolTurn.messages },
  'a list as a result': {
    toolSpecs,
    messages: [...toolTurn.messages.slice(0, 2), user(toolResult('call_1', { json: [1] }))],
  },
  'a guardrail': { options: { guardrailConfig: { ...GUARDRAIL, trace: 'disabled', streamProcessingMode: 'async' } } },
  'a guardrail on the latest message': {
    toolSpecs,
    messages: [user('Hi'), assistant('Hi.'), user('Look', IMAGE), ...toolTurn.messages.slice(1)],
    options: { guardrailConfig: { ...GUARDRAIL, guardLatestUserMessage: true } },
  },
  'guarded content': {
    systemPrompt: [{ guardContent: { text: { text: 'Facts', qualifiers: ['grounding_source'] } } }],
    messages: [user({ guardContent: { text: { text: 'Ask', qualifiers: ['query'] } } }, { guardContent: IMAGE })],
  },
  caching: cached({ strategy: 'auto' }),
  'caching with TTLs': cached({ ttl: '1h', messagesTTL: '5m' }),
  'caching with short-lived tools': cached({ ttl: '1h', toolsTTL: '5m', messagesTTL: false }),
  'caching of messages alone': cached({ toolsTTL: false, systemPromptTTL: false }),
  'caching on another model': cached({}, { options: { cacheConfig: {}, modelId: NOVA } }),
  'caching by strategy': cached({}, { options: { cacheConfig: { strategy: 'anthropic' }, modelId: NOVA } }),
  'caching before rebuilt blocks': cached({}, { messages: [user('Kept', 'Rebuilt')], dynamicTrailingBlocks: 1 }),
  'caching by hand': cached(
    { ttl: '1h' },
    { messages: [user('A', CACHE_POINT), assistant('B'), user('C', CACHE_POINT, 'D')] },
  ),
  'caching before a table': cached(
    {},
    { messages: [user('Sum', { document: { name: 'a', format: 'csv', source: { bytes } } })] },
  ),
  'media from S3, and audio': {
    messages: [
      user(
        { image: { format: 'png', source: { location: { type: 's3', uri: 's3://b/a.png', bucketOwner: '1' } } } },
        { video: { format: '3gp', source: { location: { type: 's3', uri: 's3://b/a.3gp' } } } },
        { audio: { format: 'mp3', source: { bytes } } },
      ),
    ],
  },
  'a document to cite': {
    messages: [
      user('Read', {
        document: {
          name: 'a',
          format: 'txt',
          source: { content: [{ text: 'P' }] },
          context: 'c',
          citations: { enabled: true },
        },
      }),
    ],
  },
  'a citation': {
    messages: [
      user('Read', DOCUMENT),
      assistant(cited({ type: 'documentPage', documentIndex: 0, start: 1, end: 2 })),
      user('So?'),
    ],
  },
  'a citation of the web': {
    messages: [user('Look'), assistant(cited({ type: 'web', url: 'https://a.test' })), user('So?')],
  },
  'redacted reasoning': {
    messages: [user('Hi'), assistant({ reasoning: { redactedContent: bytes } }, 'Hi.'), user('So?')],
  },
}

const delta = (contentBlockIndex, delta) => event('contentBlockDelta', { contentBlockIndex, delta, p: 'abc' })
const close = (contentBlockIndex) => event('contentBlockStop', { contentBlockIndex })
const usage = { inputTokens: 1, outputTokens: 2, totalTokens: 10, cacheReadInputTokens: 3, cacheWriteInputTokens: 4 }
const citation = { title: 't', sourceContent: [{ text: 'Quoted' }], location: { web: { url: 'https://a.test' } } }
const framed = (blocks, stopReason = 'end_turn', trace) => [
  event('messageStart', { role: 'assistant' }),
  ...blocks.flatMap((deltas, index) => [...deltas.map((piece) => delta(index, piece)), close(index)]),
  event('messageStop', { stopReason, additionalModelResponseFields: { stop_sequence: null } }),
  event('metadata', { usage, metrics: { latencyMs: 5 }, trace }),
]

const replies = {
  text: bedrock.wire.textReply('Hé', '', '😀\n'),
  'parallel calls': bedrock.wire.reply({
    deltas: ['On it.'],
    calls: [
      { name: 'a', input: { b: 1 } },
      { name: 'c', input: '' },
    ],
  }),
  'a call that ends the turn': bedrock.wire.reply({ calls: [{ name: 'a' }], stopReason: 'end_turn' }),
  reasoning: framed([
    [{ reasoningContent: { text: 'Hmm.\n' } }, { reasoningContent: { signature: 'c2ln' } }],
    [{ text: 'Yes.' }],
  ]),
  'redacted reasoning': framed([[{ reasoningContent: { redactedContent: 'AQID' } }], [{ text: 'Yes.' }]]),
  citations: framed([[{ citation }, { text: 'Claim' }]]),
  'the token limit': framed([[{ text: 'Once' }]], 'max_tokens'),
  'a content filter': framed([], 'content_filtered'),
  'a new stop reason': framed([[{ text: 'Hm' }]], 'some_new_reason'),
}

testAgainstStrands(bedrock, {
  requests,
  requestDifferences: [
    {
      reason: 'Claude gets an output limit, without which Bedrock may stop it at 4,096 tokens',
      adjust({ body }) {
        if (body.inferenceConfig?.maxTokens >= 16_384) delete body.inferenceConfig.maxTokens
        body.inferenceConfig ??= {}
      },
    },
    {
      reason: 'Claude 4.6 refuses temperature and topP together',
      only: ['inference settings'],
      adjust: ({ body }) => delete body.inferenceConfig.topP,
    },
    {
      reason: 'Strands sends an image with no source, which Bedrock refuses; Belay says that it was left out',
      only: ['an image by URL'],
      adjust({ body: { messages } }) {
        if (messages[0].content[1].image) messages[0].content[1] = { text: leftOut('image URL') }
      },
    },
    {
      reason: 'The placeholder tool is described in other words',
      only: ['calls and no tools'],
      adjust: ({ body }) => delete body.toolConfig.tools[0].toolSpec.description,
    },
    {
      reason: 'Bedrock refuses a JSON result that is not an object, so it goes as text',
      only: ['a list as a result'],
      adjust({ body }) {
        const { content } = body.messages[2].content[0].toolResult
        if (content[0].json) content[0] = { text: JSON.stringify(content[0].json) }
      },
    },
    {
      reason: "A citation of anything but the request's documents may be another provider's, so it goes as text",
      only: ['a citation of the web'],
      adjust({ body }) {
        const { content } = body.messages[1]
        content[0] = content[0].citationsContent?.content[0] ?? content[0]
      },
    },
  ],
  replies,
  replyDifferences: [
    {
      reason: 'The calls decide, in a stream too: Strands leaves the call unanswered',
      only: ['a call that ends the turn'],
      adjust(seen) {
        if (seen.stopReason !== 'endTurn') return
        seen.stopReason = seen.events.at(-2).stopReason = 'toolUse'
      },
    },
  ],
})

test('a reply with every kind of block reads the same in any pieces, and is never shorter when cut', async () => {
  const thought = [{ reasoningContent: { text: 'Hmm.' } }, { reasoningContent: { signature: 'c2ln' } }]
  const frames = framed([thought, [{ citation }, { text: 'é😀' }]]).slice(0, -2)
  const start = { toolUse: { toolUseId: '1', name: 'a' } }
  frames.push(event('contentBlockStart', { contentBlockIndex: 2, start }), delta(2, { toolUse: { input: '{}' } }))
  frames.push(close(2), ...framed([], 'tool_use').slice(1))
  const { content } = await call(bedrock, { reply: frames })
  assert.deepEqual(content.flatMap(Object.keys), ['reasoning', 'citations', 'toolUse'])
  await assertSplitsAgree(bedrock, frames)
  await assertCutsFail(bedrock, frames)
})

async function eventsOfBoth(reply, options) {
  const events = async (sdk) => {
    const { events, error } = await call(bedrock, { sdk, reply, options })
    assert.ifError(error)
    return events.map(({ provenance, ...event }) => event)
  }
  return [await events('belay'), await events('strands')]
}

test('reads what Strands reads: a reply that is not streamed', async () => {
  const content = [
    { reasoningContent: { reasoningText: { text: 'Hmm.', signature: 'c2ln' } } },
    { reasoningContent: { redactedContent: 'AQID' } },
    { text: 'Yes.' },
    { citationsContent: { citations: [citation], content: [{ text: 'Claim' }] } },
    toolUse('1', 'a', { b: [1] }),
  ]
  const body = {
    output: { message: { role: 'assistant', content } },
    stopReason: 'end_turn',
    usage,
    metrics: { latencyMs: 5 },
  }
  const [ours, theirs] = await eventsOfBoth(() => Response.json(body), { stream: false })
  // An intended difference: Strands reports cached tokens only from a stream.
  assert.deepEqual(theirs.at(-1).usage, { inputTokens: 1, outputTokens: 2, totalTokens: 10 })
  assert.deepEqual(ours, theirs.with(-1, { ...theirs.at(-1), usage }))
})

const finding = (action) => ({
  guardrail: {
    modelOutput: ['Bad ', 'words'],
    inputAssessment: { g1: { topicPolicy: { topics: [{ name: 'n', action, detected: true }] } } },
  },
})

for (const [name, redaction, trace, redactions] of [
  ['a block', undefined, finding('BLOCKED'), 1],
  ['a block of both sides', { output: true, inputMessage: 'In', outputMessage: 'Out' }, finding('BLOCKED'), 2],
  ['a block with no redaction', { input: false }, finding('BLOCKED'), 0],
  ['masking', { output: true }, finding('ANONYMIZED'), 0],
  ['an intervention with no trace', { output: true }, undefined, 2],
]) {
  test(`redacts what Strands redacts: ${name}`, async () => {
    const reply = framed([[{ text: 'No.' }]], 'guardrail_intervened', trace)
    const [ours, theirs] = await eventsOfBoth(reply, { guardrailConfig: { ...GUARDRAIL, redaction } })
    assert.deepEqual(ours, theirs)
    assert.equal(ours.filter(({ type }) => type === 'modelRedactionEvent').length, redactions)
  })
}
