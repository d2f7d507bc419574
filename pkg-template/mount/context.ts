import type { Agent } from '../agent/agent.js'
import { amendRequests } from '../agent/amend-requests.js'
import { TextBlock } from '../content/blocks.js'
import { Message } from '../content/message.js'
import { MessageAddedEvent } from '../contract/events.js'
import type { Mounted } from './types.js'

const HEADING = "The app's state now, as data. The user did not write this. Each line replaces any earlier of its name:"

/** Ends each of the agent's requests with the context. The history never has it. */
export function sendContext(agent: Agent, read: Mounted['context']): void {
  /** JSON text by description. */
  let sent = new Map<string, string>()
  /** What a stateful model's server has, and the `modelState` that names that point of its conversation. */
  let kept: { values: typeof sent; at: string } | undefined
  let sentAt: string
  const position = () => JSON.stringify(agent.modelState.getAll())

  agent.addHook(MessageAddedEvent, ({ message }) => {
    // A reply that leaves the state as it was, such as a blocked one, is not followed by the next request.
    if (agent.model.stateful && message.role === 'assistant' && position() !== sentAt) {
      kept = { values: sent, at: position() }
    }
  })

  amendRequests(agent, (request) => {
    // Trials find refused content by changing one thing at a time, so the context must hold still.
    if (!request.trial) {
      sent = new Map()
      for (const [name, json] of read()) sent.set(name, sent.has(name) ? `${sent.get(name)}, ${json}` : json)
    }
    sentAt = position()
    const known = kept?.at === sentAt ? kept.values : undefined
    const lines = [...new Set([...sent.keys(), ...(kept?.values.keys() ?? [])])]
      .filter((name) => !known || known.get(name) !== sent.get(name))
      .map((name) => `\n${JSON.stringify(name)}: ${sent.get(name) ?? 'null'}`)
    const messages = [...request.messages]
    const last = messages.map(({ role }) => role).lastIndexOf('user')
    const prompt = messages[last]
    if (!prompt || lines.length === 0) return request
    messages[last] = new Message({ ...prompt, content: [...prompt.content, new TextBlock(HEADING + lines.join(''))] })
    return { ...request, messages, dynamicTrailingBlocks: (request.dynamicTrailingBlocks ?? 0) + 1 }
  })
}
