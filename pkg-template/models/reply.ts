// Builds the objects of a reply from what Rust sends.

import { decodeBase64 } from '../base/base64.js'
import { TextBlock } from '../content/blocks.js'
import {
  type ContentBlock,
  type ContentBlockData,
  contentBlockFromData,
  Message,
  type MessageMetadata,
  type Redaction,
  type StopReason,
} from '../content/message.js'
import { MaxTokensError } from './errors.js'
import {
  type ContentBlockDelta,
  ModelContentBlockDeltaEvent,
  ModelContentBlockStartEvent,
  ModelContentBlockStopEvent,
  ModelMessageStartEvent,
  ModelMessageStopEvent,
  ModelMetadataEvent,
  ModelRedactionEvent,
  type ModelStreamEvent,
} from './stream-events.js'

export type ReplyItem = ModelStreamEvent | ContentBlock

export interface StreamAggregatedResult {
  message: Message
  stopReason: StopReason
  metadata?: ModelMetadataEvent
  /** Set when a guardrail wants the user's last message replaced. */
  redaction?: Redaction
}

export interface FinishedBlock {
  block: ContentBlockData
  kept: boolean
}

/** The short forms are a text delta, tool input and reasoning text. */
type Encoded = string | [string] | [0, string] | FinishedBlock | ModelStreamEvent

interface Ending {
  stopReason: StopReason
  isPartial: boolean
  metadata?: MessageMetadata
  inputReplacement?: string
  outputReplacement?: string
}

const EVENT_CLASSES = {
  modelMessageStartEvent: ModelMessageStartEvent,
  modelContentBlockStartEvent: ModelContentBlockStartEvent,
  modelContentBlockDeltaEvent: ModelContentBlockDeltaEvent,
  modelContentBlockStopEvent: ModelContentBlockStopEvent,
  modelMessageStopEvent: ModelMessageStopEvent,
  modelMetadataEvent: ModelMetadataEvent,
  modelRedactionEvent: ModelRedactionEvent,
}

export class ReplyBuilder {
  readonly #content: ContentBlock[] = []
  #metadata: ModelMetadataEvent | undefined

  /** The events and finished blocks of one network chunk. */
  decode(batch: string): ReplyItem[] {
    return (JSON.parse(batch) as Encoded[]).map((item) => {
      if (typeof item === 'string') return deltaEvent({ type: 'textDelta', text: item })
      if (!Array.isArray(item)) return 'block' in item ? this.addBlock(item) : this.addEvent(withBytes(item))
      return deltaEvent(
        item[0] === 0
          ? { type: 'reasoningContentDelta', text: item[1] }
          : { type: 'toolUseInputDelta', input: item[0] },
      )
    })
  }

  addEvent(data: ModelStreamEvent): ModelStreamEvent {
    const event = new EVENT_CLASSES[data.type](data as never)
    if (event instanceof ModelMetadataEvent) this.#metadata = event
    return event
  }

  addBlock({ block: data, kept }: FinishedBlock): ContentBlock {
    const block = contentBlockFromData(data)
    if (kept) this.#content.push(block)
    return block
  }

  finish(ending: string): StreamAggregatedResult {
    const { stopReason, isPartial, metadata, inputReplacement, outputReplacement }: Ending = JSON.parse(ending)
    const content = outputReplacement === undefined ? this.#content : [new TextBlock(outputReplacement)]
    const message = new Message({ role: 'assistant', content, ...(metadata && { metadata }) })
    if (isPartial) {
      throw new MaxTokensError("The model ran out of output tokens in mid-reply. Raise the model's maxTokens.", message)
    }
    return {
      message,
      stopReason,
      ...(this.#metadata && { metadata: this.#metadata }),
      ...(inputReplacement !== undefined && { redaction: { userMessage: inputReplacement } }),
    }
  }
}

function deltaEvent(delta: ContentBlockDelta): ModelStreamEvent {
  return new ModelContentBlockDeltaEvent({ type: 'modelContentBlockDeltaEvent', delta })
}

/** Bytes cross as base64. */
function withBytes(event: ModelStreamEvent): ModelStreamEvent {
  const delta = event.type === 'modelContentBlockDeltaEvent' && event.delta
  if (delta && 'redactedContent' in delta) delta.redactedContent = decodeBase64(String(delta.redactedContent))
  const source = delta && delta.type === 'imageDelta' && delta.image.source
  if (source && 'bytes' in source) source.bytes = decodeBase64(String(source.bytes))
  return event
}
