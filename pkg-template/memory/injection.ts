import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import { Message, type MessageData } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { InvokeModelStage } from '../contract/stages.js'
import type { StateStore } from '../state/state-store.js'

/** `userTurn` is a model call that follows the user's input, and not a tool's result. */
export type InjectionTrigger = 'userTurn' | 'everyTurn'

export interface InjectionContext {
  messages: MessageData[]
  appState: StateStore
  agent: LocalAgent
}

export interface InjectionConfig {
  /** Which model calls get the text. The default is `userTurn`. */
  trigger?: InjectionTrigger | ((context: InjectionContext) => boolean)
}

export function injectionTriggerRule(): is.Rule {
  return is.either(is.oneOf('userTurn', 'everyTurn'), is.function)
}

export function isUserTurn(messages: readonly MessageData[]): boolean {
  const last = messages.at(-1)
  return last?.role === 'user' && !last.content.some((block) => 'toolResult' in block)
}

/** Ends the last user message of a request with what `render` gives. If that fails, the request goes without. */
export function injectText(
  agent: LocalAgent,
  trigger: InjectionConfig['trigger'],
  render: (context: InjectionContext) => Promise<string | undefined>,
): void {
  const isDue = (context: InjectionContext) =>
    typeof trigger === 'function' ? trigger(context) : trigger === 'everyTurn' || isUserTurn(context.messages)

  agent.addMiddleware(InvokeModelStage.Input, async (request) => {
    const messages = [...request.messages]
    const last = messages.map(({ role }) => role).lastIndexOf('user')
    const prompt = messages[last]
    try {
      const context = { messages: messages.map((message) => message.toJSON()), appState: agent.appState, agent }
      const text = isDue(context) ? await render(context) : undefined
      if (!prompt || !text?.trim()) return request
      messages[last] = new Message({ ...prompt, content: [...prompt.content, new TextBlock(`\n\n${text}`)] })
      return { ...request, messages, dynamicTrailingBlocks: (request.dynamicTrailingBlocks ?? 0) + 1 }
    } catch (error) {
      logger.warn(`error=<${error}> | nothing was injected into this request`)
      return request
    }
  })
}
