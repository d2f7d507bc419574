import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { definedFields } from '../content/json.js'
import type { Message } from '../content/message.js'
import { hasResults, isInput } from '../content/message-kinds.js'
import { WrittenHistory } from '../content/written-history.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import {
  AfterModelCallEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  ModelRetryEvent,
} from '../contract/events.js'
import { ContextWindowOverflowError } from '../models/errors.js'
import { estimateTokens, type Model } from '../models/model.js'
import { rust } from '../runtime/wasm.js'
import { removedFrom } from './history.js'
import { Reductions } from './reductions.js'

export interface ProactiveCompressionConfig {
  /** The share of the model's context window at which to reduce the history: above 0, and at most 1. */
  compressionThreshold: number
}

export interface ConversationManagerOptions {
  /**
   * Reduces the history before a call that would fill 70% of the model's context window, or the share that you give.
   * By default a history is reduced when the model refuses it, or when it exceeds a `contextWindowLimit` that you have
   * set. With `false`, only when it is refused.
   */
  proactiveCompression?: boolean | ProactiveCompressionConfig
}

export interface ConversationManagerReduceOptions {
  /** Change `agent.messages` in place. */
  agent: LocalAgent
  model: Model
  /** The model's refusal, if that is why the history has to shrink. */
  error?: ContextWindowOverflowError
}

type Reduce = (options: Omit<ConversationManagerReduceOptions, 'agent'>) => Promise<boolean>

const DEFAULT_THRESHOLD = 0.7

/** @internal */
export function proactiveCompressionRule(): is.Rule {
  const compressionThreshold: is.Rule = {
    expects: 'a number above 0 and at most 1',
    accepts: (share) => typeof share === 'number' && share > 0 && share <= 1,
  }
  return is.either(is.boolean, is.shape({ compressionThreshold }, ['compressionThreshold']))
}

/** Keeps a history small enough for the model. Subclass it and implement `reduce`. */
export abstract class ConversationManager extends Unproxied implements Plugin {
  abstract readonly name: string
  /** The share of the context window at which the history is reduced ahead of a call, if it ever is. */
  protected readonly _compressionThreshold: number | undefined
  readonly #keepsToStatedWindow: boolean

  constructor(options?: ConversationManagerOptions) {
    super()
    // Other keys are a subclass's own.
    const proactiveCompression = options?.proactiveCompression
    is.checkOptions(
      'ConversationManager',
      { proactiveCompression },
      { proactiveCompression: proactiveCompressionRule() },
    )
    this.#keepsToStatedWindow = proactiveCompression !== false
    if (proactiveCompression === true) this._compressionThreshold = DEFAULT_THRESHOLD
    else if (proactiveCompression) this._compressionThreshold = proactiveCompression.compressionThreshold
  }

  /**
   * Makes the history smaller, and says whether it did. After an overflow, the model is called again if so, and the
   * error is thrown if not. With no `error` the reduction is proactive, and the call goes ahead whatever comes of it.
   */
  abstract reduce(options: ConversationManagerReduceOptions): boolean | Promise<boolean>

  /** @internal Whether a proactive reduction is known to leave each message that it keeps as it was. */
  protected get _onlyRemoves(): boolean {
    return false
  }

  /** @internal Shortens one message, if this manager may, and says whether it did. */
  protected _shorten?(messages: Message[], index: number): boolean

  /** Sets up recovery from overflow, and proactive compression. An override must call `super.initAgent(agent)`. */
  initAgent(agent: LocalAgent): void {
    const reductions = new Reductions(agent)
    const reduce: Reduce = (options) => reductions.make(() => this.reduce({ agent, ...options }))
    this.#recoverFromOverflow(agent, reduce, reductions)
    if (this._compressionThreshold !== undefined)
      this.#compressAhead(agent, reduce, reductions, this._compressionThreshold)
    if (this.#keepsToStatedWindow) this.#keepToStatedWindow(agent, reduce, reductions)
  }

  #recoverFromOverflow(agent: LocalAgent, reduce: Reduce, reductions: Reductions): void {
    let lastSize: number | undefined
    let hasRestarted = false
    agent.addHook(AfterModelCallEvent, async (event) => {
      const { error, model, attemptCount } = event
      if (attemptCount === 1) [lastSize, hasRestarted] = [undefined, false]
      if (!(error instanceof ContextWindowOverflowError) || event.call?.hasChangedRequest) return
      const { messages } = agent
      const [{ length }, newest] = [messages, messages.filter(hasResults).pop()]
      if (await reduce({ model, error })) {
        // The newest result had to be shortened after all, so what was given up for it may fit again.
        if (this._onlyRemoves && !hasRestarted && newest && messages.length === length && !messages.includes(newest)) {
          reductions.undo()
          await reductions.make(() => !!this._shorten?.(messages, messages.map(hasResults).lastIndexOf(true)))
          ;[lastSize, hasRestarted] = [undefined, true]
        }
        const { size } = new WrittenHistory(messages)
        if (rust().isRecovering(attemptCount, size, lastSize)) event.retry = true
        lastSize = size
      }
      // The loop then ends as cancelled, and not with the overflow.
      if (agent.cancelSignal?.aborted) event.retry = true
      // At once, since a router may now turn to a model that takes the whole history.
      if (!event.retry) reductions.undo()
    })
  }

  /** Some servers cut a prompt that is too long and say nothing, so a window that the app has stated is kept to here. */
  #keepToStatedWindow(agent: LocalAgent, reduce: Reduce, reductions: Reductions): void {
    agent.addHook(BeforeModelCallEvent, async (event) => {
      const { model } = event
      const limit = model._statedWindow?.()
      if (!limit) return
      const estimate = () => estimateRequest(agent, agent.messages)
      let [tokens, before] = [estimate(), Number.POSITIVE_INFINITY]
      if (tokens > limit && (await reductions.make(() => this.#shortenOversized(agent, limit)))) tokens = estimate()
      let uncut = [...agent.messages]
      // The server's own count is the better one, until a reduction outdates it.
      const missed = reductions.arePending ? 0 : Math.max(0, (event.projectedInputTokens ?? 0) - tokens)
      while (tokens + missed > limit && tokens < before && (await this.#tryAhead(() => reduce({ model })))) {
        before = tokens
        // A long history may need hundreds of cuts.
        tokens = this._onlyRemoves ? tokens - estimateTokens(removedFrom(uncut, agent.messages), {}) : estimate()
        uncut = [...agent.messages]
      }
      if (tokens <= limit) return
      reductions.undo()
      logger.warn(
        `context_window_limit=<${limit}> tokens=<${tokens}> | the input does not fit, and the server may cut it`,
      )
    })
  }

  /** A message that does not fit even beside the latest prompt alone would be dropped only after all that is older. */
  #shortenOversized(agent: LocalAgent, limit: number): boolean {
    const { messages } = agent
    const prompt = messages.filter(isInput).pop()
    if (!prompt || !this._onlyRemoves) return false
    const room = limit - estimateRequest(agent, [prompt])
    const shorten = (message: Message, index: number) =>
      message !== prompt && estimateTokens([message], {}) > room && this._shorten?.(messages, index)
    return room > 0 && messages.filter(shorten).length > 0
  }

  async #tryAhead(reduce: () => Promise<boolean>): Promise<boolean> {
    try {
      return await reduce()
    } catch (error) {
      logger.warn(`conversation_manager=<${this.name}> error=<${error}> | the history could not be reduced ahead`)
      return false
    }
  }

  #compressAhead(agent: LocalAgent, reduce: Reduce, reductions: Reductions, threshold: number): void {
    // The token count stays high until a reply reports a new one, so reducing at each retry would let a flaky network
    // eat the history. A call gets one reduction, and one try at it on each model.
    let tried: { model: Model; didReduce: boolean } | undefined
    let isRetry = false
    agent.addHook(BeforeInvocationEvent, () => {
      isRetry = false
    })
    agent.addHook(ModelRetryEvent, () => {
      isRetry = true
    })
    agent.addHook(BeforeModelCallEvent, async ({ model, projectedInputTokens: tokens }) => {
      if (!isRetry) tried = undefined
      isRetry = false
      if (tried?.didReduce || tried?.model === model) return
      if (tokens === undefined || model.estimateUtilization(tokens) < threshold) return
      const shorten = () => this.#shortenOversized(agent, tokens / model.estimateUtilization(tokens))
      const didReduce = await this.#tryAhead(async () => (await reductions.make(shorten)) || reduce({ model }))
      tried = { model, didReduce }
    })
  }
}

function estimateRequest(agent: LocalAgent, messages: Message[]): number {
  const toolSpecs = agent.toolRegistry.list().map((tool) => tool.toolSpec)
  return estimateTokens(messages, { ...definedFields(agent, 'systemPrompt'), toolSpecs })
}

/** Leaves the history alone, so that an overflow is thrown. */
export class NullConversationManager extends ConversationManager {
  readonly name = 'strands:null-conversation-manager'

  reduce(_options: ConversationManagerReduceOptions): boolean {
    return false
  }
}
