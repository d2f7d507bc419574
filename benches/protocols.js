// The protocols to measure. Each has its wire format, its model class (the same in both SDKs), and a floor:
// the least that a hand-written reader does to get the text, with no checks and no events.
import * as anthropic from '../tests/support/anthropic-wire.js'
import * as bedrock from '../tests/support/bedrock-wire.js'
import * as chat from '../tests/support/chat-wire.js'
import * as google from '../tests/support/google-wire.js'
import * as responses from '../tests/support/responses-wire.js'

export const PROTOCOLS = {
  bedrock: {
    wire: bedrock,
    subpath: 'models/bedrock',
    createModel: ({ BedrockModel }, endpoint) =>
      new BedrockModel({
        region: 'us-west-2',
        modelId: 'bench',
        clientConfig: { endpoint, credentials: { accessKeyId: 'AKIDDUMMY', secretAccessKey: 'dummy-secret' } },
      }),
    floor: (onText) => splitFrames((event) => onText(event.delta?.text)),
  },

  chat: {
    wire: chat,
    subpath: 'models/openai',
    createModel: ({ OpenAIModel }, baseURL) =>
      new OpenAIModel({
        api: 'chat',
        modelId: 'bench',
        apiKey: 'dummy-key',
        clientConfig: { baseURL, dangerouslyAllowBrowser: true },
      }),
    floor: (onText) => splitServerSentEvents((event) => onText(event.choices[0]?.delta.content)),
  },

  responses: {
    wire: responses,
    subpath: 'models/openai',
    createModel: ({ OpenAIModel }, baseURL) =>
      new OpenAIModel({
        modelId: 'bench',
        apiKey: 'dummy-key',
        clientConfig: { baseURL, dangerouslyAllowBrowser: true },
      }),
    floor: (onText) => splitServerSentEvents((event) => onText(event.delta)),
  },

  anthropic: {
    wire: anthropic,
    subpath: 'models/anthropic',
    createModel: ({ AnthropicModel }, baseURL) =>
      new AnthropicModel({
        modelId: 'bench',
        maxTokens: 64_000,
        apiKey: 'dummy-key',
        clientConfig: { baseURL, dangerouslyAllowBrowser: true },
      }),
    floor: (onText) => splitServerSentEvents((event) => onText(event.delta?.text)),
  },

  google: {
    wire: google,
    subpath: 'models/google',
    createModel: ({ GoogleModel }, baseUrl) =>
      new GoogleModel({ modelId: 'bench', apiKey: 'dummy-key', clientConfig: { httpOptions: { baseUrl } } }),
    floor: (onText) => splitServerSentEvents((event) => onText(event.candidates[0].content.parts[0].text)),
  },
}

function splitServerSentEvents(onEvent) {
  const decoder = new TextDecoder()
  let rest = ''
  return (bytes) => {
    const lines = (rest + decoder.decode(bytes, { stream: true })).split('\n')
    rest = lines.pop()
    for (const line of lines) if (line.startsWith('data: {')) onEvent(JSON.parse(line.slice(6)))
  }
}

function splitFrames(onEvent) {
  const [PRELUDE, CHECKSUM] = [12, 4]
  const decoder = new TextDecoder()
  let rest = new Uint8Array()
  return (bytes) => {
    const buffer = new Uint8Array(rest.length + bytes.length)
    buffer.set(rest)
    buffer.set(bytes, rest.length)
    const view = new DataView(buffer.buffer)
    let start = 0
    while (start + PRELUDE <= buffer.length) {
      const end = start + view.getUint32(start)
      if (end > buffer.length) break
      const payload = buffer.subarray(start + PRELUDE + view.getUint32(start + 4), end - CHECKSUM)
      onEvent(JSON.parse(decoder.decode(payload)))
      start = end
    }
    rest = buffer.subarray(start)
  }
}
