import { Message, TextBlock } from '../content/index.js'
import type { AgentStreamEvent } from '../hooks/events.js'
import type { Usage } from '../models/stream-events.js'

/** What the consumer has been given of one attempt, in case it is cancelled. */
export class Streamed {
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
