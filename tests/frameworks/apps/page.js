// What a test can reach in the page, beside its framework's app.
import { Agent, SessionManager } from 'belay-agents'
import { IndexedDbStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'

export * from 'belay-agents/ui'
export { control } from './shared.js'
export { IndexedDbStorage }

/** In `replies`, a number or a list of them calls `add`. With `durable`, the conversation outlives the page. */
export function createAgent(replies, { durable, faults, ...config } = {}) {
  const toReply = (reply) =>
    typeof reply === 'string' ? reply : { toolCalls: [reply].flat().map((by) => ({ name: 'add', input: { by } })) }
  const model = new ScriptedModel({ replies: replies.map(toReply), faults })
  const session = durable && { sessionId: 'chat', storage: new IndexedDbStorage(), durable }
  return new Agent({ model, ...(session && { sessionManager: new SessionManager(session) }), ...config })
}

/** Each request in short: its tools' descriptions, the results in its last message, and its lines of context. */
export function requestsOf({ model }) {
  return model.calls.map(({ messages, toolSpecs }) => {
    const { content } = messages.at(-1)
    const results = content.flatMap((block) => (block.type === 'toolResultBlock' ? block.content[0].text : []))
    const context = content.at(-1).text?.split('\n').slice(1) ?? []
    return [...toolSpecs.map(({ description }) => description), ...results, ...context]
  })
}
