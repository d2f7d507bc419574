import { Agent, SessionManager } from 'belay-agents'
import { IndexedDbStorage } from 'belay-agents/storage'
import { serveAgent } from 'belay-agents/worker'
import { model } from './model.js'

const sessionManager = new SessionManager({ sessionId: 'vue', storage: new IndexedDbStorage(), durable: true })

serveAgent(new Agent({ model, sessionManager, systemPrompt: 'You keep a to-do list. Answer briefly.' }))
