// Conversations for every provider to send, as plain data: `{ messages, ...streamOptions }`.

const blocks = (content) => content.map((block) => (typeof block === 'string' ? { text: block } : block))

export const user = (...content) => ({ role: 'user', content: blocks(content) })
export const assistant = (...content) => ({ role: 'assistant', content: blocks(content) })
export const toolUse = (toolUseId, name, input = {}) => ({ toolUse: { toolUseId, name, input } })
export const toolResult = (toolUseId, ...content) => ({
  toolResult: { toolUseId, status: 'success', content: blocks(content) },
})
const toolError = (toolUseId, text) => ({ toolResult: { toolUseId, status: 'error', content: [{ text }] } })

/** What a model is sent in place of content that it cannot take. */
export const leftOut = (what) => `[The ${what} was left out here, because it cannot be sent to this model.]`

const PNG = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 1, 2, 3])
const PDF = new TextEncoder().encode('%PDF-1.7')

export const IMAGE = { image: { format: 'png', source: { bytes: PNG } } }
export const DOCUMENT = { document: { name: 'report', format: 'pdf', source: { bytes: PDF } } }
export const VIDEO = { video: { format: 'mp4', source: { bytes: new Uint8Array([0, 0, 0, 24]) } } }
export const CACHE_POINT = { cachePoint: { cacheType: 'default' } }

export const toolSpecs = [
  {
    name: 'weather',
    description: 'The weather in a city.',
    inputSchema: {
      type: 'object',
      properties: { city: { type: 'string' }, days: { type: 'integer', minimum: 1 } },
      required: ['city'],
      additionalProperties: false,
    },
  },
  { name: 'clock', description: 'The time.', inputSchema: { type: 'object', properties: {} } },
]

export const HELLO = { messages: [user('Hello')] }

const afterCall = (result) => ({
  messages: [user('Weather in Oslo?'), assistant(toolUse('call_1', 'weather', { city: 'Oslo' })), user(result)],
  toolSpecs,
})

/** All of these are well formed, so they need no repair. */
export const CONVERSATIONS = {
  'one message': HELLO,
  'several turns': { messages: [user('Hello'), assistant('Hi.'), user('Say "é😀"\n\tagain\\')] },
  'several text blocks': { messages: [user('One', 'Two'), assistant('Three', 'Four'), user('Five')] },
  'a system prompt': { ...HELLO, systemPrompt: 'Be brief.' },
  'a system prompt in blocks': { ...HELLO, systemPrompt: [{ text: 'Be brief.' }, { text: 'Be kind.' }] },
  tools: { ...HELLO, toolSpecs },
  'no tools': { ...HELLO, toolSpecs: [] },
  'tool choice auto': { ...HELLO, toolSpecs, toolChoice: { auto: {} } },
  'tool choice any': { ...HELLO, toolSpecs, toolChoice: { any: {} } },
  'tool choice by name': { ...HELLO, toolSpecs, toolChoice: { tool: { name: 'clock' } } },
  'a text result': afterCall(toolResult('call_1', 'Sunny')),
  'a JSON result': afterCall(toolResult('call_1', { json: { sky: 'clear', celsius: 21.5 } })),
  'an error result': afterCall(toolError('call_1', 'No such city')),
  'an image result': afterCall(toolResult('call_1', 'The map:', IMAGE)),
  'parallel calls': {
    messages: [
      user('Weather and time?'),
      assistant('Checking.', toolUse('call_1', 'weather', { city: 'Oslo' }), toolUse('call_2', 'clock')),
      user(toolResult('call_1', 'Sunny'), toolResult('call_2', 'Noon')),
    ],
    toolSpecs,
  },
  'an image': { messages: [user('What is this?', IMAGE)] },
  'an image by URL': {
    messages: [user('What is this?', { image: { format: 'png', source: { url: 'https://images.test/a.png' } } })],
  },
  'a document': { messages: [user('Summarise.', DOCUMENT)] },
  'a text document': {
    messages: [user('Summarise.', { document: { name: 'notes', format: 'txt', source: { text: 'Some notes' } } })],
  },
  'a video': { messages: [user('What happens?', VIDEO)] },
  'cache points': { messages: [user('Hello', CACHE_POINT)], systemPrompt: [{ text: 'Be brief.' }, CACHE_POINT] },
  'reasoning of unknown origin': {
    messages: [user('Hello'), assistant({ reasoning: { text: 'Hmm.', signature: 'c2ln' } }, 'Hi.'), user('Again')],
  },
}
