import { Agent, SessionManager } from 'belay-agents'
import { IndexedDbStorage } from 'belay-agents/storage'
import { model } from './model.js'

const sessionManager = new SessionManager({ sessionId: 'assistant-ui', storage: new IndexedDbStorage(), durable: true })

export const agent = new Agent({ model, sessionManager, systemPrompt: 'You keep a to-do list. Answer briefly.' })
