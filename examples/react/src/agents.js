import { Agent, SessionManager } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { IndexedDbStorage } from 'belay-agents/storage'
import { createThreads } from 'belay-agents/ui'
import { z } from 'zod'

const modelId = import.meta.env.VITE_MODEL

export const isStandIn = !modelId

const model = isStandIn
  ? (await import('./stand-in.js')).standIn
  : new OpenAIModel({ api: 'chat', modelId, clientConfig: { baseURL: '/api/llm' } })

const systemPrompt =
  'You help with a table of expenses, in dollars. Act through your tools. Answer briefly, in plain text.'

/** The copilot's conversations. Its tools and its context come from the components. */
export const threads = createThreads({
  storage: new IndexedDbStorage({ name: 'chats' }),
  createAgent: (sessionManager) => new Agent({ model, systemPrompt, sessionManager }),
})

/** Fills in the report's form. */
export const reportWriter = new Agent({
  model,
  systemPrompt: 'Write an expense report for a manager, from the expenses that you are given.',
  structuredOutputSchema: z.object({ title: z.string(), summary: z.string(), remarks: z.array(z.string()) }),
  sessionManager: new SessionManager({ storage: new IndexedDbStorage({ name: 'report' }), durable: true }),
})
