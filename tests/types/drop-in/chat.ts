import {
  Agent,
  BeforeToolCallEvent,
  DefaultModelRetryStrategy,
  ExponentialBackoff,
  HookOrder,
  ImageBlock,
  type Message,
  ModelRouter,
  ModelThrottledError,
  SummarizingConversationManager,
  TextBlock,
  tool,
} from 'sdk'
import { AnthropicModel } from 'sdk/models/anthropic'
import { BedrockModel } from 'sdk/models/bedrock'
import { GoogleModel } from 'sdk/models/google'
import { OpenAIModel } from 'sdk/models/openai'
import { z } from 'zod'

const weather = tool({
  name: 'weather',
  description: 'The weather in a city.',
  inputSchema: z.object({ city: z.string() }),
  callback: async ({ city }, context) => `${city.toUpperCase()} ${context?.agent.appState.get('unit')}`,
})

const credentials = { accessKeyId: 'id', secretAccessKey: 'secret' }
const models = [
  new BedrockModel({
    region: 'us-east-1',
    maxTokens: 100,
    clientConfig: { credentials },
    cacheConfig: { strategy: 'auto' },
  }),
  new OpenAIModel({ api: 'chat', apiKey: 'key', clientConfig: { baseURL: '/v1', dangerouslyAllowBrowser: true } }),
  new AnthropicModel({ apiKey: 'key', temperature: 0.2 }),
  new GoogleModel({ apiKey: 'key', params: { topK: 3 } }),
]

const agent = new Agent({
  model: new ModelRouter(models, { maxSwitches: 2 }),
  tools: [weather],
  systemPrompt: 'Be brief.',
  appState: { unit: 'C' },
  conversationManager: new SummarizingConversationManager({ summaryRatio: 0.4, proactiveCompression: true }),
  retryStrategy: new DefaultModelRetryStrategy({
    maxAttempts: 3,
    backoff: new ExponentialBackoff({ jitter: 'equal' }),
  }),
  traceAttributes: { user: 'u1' },
})

agent.addHook(
  BeforeToolCallEvent,
  (event) => {
    if (event.toolUse.name === 'pay') event.cancel = 'No payments'
  },
  { order: HookOrder.SDK_LAST },
)

export let shown = ''
const picture = new ImageBlock({ format: 'png', source: { bytes: new Uint8Array() } })
try {
  for await (const event of agent.stream([new TextBlock('What is this?'), picture], { limits: { turns: 5 } })) {
    if (event.type === 'toolResultEvent') shown += event.result.status
    if (event.type === 'agentResultEvent') shown += event.result.metrics?.accumulatedUsage.totalTokens
    if (event.type !== 'modelStreamUpdateEvent' || event.event.type !== 'modelContentBlockDeltaEvent') continue
    if (event.event.delta.type === 'textDelta') shown += event.event.delta.text
  }
} catch (error) {
  if (error instanceof ModelThrottledError) shown = error.message
}
export const history: Message[] = agent.messages
