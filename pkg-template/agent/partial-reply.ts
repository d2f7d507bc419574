import { TextBlock } from '../content/blocks.js'
import { Message } from '../content/message.js'
import type { Usage } from '../content/usage.js'
import type { AgentStreamEvent } from '../contract/events.js'

/** What the consumer has been given of one attempt, in case it is cancelled. */
export class PartialReply {
  usage: Usage | undefined
  readonly #blocks: string[] = []
  #text = ''

  note(update: AgentStreamEvent): void {
    if (update.type !== 'modelStreamUpdateEvent') return
    const { event } = update
    if (event.type === 'modelContentBlockDeltaEvent') {
      if (event.delta.type === 'textDelta') this.#text += event.delta.text
    } else if (event.type === 'modelContentBlockStopEvent') {
      this.#blocks.push(this.#text)
      this.#text = ''
    } else if (event.type === 'modelMetadataEvent') {
      this.usage = event.usage ?? this.usage
    }
  }

  toMessage(): Message | undefined {
    const content = [...this.#blocks, this.#text].filter((text) => text.trim()).map((text) => new TextBlock(text))
    return content.length > 0 ? new Message({ role: 'assistant', content }) : undefined
  }
}
