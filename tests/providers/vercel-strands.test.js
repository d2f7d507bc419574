// Strands' VercelModel and ours, around the same real providers. Strands takes only version 3.
import { describe } from 'node:test'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { CONVERSATIONS } from '../../test-support/providers/conversations.js'
import { testAgainstStrands } from '../../test-support/strands/providers.js'

const { bedrockV3, chatV3 } = AI_SDK
const CALLS = [{ name: 'weather', input: { city: 'Oslo' } }, { name: 'clock' }]
const SETTINGS = { maxTokens: 100, temperature: 0.5, topP: 0.9, stopSequences: ['END'], seed: 7 }

/** Strands fails on content that the provider cannot take, where Belay warns and leaves it out. */
const except = (...names) => Object.fromEntries(Object.entries(CONVERSATIONS).filter(([name]) => !names.includes(name)))

const systemBlocks = {
  reason: 'The blocks of a system prompt are joined by a blank line, where Strands runs their words together.',
  only: ['a system prompt in blocks'],
  adjust: (seen) => Object.assign(seen, JSON.parse(JSON.stringify(seen).replace('brief.Be', 'brief.\\n\\nBe'))),
}

const emptyDeltas = {
  reason: 'An empty delta is not passed on.',
  adjust: (seen) => Object.assign(seen, { events: seen.events.filter(({ delta }) => delta?.text !== '') }),
}

const replies = ({ wire }) => ({
  text: wire.textReply('Hello', ' there'),
  'text and a call': wire.reply({ deltas: ['Checking.'], calls: CALLS.slice(0, 1) }),
  'parallel calls': wire.toolCallReply(...CALLS),
  reasoning: wire.reply({ reasoning: { text: 'Hmm.', signature: 'c2ln' }, deltas: ['Hi.'] }),
})

describe('on Bedrock', () => {
  testAgainstStrands(bedrockV3, {
    requests: {
      ...except('an image by URL', 'a video'),
      settings: { options: SETTINGS },
      caching: { ...CONVERSATIONS.tools, systemPrompt: 'Be brief.', options: { cacheConfig: { ttl: '1h' } } },
    },
    requestDifferences: [
      systemBlocks,
      {
        reason: 'Claude 4.6 refuses temperature and topP together.',
        only: ['settings'],
        adjust: ({ body }) => delete body.inferenceConfig.topP,
      },
      {
        reason: 'Cache points that were placed by hand are sent. Strands leaves them out.',
        only: ['cache points'],
        adjust({ body }) {
          body.system = body.system.filter(({ cachePoint }) => !cachePoint)
          body.messages[0].content = body.messages[0].content.filter(({ cachePoint }) => !cachePoint)
        },
      },
    ],
    replies: replies(bedrockV3),
    replyDifferences: [emptyDeltas],
  })
})

describe('on Chat', () => {
  testAgainstStrands(chatV3, {
    requests: {
      ...except('a video'),
      settings: { options: SETTINGS },
      caching: { options: { cacheConfig: { ttl: '24h', cacheKey: 'shop' } } },
    },
    requestDifferences: [
      systemBlocks,
      {
        reason: "A result is its text, and its files follow it. Strands' is a JSON list of parts, base64 and all.",
        only: ['a text result', 'a JSON result', 'an image result', 'parallel calls'],
        adjust({ body }) {
          body.messages = body.messages.slice(0, body.messages.findLastIndex(({ role }) => role === 'tool') + 1)
          for (const result of body.messages.filter(({ role }) => role === 'tool')) {
            result.content =
              result.content[0] === '[' ? JSON.parse(result.content)[0].text : result.content.split('\n')[0]
          }
        },
      },
    ],
    // This provider overlaps its blocks, and of those Strands keeps only the last. The hazards show that Belay keeps all.
    replies: { text: replies(chatV3).text, 'a call': chatV3.wire.toolCallReply(CALLS[0]).slice(1) },
    replyDifferences: [emptyDeltas],
  })
})
