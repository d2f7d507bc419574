import { Agent, tool } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'

const getTime = tool({
  name: 'get_time',
  description: "The date and time on the user's device",
  callback: () => new Date().toString(),
})

export function createAgent() {
  const modelId = import.meta.env.VITE_MODEL ?? 'qwen3'
  const model = new OpenAIModel({ api: 'chat', modelId, clientConfig: { baseURL: '/api/llm' } })
  return new Agent({ model, tools: [getTime], systemPrompt: 'Answer briefly.' })
}
