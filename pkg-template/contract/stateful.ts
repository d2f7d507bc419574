import { marksOf } from '../content/marks.js'
import { hasResults } from '../content/message-kinds.js'
import { scopeOf } from '../state/scope.js'
import type { LocalAgent } from './agent.js'

/** Empties the history of a stateful model, but for the end of it that its server has not had and must be sent. */
export function dropWhatServerKeeps(agent: LocalAgent): void {
  const { messages } = agent
  const { isCut, turn } = scopeOf(agent).checkpoint
  if (isCut) return
  // A limit or a cancel can end a run between tools and the request that tells of them.
  const reply = messages.map((message) => 'provider' in marksOf(message)).lastIndexOf(true)
  const owesResults = !turn && reply >= 0 && hasResults(messages[reply + 1])
  messages.splice(0, owesResults ? reply : messages.length)
}
