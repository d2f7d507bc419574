import { Agent, SessionManager } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { PageTools } from 'belay-agents/page'
import { IndexedDbStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { standIn } from './stand-in.js'

const modelId = import.meta.env.VITE_MODEL

// Each page makes the same agent. The durable session is what carries a run from one to the next.
export const agent = new Agent({
  model: modelId
    ? new OpenAIModel({ api: 'chat', modelId, clientConfig: { baseURL: '/api/llm' } })
    : new ScriptedModel({ replies: standIn, delayMs: 60 }),
  systemPrompt: 'You help a customer of this shop by using its pages. Answer briefly.',
  sessionManager: new SessionManager({ sessionId: 'shop', storage: new IndexedDbStorage(), durable: true }),
  // On this site only a form can spend money, so links need no approval.
  plugins: [new PageTools({ needsApproval: ({ submits }) => submits })],
})
