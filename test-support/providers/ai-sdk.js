// Rows like those of test-support/providers/protocols.js, for `VercelModel` on real providers of both specification versions.
import * as openaiV4 from '@ai-sdk/openai'
import * as bedrockV3 from 'bedrock-v3'
import * as openaiV3 from 'openai-v3'
import { bedrockProvider, PROTOCOLS, wrapping } from './protocols.js'

const chat =
  ({ createOpenAI }) =>
  (settings) =>
    createOpenAI(settings).chat('gpt-5.4')

/** By default this provider sends only the ids of replies that OpenAI has stored, which a test cannot read. */
function unstoredResponses(name, { createOpenAI }) {
  const row = wrapping(name, PROTOCOLS.responses, (settings) => createOpenAI(settings).responses('gpt-5.4'))
  return { ...row, belay: (settings) => row.belay({ providerOptions: { openai: { store: false } }, ...settings }) }
}

// A warning is given once in a process, so each version of a provider has other content that it cannot take.
const GUARDED_IMAGE = { guardContent: { image: { format: 'png', source: { bytes: 'iVBORw0KGgo=' } } } }
const VIDEO = { video: { format: 'mp4', source: { bytes: 'AAAA' } } }
const FLAC = { audio: { format: 'flac', source: { bytes: 'AAAA' } } }

export const AI_SDK = {
  bedrockV4: PROTOCOLS.vercel,
  bedrockV3: {
    ...wrapping('vercel on Bedrock, V3', PROTOCOLS.bedrock, (settings) => bedrockProvider(bedrockV3, settings)),
    unsupported: GUARDED_IMAGE,
    // This provider does not pass on the name of an error in the stream, so a throttle cannot be told there.
    streamErrors: { server: PROTOCOLS.bedrock.streamErrors.server },
  },
  chatV4: wrapping('vercel on Chat, V4', PROTOCOLS.chat, chat(openaiV4)),
  chatV3: { ...wrapping('vercel on Chat, V3', PROTOCOLS.chat, chat(openaiV3)), unsupported: FLAC },
  responsesV4: unstoredResponses('vercel on Responses, V4', openaiV4),
  responsesV3: { ...unstoredResponses('vercel on Responses, V3', openaiV3), unsupported: VIDEO },
}
