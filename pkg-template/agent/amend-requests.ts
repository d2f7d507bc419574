import { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import type { InvokeModelContext } from '../contract/stages.js'

type Amend = (request: InvokeModelContext) => InvokeModelContext

/** In `modelState`, once a provider has refused to take back reasoning. */
const REJECTED_KEY = 'belay:rejectedReasoning'

/** Changes each of the agent's requests, after those who asked earlier. `amend` gives the same object for no change. */
export function amendRequests(agent: LocalAgent & { amendRequest?: Amend }, amend: Amend): void {
  const earlier = agent.amendRequest
  agent.amendRequest = (given) => {
    const request = earlier?.(given) ?? given
    const amended = amend(request)
    const bindsThinking = agent.modelState.get(REJECTED_KEY) && /claude/i.test(request.model.modelId ?? '')
    if (amended === request || !bindsThinking) return amended
    return { ...amended, messages: amended.messages.map(withoutSignedThinking) }
  }
}

/** It is bound to text that has since left the request, so it would be refused again in every cycle. */
function withoutSignedThinking(message: Message): Message {
  const content = message.content.filter(
    (block) => !(block.type === 'reasoningBlock' && (block.signature || block.redactedContent)),
  )
  return content.length === message.content.length ? message : new Message({ ...message, content })
}
