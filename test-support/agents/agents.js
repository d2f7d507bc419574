// Agents on scripted models. `sdk` is the module of Belay or of Strands.
import '../logs.js'
import { scriptedModel } from './script.js'

const UUID = /[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}/g

/** A value's JSON form, with random ids masked. */
export const plain = (value) => JSON.parse(JSON.stringify(value ?? null).replace(UUID, 'uuid'))

/** An agent whose model plays `replies`, and then says "done". `agent.model.requests` holds what it was sent. */
export function agentOf(sdk, replies = [], config = {}) {
  const requests = []
  const model = scriptedModel(sdk, replies, { requested: (messages) => requests.push(plain(messages)) })
  return new sdk.Agent({ model: Object.assign(model, { requests }), printer: false, ...config })
}

export const toolOf = (sdk, name, callback = () => 'ok') => sdk.tool({ name, description: 'A tool.', callback })

/** A history in brief, such as `['user: hi', 'assistant: clock()', 'user: noon']`. */
export function transcript(messages) {
  const brief = (block) => block.text ?? (block.name ? `${block.name}()` : block.content.map(brief).join())
  return messages.map(({ role, content }) => `${role}: ${content.map(brief).join()}`)
}
