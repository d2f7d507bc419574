import {
  block,
  message,
  PAUSED,
  SEARCH_TOOL,
  text,
  WEB_CITATION,
} from '../../test-support/providers/anthropic-fixtures.js'
import {
  assistant,
  CACHE_POINT,
  CONVERSATIONS,
  DOCUMENT,
  toolSpecs,
  user,
} from '../../test-support/providers/conversations.js'
import { recordedFrames } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { needsRecordings } from '../../test-support/providers/recordings.js'
import { testAgainstStrands, videoNote } from '../../test-support/strands/providers.js'

const { anthropic } = PROTOCOLS
const { wire } = anthropic

const cached = (cacheConfig, rest) => ({
  messages: [user('One'), assistant('Two'), user('Three', 'Four')],
  systemPrompt: 'Be brief.',
  toolSpecs,
  options: { cacheConfig },
  ...rest,
})
const thinking = { type: 'enabled', budget_tokens: 1024 }

const requests = {
  ...CONVERSATIONS,
  'sampling settings': { options: { maxTokens: 99, temperature: 0.25, topP: 0.5, stopSequences: ['END'] } },
  'params, which win': { options: { maxTokens: 99, params: { thinking, max_tokens: 2000, stream: false } } },
  'server-side tools': { toolSpecs, options: { anthropicTools: [SEARCH_TOOL], params: { tools: [{ name: 'bash' }] } } },
  'server-side tools and a forced call': {
    toolSpecs,
    toolChoice: { any: {} },
    options: { anthropicTools: [SEARCH_TOOL] },
  },
  'a tool choice and no tools': { toolChoice: { any: {} } },
  'a text document as bytes': {
    messages: [
      user('Read', { document: { name: 'a', format: 'md', source: { bytes: new TextEncoder().encode('é😀') } } }),
    ],
  },
  caching: cached({}),
  'caching with TTLs': cached({ ttl: '1h', messagesTTL: '5m' }),
  'caching of messages only': cached({ toolsTTL: false, systemPromptTTL: false }),
  'caching ahead of rebuilt blocks': cached({}, { dynamicTrailingBlocks: 1 }),
  'caching with server-side tools': cached({}, { options: { cacheConfig: {}, anthropicTools: [SEARCH_TOOL] } }),
  'caching with points placed by hand': cached(
    { ttl: '1h' },
    {
      messages: [user('One', CACHE_POINT), assistant('Two'), user('Three', CACHE_POINT, 'Four', CACHE_POINT)],
      systemPrompt: [{ text: 'Be brief.' }, CACHE_POINT, { text: 'It is noon.' }],
    },
  ),
  'a long TTL behind a short one': cached({ ttl: '1h', toolsTTL: '5m' }),
  'a document with citations': {
    messages: [user('Read', { document: { ...DOCUMENT.document, context: 'Ours', citations: { enabled: true } } })],
  },
  'thinking and a forced call': { toolSpecs, toolChoice: { any: {} }, options: { params: { thinking } } },
  'sampling settings on a model that takes none': { options: { modelId: 'claude-opus-4-7', temperature: 0.5 } },
  'a forced call on a model that takes none': {
    toolSpecs,
    toolChoice: { any: {} },
    options: { modelId: 'claude-opus-5-5' },
  },
  'redacted thinking': {
    messages: [
      user('One'),
      assistant({ reasoning: { redactedContent: new Uint8Array([1, 2]) } }, 'Two'),
      user('Three'),
    ],
  },
}

const blocksOf = (body) => body.messages.flatMap(({ content }) => content)

const requestDifferences = [
  videoNote,
  {
    reason: 'Claude 4.6 refuses temperature and top_p together.',
    only: ['sampling settings'],
    adjust: ({ body }) => delete body.top_p,
  },
  {
    reason: 'The API refuses a longer TTL behind a shorter one, so the shared TTL stops at the first short section.',
    only: ['a long TTL behind a short one'],
    adjust({ body }) {
      for (const { cache_control } of [...body.system, ...blocksOf(body)]) delete cache_control?.ttl
    },
  },
  {
    reason: "Strands drops a document's context and its request for citations.",
    only: ['a document with citations'],
    adjust: ({ body }) => Object.assign(blocksOf(body)[1], { context: 'Ours', citations: { enabled: true } }),
  },
  {
    reason: 'The API refuses thinking together with a forced tool.',
    only: ['thinking and a forced call'],
    adjust: ({ body }) => delete body.thinking,
  },
  {
    reason: 'Opus 4.7 and later refuse sampling settings.',
    only: ['sampling settings on a model that takes none'],
    adjust: ({ body }) => delete body.temperature,
  },
  {
    reason: 'Opus 5.5 and its peers refuse a forced tool.',
    only: ['a forced call on a model that takes none'],
    adjust: ({ body }) => Object.assign(body.tool_choice, { type: 'auto' }),
  },
  {
    reason: 'Strands sends the bytes of redacted thinking as an object, where the API wants its string back.',
    only: ['redacted thinking'],
    adjust({ body }) {
      const block = blocksOf(body)[1]
      if (typeof block.data === 'object') block.data = Buffer.from(Object.values(block.data)).toString('base64')
    },
  },
]

const cite = (citation) => ({ type: 'citations_delta', citation: { cited_text: 'Quoted', ...citation } })
const inDocument = { document_index: 1, document_title: 'Report' }
const chunks = { start_block_index: 2, end_block_index: 3 }
const recordings = ['text', 'json-tool.2', 'tool-no-args', 'clear-thinking.1', 'mcp.1']
const recorded = (name) => [`the recording ${name}`, recordedFrames(anthropic, `anthropic-${name}.chunks.txt`)]

const replies = {
  text: wire.textReply('Hel', '', 'lo'),
  'thinking, text and parallel calls': wire.reply({
    reasoning: { text: 'Hmm.\n', signature: 'c2ln' },
    deltas: ['Checking.'],
    calls: [{ name: 'weather', input: { city: 'Oslo' } }, { name: 'clock' }],
  }),
  'a stop sequence': wire.reply({ deltas: ['Hi'], stopReason: 'stop_sequence' }),
  'a refusal': wire.reply({ deltas: ['Hi'], stopReason: 'refusal' }),
  'the token limit': wire.reply({ deltas: ['Hi'], stopReason: 'max_tokens' }),
  'a full context window': wire.reply({ deltas: ['Hi'], stopReason: 'model_context_window_exceeded' }),
  'server-side tools': message([...PAUSED, text('Found it.')]),
  'each kind of citation': message([
    block(
      { type: 'text', text: '' },
      cite({ type: 'char_location', ...inDocument, start_char_index: 0, end_char_index: 6 }),
      cite({ type: 'page_location', ...inDocument, file_id: 'file_1', start_page_number: 1, end_page_number: 2 }),
      cite({ type: 'content_block_location', ...inDocument, document_title: null, ...chunks }),
      cite({ type: 'search_result_location', source: 'wiki', title: 'Oslo', search_result_index: 4, ...chunks }),
      cite(WEB_CITATION),
      cite({ type: 'some_new_location' }),
      { type: 'text_delta', text: 'It says so.' },
    ),
  ]),
  ...(needsRecordings.skip ? {} : Object.fromEntries(recordings.map(recorded))),
}

const replyDifferences = [
  {
    reason: "Strands leaves this reason in Anthropic's spelling, which its own StopReason type does not list.",
    only: ['a full context window'],
    adjust(seen) {
      for (const holder of [seen, seen.events.at(-1)]) {
        holder.stopReason = holder.stopReason.replace('model_context_window_exceeded', 'modelContextWindowExceeded')
      }
    },
  },
]

testAgainstStrands(anthropic, { requests, requestDifferences, replies, replyDifferences })
