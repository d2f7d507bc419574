// The Responses API, against recorded streams and against Strands.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CONVERSATIONS, toolResult, toolSpecs, toolUse, user } from '../../test-support/providers/conversations.js'
import { call, recordedFrames, testRecordings } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { needsRecordings, recordedEvents } from '../../test-support/providers/recordings.js'
import { testAgainstStrands, videoNote } from '../../test-support/strands/providers.js'

const { responses } = PROTOCOLS
const { wire } = responses
const IN_SF = { location: 'San Francisco' }
const INVENTORY_CALL = 'call_VgDSZztLociNcutQZWkC2fmL'

const gives = (content, stopReason) => (seen) =>
  assert.deepEqual([seen.content, seen.stopReason], [content, stopReason])

const deltas = (kind) => (event) => event.type === `response.${kind}.delta` && event.delta
const TEXT = deltas('output_text')

testRecordings(responses, {
  'azure-text.1': (seen, recorded) => gives([{ text: recorded(TEXT) }], 'endTurn')(seen),
  'azure-tool-call.1': gives([toolUse('call_H5DxLSFnsGhiROnUiDHmgyc8', 'weather', IN_SF)], 'toolUse'),
  'github-copilot-id-rotation.1'({ content: [thought, answer, ...rest], usage }, recorded) {
    assert.deepEqual([thought, rest], [{ reasoning: { text: recorded(deltas('reasoning_summary_text')) } }, []])
    assert.equal(answer.text, recorded(TEXT))
    assert.deepEqual([usage.inputTokens, usage.outputTokens], [19, 105])
  },
  'lmstudio-tool-call.1'({ content: [thought, answer, ...calls] }, recorded) {
    assert.equal(thought.reasoning.text, recorded(deltas('reasoning_text')))
    assert.equal(answer.text, recorded(TEXT))
    assert.deepEqual(calls, [toolUse('call_2025306790300011', 'weather', IN_SF)])
  },
  'openai-error.1'({ error }) {
    assert.deepEqual([error.name, error.code, error.isRetryable], ['ModelQuotaError', 'insufficient_quota', false])
  },
  'programmatic-tool-calling.1': gives([toolUse(INVENTORY_CALL, 'getInventory', { sku: 'sku_123' })], 'toolUse'),
})

test(
  'recorded reasoning and a program go back as they finished, with the call that they made',
  needsRecordings,
  async () => {
    const file = 'programmatic-tool-calling.1.chunks.txt'
    const finished = recordedEvents(responses.recordings, file).filter(
      ({ type }) => type === 'response.output_item.done',
    )
    const [{ content, ...reasoning }, program, { status, ...made }] = finished.map(({ item }) => item)

    const { message } = await call(responses, { reply: recordedFrames(responses, file) })
    const messages = [user('Stock?'), message, user(toolResult(INVENTORY_CALL, '3'))]
    const { request } = await call(responses, { conversation: { messages } })
    const output = { type: 'function_call_output', call_id: INVENTORY_CALL, output: '3', caller: made.caller }
    assert.deepEqual(request.json.input.slice(1), [reasoning, program, made, output])
  },
)

testAgainstStrands(responses, {
  requests: {
    ...CONVERSATIONS,
    sampling: { options: { maxTokens: 99, temperature: 0, topP: 0.5 } },
    params: { options: { params: { reasoning: { effort: 'low' }, store: true } } },
    'server-side tools': { options: { params: { tools: [{ type: 'web_search' }] } }, toolSpecs },
    'only server-side tools': { options: { params: { tools: [{ type: 'web_search' }] } } },
    'a cache key': { options: { cacheConfig: { cacheKey: 'k', ttl: 'in_memory' } } },
    stateful: { options: { stateful: true } },
  },
  requestDifferences: [
    videoNote,
    {
      reason: 'Encrypted reasoning is asked for, so that it can be given back. Strands gives none back.',
      adjust: ({ body }) => delete body.include,
    },
    {
      reason: 'Tools are marked as not strict, or the server makes each optional field required.',
      adjust({ body }) {
        for (const tool of body.tools ?? []) if (tool.strict === null) tool.strict = false
      },
    },
    {
      reason: 'Text blocks are joined by a line break, where Strands runs their words together.',
      only: ['a system prompt in blocks'],
      adjust({ body }) {
        body.instructions = body.instructions.replace('\n', '')
      },
    },
    {
      reason: "An assistant's message names its type, or llama.cpp refuses the second turn.",
      adjust({ body }) {
        for (const item of body.input) if (item.role === 'assistant') item.type = 'message'
      },
    },
    {
      reason: 'A document of text is sent as text. Strands leaves it out.',
      only: ['a text document'],
      adjust({ body: { input } }) {
        input[0].content = input[0].content.filter(({ text }) => text !== 'Some notes')
      },
    },
  ],
  replies: {
    text: wire.textReply('Hel', 'lo é😀'),
    'parallel calls': wire.toolCallReply({ name: 'clock' }, { name: 'weather', input: { city: 'Oslo' } }),
    'reasoning, text and a call': wire.reply({
      reasoning: { text: 'Hmm.', signature: 'sealed' },
      deltas: ['Checking.'],
      calls: [{ name: 'clock' }],
    }),
    'the token limit': wire.reply({ deltas: ['Well'], stopReason: 'max_output_tokens' }),
  },
})
