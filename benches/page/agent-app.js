// An app on Belay or on Strands, whose API is the same. `sdk` holds what the app's entry imports.
import { TOOL } from './tool.js'

const openAI = (baseURL) => ({ apiKey: 'dummy-key', clientConfig: { baseURL, dangerouslyAllowBrowser: true } })

const MODELS = {
  bedrock: ({ BedrockModel }, endpoint, config) =>
    new BedrockModel({
      ...config,
      region: 'us-west-2',
      clientConfig: { endpoint, credentials: { accessKeyId: 'AKIDDUMMY', secretAccessKey: 'dummy-secret' } },
    }),
  chat: ({ OpenAIModel }, url, config) => new OpenAIModel({ ...config, ...openAI(url), api: 'chat' }),
  responses: ({ OpenAIModel }, url, config) => new OpenAIModel({ ...config, ...openAI(url) }),
  anthropic: ({ AnthropicModel }, url, config) => new AnthropicModel({ ...config, ...openAI(url), maxTokens: 64_000 }),
  google: ({ GoogleModel }, baseUrl, config) =>
    new GoogleModel({ ...config, apiKey: 'dummy-key', clientConfig: { httpOptions: { baseUrl } } }),
}

export function prepare(sdk, { protocol, url, history, modelOptions, onText, onToolInput }) {
  const agent = new sdk.Agent({
    model: MODELS[protocol](sdk, url, { modelId: 'bench', ...modelOptions }),
    tools: [sdk.tool({ ...TOOL, callback: onToolInput })],
    messages: history.map(({ role, text }) => ({ role, content: [{ text }] })),
    conversationManager: new sdk.NullConversationManager(),
    printer: false,
  })
  return async (prompt, bytes) => {
    const input = bytes ? [{ text: prompt }, { image: { format: 'png', source: { bytes } } }] : prompt
    for await (const event of agent.stream(input)) {
      if (event.type === 'modelStreamUpdateEvent') onText(event.event.delta?.text)
    }
  }
}
