import { OpenAIModel } from 'belay-agents/models/openai'
import { ScriptedModel } from 'belay-agents/testing'

const modelId = import.meta.env.VITE_MODEL

export const model = modelId
  ? new OpenAIModel({ api: 'chat', modelId, clientConfig: { baseURL: '/api/llm' } })
  : new ScriptedModel({ replies: standIn, delayMs: 60 })

/** A script in place of a model, so that the example needs no key. It takes whatever it is told for a to-do. */
function standIn({ messages }) {
  const [{ text, status }] = messages.at(-1).content
  if (text)
    return { text: 'I am only a script, but I can add that.', toolCalls: [{ name: 'add_todo', input: { text } }] }
  return status === 'success' ? 'It is on the list.' : 'I have left the list alone.'
}
