// Strands is the oracle for what is sent to Gemini, and for what is made of its replies.
import assert from 'node:assert/strict'
import { CONVERSATIONS, toolSpecs } from '../../test-support/providers/conversations.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { testAgainstStrands } from '../../test-support/strands/providers.js'

const { google } = PROTOCOLS
const { wire } = google

const partsOf = ({ body }) => body.contents.flatMap(({ parts }) => parts)
const withOptions = (options) => ({ options })
const reasoning = { text: 'Hmm', signature: 'c2ln' }

testAgainstStrands(google, {
  requests: {
    ...CONVERSATIONS,
    sampling: withOptions({ params: { temperature: 0.1, maxOutputTokens: 9, thinkingConfig: { thinkingBudget: 0 } } }),
    'params outside generationConfig': withOptions({
      params: {
        safetySettings: [{ category: 'HARM_CATEGORY_HARASSMENT', threshold: 'BLOCK_NONE' }],
        cachedContent: 'cachedContents/a',
        serviceTier: 'flex',
        labels: { team: 'a' },
        toolConfig: { includeServerSideToolInvocations: true },
      },
    }),
    'a JSON Schema for the response': withOptions({ params: { responseSchema: { $schema: 'a', type: 'object' } } }),
    'built-in tools': withOptions({ builtInTools: [{ googleSearch: {} }, { codeExecution: {} }] }),
    'built-in tools beside functions': { toolSpecs, options: { builtInTools: [{ urlContext: {} }] } },
    'a listed model name': withOptions({ modelId: 'models/gemini-2.5-pro' }),
    'a tuned model': withOptions({ modelId: 'tunedModels/mine' }),
    'another API version': withOptions({ clientConfig: { apiVersion: 'v1' } }),
    'Vertex AI with a key': withOptions({ clientConfig: { vertexai: true } }),
  },

  requestDifferences: [
    {
      reason: 'Gemini refuses built-in tools beside functions without this setting.',
      only: ['built-in tools beside functions'],
      adjust: ({ body }) => Object.assign(body, { toolConfig: { includeServerSideToolInvocations: true } }),
    },
    {
      reason: 'Vertex AI refuses ids that Gemini did not give.',
      adjust(seen) {
        for (const part of partsOf(seen)) delete (part.functionCall ?? part.functionResponse)?.id
      },
    },
    {
      reason: 'Gemini 3 refuses a call with no signature, so one that another model made gets a stand-in.',
      adjust(seen) {
        const first = partsOf(seen).find(({ functionCall }) => functionCall)
        if (first) first.thoughtSignature ??= 'skip_thought_signature_validator'
      },
    },
    {
      reason: 'Gemini reads a failure from the member "error"; under "output" it looks like a success.',
      only: ['an error result'],
      adjust(seen) {
        const { functionResponse } = partsOf(seen).at(-1)
        functionResponse.response = { error: functionResponse.response.error ?? functionResponse.response.output }
      },
    },
    {
      reason: 'Nothing refers to an attachment by name, and names have to be unique.',
      only: ['an image result'],
      adjust: (seen) => delete partsOf(seen).at(-1).functionResponse.parts[0].inlineData.displayName,
    },
    {
      reason: 'Blocks of a system prompt stay apart, where Strands runs their words together.',
      only: ['a system prompt in blocks'],
      adjust({ body: { systemInstruction } }) {
        systemInstruction.parts = systemInstruction.parts.map(({ text }) => text).join('')
      },
    },
    {
      reason: 'A document that is given as text is sent as text, under its name.',
      only: ['a text document'],
      adjust({ body: { contents } }) {
        const { inlineData } = contents[0].parts[1]
        if (inlineData) contents[0].parts[1] = { text: `Document "notes":\n${atob(inlineData.data)}` }
      },
    },
    {
      reason: "A signature of unknown origin is most likely another provider's, which Gemini refuses.",
      only: ['reasoning of unknown origin'],
      adjust: (seen) => delete partsOf(seen)[1].thoughtSignature,
    },
  ],

  replies: {
    text: wire.textReply('Hello', ', "é😀"'),
    'a thought and text': wire.reply({ reasoning, deltas: ['Hi'] }),
    'a signed thought': [
      wire.chunk([{ text: 'Hmm', thought: true, thoughtSignature: 'c2ln' }]),
      ...wire.textReply('Hi'),
    ],
    'text and parallel calls': wire.reply({
      reasoning,
      deltas: ['Checking.'],
      calls: [
        { name: 'weather', input: { city: 'Oslo' }, id: 'a' },
        { name: 'clock', id: 'b' },
      ],
    }),
    'a call with no id': wire.toolCallReply({ name: 'clock' }),
    'no content': wire.textReply(),
    'the token limit': wire.reply({ deltas: ['Hel'], stopReason: 'MAX_TOKENS' }),
    'a filtered answer': wire.reply({ deltas: ['Hel'], stopReason: 'SAFETY' }),
    'cached and thinking tokens': [
      wire.event({
        candidates: [{ content: { parts: [{ text: 'Hi' }] }, finishReason: 'STOP' }],
        usageMetadata: {
          promptTokenCount: 100,
          toolUsePromptTokenCount: 7,
          cachedContentTokenCount: 40,
          candidatesTokenCount: 10,
          thoughtsTokenCount: 5,
          totalTokenCount: 122,
        },
      }),
    ],
  },

  replyDifferences: [
    {
      reason: 'Reasoning tokens are also counted by themselves.',
      only: ['cached and thinking tokens'],
      adjust: ({ events }) => delete events.find(({ usage }) => usage).usage.reasoningTokens,
    },
    {
      reason: 'An invented id is a digest of the conversation, and not random.',
      only: ['a call with no id'],
      adjust({ events, content }) {
        for (const call of [events[1].start, content[0].toolUse]) {
          assert.match(call.toolUseId, /^tooluse_[\w-]+$/)
          call.toolUseId = 'invented'
        }
      },
    },
    {
      reason: 'An answer that a filter cut off does not pass for a whole one.',
      only: ['a filtered answer'],
      adjust(seen) {
        if (seen.stopReason !== 'endTurn') return
        seen.stopReason = 'contentFiltered'
        Object.assign(seen.events.at(-2), {
          stopReason: 'contentFiltered',
          additionalModelResponseFields: { finishReason: 'SAFETY' },
        })
      },
    },
  ],
})
