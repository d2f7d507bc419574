import { encodeBase64 } from '../base/base64.js'
import { warnOnce } from '../base/logging.js'
import { Unproxied } from '../base/unproxied.js'
import { ImageBlock } from '../content/media.js'
import type { ContentBlock, Message, SystemPrompt } from '../content/message.js'
import type { ToolChoice, ToolSpec } from '../content/tool-spec.js'
import { WrittenHistory } from '../content/written-history.js'
import { instance, rust } from '../runtime/wasm.js'
import type { StateStore } from '../state/state-store.js'
import { checked, toModelError } from './failure.js'
import { ReplyBuilder, type StreamAggregatedResult } from './reply.js'
import type { ModelStreamEvent } from './stream-events.js'

export interface BaseModelConfig {
  modelId?: string
  /** The most tokens that one reply may have. */
  maxTokens?: number
  temperature?: number
  topP?: number
  /** The model's context window, in tokens. Filled in for models that Belay knows. */
  contextWindowLimit?: number
  /** The largest event or frame that a reply may hold. The default is 32 MiB. */
  maxEventBytes?: number
  /** The largest reply. The default is 128 MiB. */
  maxReplyBytes?: number
}

export type CacheTTL = '5m' | '1h' | (string & {})

/** Prompt caching. Each provider takes the parts that it has a use for. */
export interface CacheConfig {
  /** `auto` caches where the model is known to support it; `anthropic` does so whatever the model id. */
  strategy?: 'auto' | 'anthropic'
  /** How long entries live, unless a section says otherwise. */
  ttl?: CacheTTL
  /** Whether to cache the tool definitions, or for how long. */
  toolsTTL?: boolean | CacheTTL
  /** Whether to cache the system prompt, or for how long. */
  systemPromptTTL?: boolean | CacheTTL
  /** Whether to cache the conversation, or for how long. */
  messagesTTL?: boolean | CacheTTL
  /** Groups requests that share a prefix, for providers that route by key. `false` sends none. */
  cacheKey?: string | false
}

export interface CountTokensOptions {
  systemPrompt?: SystemPrompt
  toolSpecs?: ToolSpec[]
}

export interface StreamOptions extends CountTokensOptions {
  /** Aborts when the call is no longer wanted. */
  cancelSignal?: AbortSignal
  toolChoice?: ToolChoice
  /** Where the provider keeps data between calls. */
  modelState?: StateStore
  /** How many blocks at the end of the last message change from call to call, and so should not be cached. */
  dynamicTrailingBlocks?: number
  agentMetadata?: { sessionId?: string }
  /** @internal How many attempts at this call have stalled. Each makes the next more patient. */
  earlierStalls?: number
  /** @internal The changes to try, while the loop looks for what the model refuses. */
  trial?: string[]
  /** @internal Someone is shown tools' input as it arrives. */
  isWatched?: true
}

const ASSUMED_CONTEXT_WINDOW = 200_000

/** A language model. To add your own, implement `stream`, `getConfig` and `updateConfig`. */
export abstract class Model<T extends BaseModelConfig = BaseModelConfig> extends Unproxied {
  /** @internal Where an error has no URL, this stands in for "its endpoint has answered this page". */
  declare readonly _hasAnswered?: true
  /** Whether it needs no network, so that a router can turn to it offline. Unset, only a loopback endpoint counts. */
  declare readonly worksOffline?: boolean

  /** Merges the given options into the current ones. */
  abstract updateConfig(modelConfig: T): void
  abstract getConfig(): T

  /** Makes one attempt, with no retry. The reply counts as whole only if a `modelMessageStopEvent` comes. */
  abstract stream(messages: Message[], options?: StreamOptions): AsyncIterable<ModelStreamEvent>

  /** @internal The `contextWindowLimit` that the app has set, as against one that Belay knows by the model's id. */
  _statedWindow?(): number | undefined

  get modelId(): string | undefined {
    return this.getConfig().modelId
  }

  /** Whether the provider keeps the conversation, so that the agent need not. */
  get stateful(): boolean {
    return false
  }

  /** Estimates the input tokens: a quarter of the length of text, and half that of JSON. */
  async countTokens(messages: Message[], options: CountTokensOptions = {}): Promise<number> {
    return estimateTokens(messages, options)
  }

  /** The share of the context window that so many tokens take. It can be above 1. */
  estimateUtilization(inputTokens: number): number {
    const limit = this.getConfig().contextWindowLimit
    if (!limit) warnOnce(`model_id=<${this.modelId}> | no contextWindowLimit, so ${ASSUMED_CONTEXT_WINDOW} is assumed`)
    return inputTokens / (limit || ASSUMED_CONTEXT_WINDOW)
  }

  /** Yields the events of `stream`, each block as it finishes, and returns the whole message. Throws only `ModelError`s. */
  async *streamAggregated(
    messages: Message[],
    options?: StreamOptions,
  ): AsyncGenerator<ModelStreamEvent | ContentBlock, StreamAggregatedResult, undefined> {
    const { maxEventBytes, maxReplyBytes } = this.getConfig() ?? {}
    const owner = instance()
    const assembler = new (rust().ReplyAssembler)(JSON.stringify({ maxEventBytes, maxReplyBytes }))
    const reply = new ReplyBuilder()
    let isMidReply = false
    try {
      for await (const event of this.stream(messages, options)) {
        isMidReply = true
        if (owner.failure) throw owner.failure
        const finished = checked(() => assembler.push(encode(event)))
        yield reply.addEvent(event)
        if (finished) yield reply.addBlock(JSON.parse(finished))
      }
      if (owner.failure) throw owner.failure
      return reply.finish(checked(() => assembler.finish()))
    } catch (thrown) {
      throw toModelError(thrown, isMidReply, options?.cancelSignal)
    } finally {
      if (!owner.failure) assembler.free()
    }
  }
}

/** @internal */
export function estimateTokens(messages: Message[], { systemPrompt, toolSpecs }: CountTokensOptions): number {
  return checked(() =>
    rust().estimateTokens(new WrittenHistory(messages).json, JSON.stringify({ systemPrompt, toolSpecs })),
  )
}

function encode(event: ModelStreamEvent): string {
  // A trace can be anything, and the assembler has no use for it.
  if (event.type === 'modelMetadataEvent') return JSON.stringify({ ...event, trace: undefined })
  const delta = event.type === 'modelContentBlockDeltaEvent' ? event.delta : undefined
  if (delta?.type === 'imageDelta')
    return JSON.stringify({ ...event, delta: { ...delta, ...new ImageBlock(delta.image).toJSON() } })
  if (delta?.type !== 'reasoningContentDelta' || !delta.redactedContent) return JSON.stringify(event)
  return JSON.stringify({ ...event, delta: { ...delta, redactedContent: encodeBase64(delta.redactedContent) } })
}
