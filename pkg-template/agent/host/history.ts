import { JsonBlock, TextBlock } from '../../content/blocks.js'
import { type ContentBlock, Message, type Role } from '../../content/message.js'
import { ToolResultBlock, type ToolResultContent } from '../../content/tool-result.js'
import { WrittenHistory } from '../../content/written-history.js'
import type * as wasm from '../../wasm/belay.js'

import type { RunContext } from './context.js'

export class RunHistory implements wasm.History {
  readonly #run: RunContext

  constructor(run: RunContext) {
    this.#run = run
  }

  get last(): Message | undefined {
    return this.#run.agent.messages.at(-1)
  }

  append(message: Message): void {
    this.#run.agent.messages.push(message)
  }

  redactInput(replacement: string): void {
    const { messages } = this.#run.agent
    const { delivered } = this.#run.scope.steering
    const text = () => [new TextBlock(replacement)]
    for (let index = messages.length - 1; messages[index]?.role === 'user'; index--) {
      const message = messages[index] as Message
      const results = message.content.filter((block) => block instanceof ToolResultBlock)
      const redacted = results.map(
        ({ toolUseId, status }) => new ToolResultBlock({ toolUseId, status, content: text() }),
      )
      messages[index] = new Message({ ...message, content: redacted.length > 0 ? redacted : text() })
      // Steering is sent in one turn with its neighbours, and the guardrail does not say which of them it meant.
      if (!delivered.has(message) && !delivered.has(messages[index - 1] as Message)) break
    }
  }

  newText(text: string): TextBlock {
    return new TextBlock(text)
  }

  /** Only a tool's result can hold JSON, so a message gets that as text. */
  newMessage(role: Role, blocks: (ContentBlock | ToolResultContent)[]): Message {
    const content = blocks.map((block) =>
      block instanceof JsonBlock ? new TextBlock(JSON.stringify(block.json)) : block,
    )
    return new Message({ role, content })
  }

  write(items: unknown[]): string {
    return new WrittenHistory(items as object[]).json
  }

  latestUsage(): wasm.LatestUsage | undefined {
    const { messages } = this.#run.agent
    for (let followedBy = 0; followedBy < messages.length; followedBy++) {
      const message = messages.at(-1 - followedBy)
      if (message?.role === 'assistant' && message.metadata?.usage) return { usage: message.metadata.usage, followedBy }
    }
    return undefined
  }
}
