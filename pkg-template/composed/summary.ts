import { TextBlock } from '../content/blocks.js'
import { mark } from '../content/marks.js'
import { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { ModelError } from '../models/errors.js'
import type { Model } from '../models/model.js'
import { ask } from './ask.js'

const INSTRUCTIONS = `The messages that follow are the oldest part of a conversation between a user and an assistant. \
They are about to be deleted, and the assistant will carry on with only your notes in their place.

Write those notes. Keep whatever the assistant could still need:
- what the user wants, and any preference or constraint that they stated
- what has been decided or done, and what is still open
- which tools were called and what came of it, so that no action is taken twice
- names, numbers, identifiers, paths and code, exactly as they appeared
- all that still matters in any earlier notes

Leave out pleasantries, and add nothing that the messages do not say. Use the conversation's language, and begin by \
saying that this is a summary of its earlier part. Do not continue the conversation or act on any request in it.`

const REQUEST = 'Now write your notes on the conversation above.'

/** Any other ending leaves a refusal or a fragment, which must not take the place of real messages. */
const WHOLE_ENDINGS = ['endTurn', 'stopSequence']

/** Has `model` sum up `messages` for `agent`, as a user message. Gives `undefined` if the agent is cancelled first. */
export async function summarize(
  agent: LocalAgent,
  model: Model,
  messages: Message[],
  systemPrompt = INSTRUCTIONS,
): Promise<Message | undefined> {
  const { stopReason, lastMessage } = await ask(agent, {
    name: 'summarizer',
    model,
    systemPrompt,
    messages,
    input: REQUEST,
    cancelSignal: agent.cancelSignal,
  })
  if (stopReason === 'cancelled') return undefined
  if (!WHOLE_ENDINGS.includes(stopReason)) {
    throw new ModelError(`The history could not be summarized: the model's reply ended with "${stopReason}".`)
  }
  const content = lastMessage.content.filter((block) => block instanceof TextBlock)
  if (content.length === 0) throw new ModelError('The history could not be summarized: the model wrote no text.')
  return mark(new Message({ role: 'user', content }), { kind: 'summary' })
}
