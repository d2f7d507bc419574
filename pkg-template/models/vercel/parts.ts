// Turns the AI SDK's stream parts, which may interleave, into model events, which have one block open at a time.
import { decodeBase64 } from '../../base/base64.js'
import { warnOnce } from '../../base/logging.js'
import type { JSONValue } from '../../content/json.js'
import type { ImageBlockData, ImageFormat } from '../../content/media.js'
import type { Usage } from '../../content/usage.js'
import { rust } from '../../runtime/wasm.js'
import { vercelPart } from '../../wasm/parts/vercel.js'
import { ModelError, ModelNetworkError } from '../errors.js'
import { checked } from '../failure.js'
import type { ContentBlockDelta, ModelStreamEvent, ToolUseStart } from '../stream-events.js'
import { mergeProviderData } from './caching.js'
import { checksumOf, type PartRecord } from './replay.js'
import type { FilePart, FinishPart, ProviderData, StreamPart } from './specification.js'

interface Block {
  type: PartRecord['type']
  id: string
  /** Its text or its input so far. */
  content: string
  metadata?: ProviderData
}

export function cutShort(cause?: unknown): ModelNetworkError {
  const message = "The connection closed before the model's reply was complete, or the reply was damaged on the way."
  return new ModelNetworkError(message, { kind: 'truncated', cause })
}

export class PartReader {
  /** Set once the reply has proved whole. */
  stopReason: string | undefined
  readonly #origin: { provider: string; model: string }
  readonly #label: string
  readonly #blocks: Block[] = []
  #open: Block | undefined
  /** Parts that came while another call's input was streaming. */
  #waiting: StreamPart[] = []
  #events: ModelStreamEvent[] = [{ type: 'modelMessageStartEvent', role: 'assistant' }]

  constructor(label: string, origin: { provider: string; model: string }) {
    this.#label = label
    this.#origin = origin
  }

  get hasContent(): boolean {
    return this.#blocks.length > 0
  }

  /** Whether there is more than reasoning and blank text. */
  get hasAnswer(): boolean {
    return this.#blocks.some(({ type, content }) => (type === 'text' ? content.trim() : type !== 'reasoning'))
  }

  read(part: StreamPart): ModelStreamEvent[] {
    if (part.type === 'finish') this.#finish(part)
    else this.#take(part)
    return this.#events.splice(0)
  }

  #take(part: StreamPart): void {
    if (this.#open?.type === 'tool-call') {
      this.#continueCall(this.#open, part)
      return
    }
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        this.#write('text', part)
        break
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        this.#write('reasoning', part)
        break
      case 'tool-input-start':
        // Input that is not streamed as JSON comes whole in its `tool-call`.
        if (!part.providerExecuted && part.inputEncoding !== 'text') this.#startCall(part.id, part)
        break
      case 'tool-call':
        if (!part.providerExecuted) this.#continueCall(this.#startCall(part.toolCallId, part), part)
        break
      case 'stream-start':
        for (const { type, feature, setting, details, message } of part.warnings ?? []) {
          warnOnce(`${this.#label} warns: ${[type, feature ?? setting, details ?? message].filter(Boolean).join(': ')}`)
        }
        break
      case 'file':
        this.#addFile(part)
    }
  }

  #addFile(part: StreamPart & FilePart): void {
    const image = imageIn(part)
    if (!image) {
      warnOnce(`${this.#label} replied with a file (${part.mediaType}), which VercelModel leaves out of the message.`)
      return
    }
    const block = this.#start({ type: 'file', id: '', content: '' })
    note(block, part)
    this.#add(block, '', { type: 'imageDelta', image })
    this.#close()
  }

  #write(type: 'text' | 'reasoning', part: StreamPart & { id: string; delta?: string }): void {
    const { id, delta } = part
    const isIts = (block: Block | undefined) => block?.type === type && block.id === id
    // A part's end, and its signature, may come after the next part has begun.
    const earlier = delta || part.type.endsWith('-start') ? undefined : this.#blocks.filter(isIts).at(-1)
    const block = earlier ?? (this.#open && isIts(this.#open) ? this.#open : this.#start({ type, id, content: '' }))
    note(block, part)
    if (delta) this.#add(block, delta, { type: type === 'text' ? 'textDelta' : 'reasoningContentDelta', text: delta })
    if (part.type.endsWith('-end') && block === this.#open) this.#close()
  }

  #startCall(id: string, part: StreamPart & { toolName: string }): Block {
    const block: Block = { type: 'tool-call', id, content: '' }
    note(block, part)
    return this.#start(block, { type: 'toolUseStart', name: part.toolName, toolUseId: id })
  }

  #continueCall(call: Block, part: StreamPart): void {
    const add = (input: string) => input && this.#add(call, input, { type: 'toolUseInputDelta', input })
    if (part.type === 'tool-input-delta' && part.id === call.id) {
      add(part.delta)
    } else if (part.type === 'tool-call' && part.toolCallId === call.id) {
      note(call, part)
      // Some providers give the object itself, against the specification.
      const input = typeof part.input === 'string' ? part.input : JSON.stringify(part.input ?? {})
      const [streamed, given] = [call.content, input].map(normalised)
      if (input.startsWith(call.content)) add(input.slice(call.content.length))
      // The assembler makes one input of a stand-in, or of pieces that repeat, and the whole that follows.
      else if (!streamed || streamed === '{}') add(given === '{}' ? '' : input)
      else if (given !== streamed && given !== '{}') {
        throw new ModelError(`${this.#label} streamed one input for ${part.toolName}, and then gave another.`)
      }
      this.#endCall()
    } else if (part.type !== 'tool-input-start' || part.id !== call.id) {
      this.#waiting.push(part)
    }
  }

  #endCall(): void {
    this.#close()
    for (const part of this.#waiting.splice(0)) this.#take(part)
  }

  /** Providers send a `finish` even for a body that was cut, so only its reason is proof. */
  #finish({ finishReason: { unified = '', raw } = {}, usage }: FinishPart): void {
    const hasCalls = this.#blocks.some(({ type }) => type === 'tool-call')
    const stopReason = checked(() => rust(vercelPart).readForeignEnding(unified, raw ?? '', hasCalls))
    if (!stopReason) throw cutShort()
    while (this.#open) this.#endCall()
    const provenance = this.#provenance(stopReason)
    this.#events.push(
      { type: 'modelMetadataEvent', usage: usageOf(usage) },
      {
        type: 'modelMessageStopEvent',
        stopReason,
        ...(provenance && { provenance }),
      },
    )
    this.stopReason = stopReason
  }

  /** A reply with reasoning, an image or a signature has to go back as it came, and a block holds for its model alone. */
  #provenance(stopReason: string): JSONValue | undefined {
    const isBound = ({ type, metadata }: Block) =>
      type === 'reasoning' || type === 'file' || /signature/i.test(JSON.stringify(metadata))
    if (!this.#blocks.some(isBound) && !rust().isBlockingStopReason(stopReason)) return undefined
    const replay = this.#blocks
      .filter(({ type, content }) => type !== 'text' || content.trim())
      .map(({ type, content, metadata }) => ({
        type,
        checksum: type === 'tool-call' ? 0 : checksumOf(content),
        metadata,
      }))
    return { ...this.#origin, replay } as JSONValue
  }

  #start(block: Block, start?: ToolUseStart): Block {
    this.#close()
    this.#blocks.push(block)
    this.#open = block
    this.#events.push({ type: 'modelContentBlockStartEvent', ...(start && { start }) })
    return block
  }

  #add(block: Block, piece: string, delta: ContentBlockDelta): void {
    block.content += piece
    this.#events.push({ type: 'modelContentBlockDeltaEvent', delta })
  }

  #close(): void {
    if (this.#open) this.#events.push({ type: 'modelContentBlockStopEvent' })
    this.#open = undefined
  }
}

function note(block: Block, { providerMetadata }: StreamPart): void {
  if (providerMetadata) block.metadata = mergeProviderData(block.metadata, providerMetadata)
}

function imageIn({ mediaType, data }: FilePart): ImageBlockData | undefined {
  const format = /^image\/(png|jpe?g|gif|webp)$/.exec(mediaType.toLowerCase())?.[1] as ImageFormat | undefined
  const file: { data?: string | Uint8Array; url?: URL } | undefined =
    typeof data === 'string' || ArrayBuffer.isView(data) ? { data } : data
  if (format && file?.url) return { format, source: { url: String(file.url) } }
  if (!format || !file?.data) return undefined
  return { format, source: { bytes: typeof file.data === 'string' ? decodeBase64(file.data) : file.data } }
}

function normalised(input: string): string | undefined {
  try {
    return JSON.stringify(JSON.parse(input.trim() || '{}'))
  } catch {
    return undefined
  }
}

function usageOf(usage: FinishPart['usage']): Usage {
  const { total: inputTokens = 0, cacheRead, cacheWrite } = usage?.inputTokens ?? {}
  const { total: outputTokens = 0, reasoning } = usage?.outputTokens ?? {}
  return {
    inputTokens,
    outputTokens,
    totalTokens: inputTokens + outputTokens,
    ...(cacheRead !== undefined && { cacheReadInputTokens: cacheRead }),
    ...(cacheWrite !== undefined && { cacheWriteInputTokens: cacheWrite }),
    ...(reasoning ? { reasoningTokens: reasoning } : {}),
  }
}
