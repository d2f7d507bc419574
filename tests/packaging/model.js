// The model behind every packaged app: it calls the first tool that it is offered, then words the result.
import * as chat from '../../test-support/providers/chat-wire.js'
import { send, startServer } from '../../test-support/server.js'

/** What app/src/converse.js ends with, which takes a whole tool round trip. */
export const ANSWER = 'The tool said: 10:42 in Paris'

export function startModel() {
  return startServer((request, response) => {
    const { messages, tools } = request.json
    const { role, content } = messages.at(-1)
    const reply =
      role === 'tool'
        ? chat.textReply('The tool said: ', content)
        : chat.toolCallReply({ name: tools[0].function.name, input: { city: 'Paris' } })
    return send(chat, reply)(request, response)
  })
}
