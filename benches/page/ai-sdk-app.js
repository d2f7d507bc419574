// An app on the AI SDK. `sdk` holds what the app's entry imports.
import { TOOL } from './tool.js'

const apiKey = 'dummy-key'
const credentials = { region: 'us-west-2', accessKeyId: 'AKIDDUMMY', secretAccessKey: 'dummy-secret' }

const MODELS = {
  bedrock: (sdk, baseURL) => sdk.createAmazonBedrock({ baseURL, ...credentials })('bench'),
  chat: (sdk, baseURL) => sdk.createOpenAI({ baseURL, apiKey }).chat('bench'),
  responses: (sdk, baseURL) => sdk.createOpenAI({ baseURL, apiKey }).responses('bench'),
  anthropic: (sdk, baseURL) => sdk.createAnthropic({ baseURL, apiKey })('bench'),
  google: (sdk, baseURL) => sdk.createGoogleGenerativeAI({ baseURL, apiKey })('bench'),
}

export function prepare(sdk, { protocol, url, history, onText, onToolInput }) {
  const { name, description, inputSchema } = TOOL
  const agent = new sdk.ToolLoopAgent({
    model: MODELS[protocol](sdk, url),
    tools: { [name]: sdk.tool({ description, inputSchema: sdk.jsonSchema(inputSchema), execute: onToolInput }) },
  })
  const messages = history.map(({ role, text }) => ({ role, content: text }))
  return async (prompt, data) => {
    const photo = { type: 'file', mediaType: 'image/png', data }
    messages.push({ role: 'user', content: data ? [{ type: 'text', text: prompt }, photo] : prompt })
    const { fullStream } = await agent.stream({ messages })
    for await (const part of fullStream) {
      if (part.type === 'text-delta') onText(part.text)
      else if (part.type === 'error') throw part.error
    }
    messages.push({ role: 'assistant', content: 'Done.' })
  }
}
