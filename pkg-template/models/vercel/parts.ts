// Turns the AI SDK's stream parts, which may interleave, into model events, which have one block open at a time.
import type { JSONValue } from '../../content/json.js'
import { ModelError, ModelNetworkError, ModelServerError } from '../../errors.js'
import { warnOnce } from '../../logging.js'
import type { ContentBlockDelta, ModelStreamEvent, ToolUseStart, Usage } from '../stream-events.js'
import { mergeProviderData } from './caching.js'
import { checksumOf, type PartRecord } from './replay.js'
import type { FinishPart, ProviderData, StreamPart } from './specification.js'

interface Block {
  type: PartRecord['type']
  id: string
  /** Its text or its input so far. */
  content: string
  metadata?: ProviderData
}

/** By the AI SDK's own word, or by the provider's where that says more. */
const STOP_REASONS: Record<string, string | undefined> = {
  stop: 'endTurn',
  'tool-calls': 'endTurn',
  length: 'maxTokens',
  'content-filter': 'contentFiltered',
  eos: 'endTurn',
  model_length: 'maxTokens',
  max_tokens: 'maxTokens',
  pause_turn: 'pauseTurn',
  model_context_window_exceeded: 'modelContextWindowExceeded',
}

/** Servers' words for a failure, which the AI SDK files under `other`. */
const FAILED = /error|abort|insufficient_system_resource/i

export function cutShort(cause?: unknown): ModelNetworkError {
  const message = "The connection closed before the model's reply was complete, or the reply was damaged on the way."
  return new ModelNetworkError(message, { kind: 'truncated', cause })
}

export class PartReader {
  /** Whether the reply has proved whole. */
  isFinished = false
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
        warnOnce(`${this.#label} replied with a file (${part.mediaType}), which VercelModel leaves out of the message.`)
    }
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
      if (part.input.startsWith(call.content)) add(part.input.slice(call.content.length))
      else if (normalised(part.input) !== normalised(call.content)) {
        throw new ModelError(`${this.#label} streamed one input for ${part.toolName}, and then gave another.`)
      }
      this.#endCall()
    } else {
      this.#waiting.push(part)
    }
  }

  #endCall(): void {
    this.#close()
    for (const part of this.#waiting.splice(0)) this.#take(part)
  }

  /** Providers send a `finish` even for a body that was cut, so only its reason is proof. */
  #finish({ finishReason: { unified = '', raw } = {}, usage }: FinishPart): void {
    const unknown = unified === 'other' ? raw : undefined
    if (unified === 'error' || FAILED.test(unknown ?? '')) {
      throw new ModelServerError(`${this.#label} ended its reply with an error (${raw ?? 'no reason given'}).`)
    }
    // An unknown reason goes on as it is: it may not mean that the answer is whole, and no tool runs on it.
    const ending = STOP_REASONS[raw ?? ''] ?? STOP_REASONS[unified] ?? unknown
    if (!ending || unified === 'interrupted') throw cutShort()
    while (this.#open) this.#endCall()
    const hasCalls = this.#blocks.some(({ type }) => type === 'tool-call')
    const provenance = this.#provenance()
    this.#events.push(
      { type: 'modelMetadataEvent', usage: usageOf(usage) },
      {
        type: 'modelMessageStopEvent',
        stopReason: hasCalls && ending === 'endTurn' ? 'toolUse' : ending,
        ...(provenance && { provenance }),
      },
    )
    this.isFinished = true
  }

  /** Only a reply with reasoning or a signature has to go back as it came. Any other can go anywhere. */
  #provenance(): JSONValue | undefined {
    const isBound = ({ type, metadata }: Block) => type === 'reasoning' || /signature/i.test(JSON.stringify(metadata))
    if (!this.#blocks.some(isBound)) return undefined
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

function normalised(input: string): string {
  try {
    return JSON.stringify(JSON.parse(input.trim() || '{}'))
  } catch {
    return input
  }
}

function usageOf(usage: FinishPart['usage']): Usage {
  const { total: inputTokens = 0, cacheRead, cacheWrite } = usage?.inputTokens ?? {}
  const outputTokens = usage?.outputTokens?.total ?? 0
  return {
    inputTokens,
    outputTokens,
    totalTokens: inputTokens + outputTokens,
    ...(cacheRead !== undefined && { cacheReadInputTokens: cacheRead }),
    ...(cacheWrite !== undefined && { cacheWriteInputTokens: cacheWrite }),
  }
}
