import * as is from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import { Message, type SystemPrompt } from '../content/message.js'
import type { ToolSpec } from '../content/tool-spec.js'
import { AnthropicModel } from '../models/anthropic.js'
import { ModelError } from '../models/errors.js'
import { type BaseModelConfig, Model, type StreamOptions } from '../models/model.js'
import { nativeRules } from '../models/native.js'
import type { ModelStreamEvent } from '../models/stream-events.js'
import { supplied } from '../runtime/source.js'
import { pieces } from '../wasm/inline/anthropic.js'
import { type FaultPlan, follow, planRule } from './faults.js'
import { inflict } from './flaky-fetch.js'
import { replyRule, respondWith, type ScriptedReply } from './scripted-reply.js'

/** What the model was sent in one attempt. */
export interface ScriptedCall {
  messages: Message[]
  systemPrompt: SystemPrompt | undefined
  toolSpecs: ToolSpec[]
}

export interface ScriptedModelConfig extends BaseModelConfig {
  /** The pause before each word, so that a page can be seen to stream. The default is 0. */
  delayMs?: number
  /** How long a `stall` or a `hang` lasts before the attempt fails. The default is 600,000 ms, as for any model. */
  stallTimeoutMs?: number
}

export interface ScriptedModelOptions extends ScriptedModelConfig {
  /** One reply for each model call, given again if its attempt fails; or a function, which is asked on each attempt. */
  replies: readonly ScriptedReply[] | ((call: ScriptedCall) => ScriptedReply | Promise<ScriptedReply>)
  /** Puts the model behind a bad network. */
  faults?: FaultPlan
}

const OWNER = 'ScriptedModel'

let modelsMade = 0

/**
 * A model that says what it is told to, with no key and no server. Its replies are read from bytes as a provider's are,
 * so a fault gives the errors, waits and events that it would give for real.
 */
export class ScriptedModel extends Model<ScriptedModelConfig> {
  /** Every attempt so far, failed ones included. */
  readonly calls: ScriptedCall[] = []
  readonly #replies: ScriptedReply[] | Extract<ScriptedModelOptions['replies'], (call: never) => unknown>
  readonly #faultFor: ReturnType<typeof follow>
  /** Never fetched. It is this model's alone, because retrying depends on whether an endpoint has ever answered. */
  readonly #url = `https://scripted-${++modelsMade}.invalid`
  #config: ScriptedModelConfig

  constructor(options: ScriptedModelOptions) {
    super()
    const replyList = is.required(is.either(is.listOf(replyRule()), is.function))
    is.checkOptions(OWNER, options, { ...configRules(), replies: replyList, faults: planRule() })
    const { replies, faults = [], modelId = 'scripted', contextWindowLimit = 200_000, ...config } = options
    this.#replies = typeof replies === 'function' ? replies : [...replies]
    this.#faultFor = follow(faults, OWNER)
    this.#config = { modelId, contextWindowLimit, ...config }
  }

  updateConfig(modelConfig: ScriptedModelConfig): void {
    is.checkOptions(OWNER, modelConfig, configRules())
    this.#config = { ...this.#config, ...modelConfig }
  }

  getConfig(): ScriptedModelConfig {
    return { ...this.#config }
  }

  async *stream(messages: Message[], options: StreamOptions = {}): AsyncIterable<ModelStreamEvent> {
    const { systemPrompt, toolSpecs = [], cancelSignal, earlierStalls = 0 } = options
    const call = { messages, systemPrompt, toolSpecs }
    this.calls.push(call)
    const reply = await this.#replyTo(call)
    try {
      // The real history stays here: it may hold content that the protocol would warn of.
      const prompt = new Message({ role: 'user', content: [new TextBlock('Go on.')] })
      yield* this.#speakerOf(reply).stream([prompt], { earlierStalls, ...(cancelSignal && { cancelSignal }) })
    } catch (error) {
      if (Array.isArray(this.#replies) && !cancelSignal?.aborted) this.#replies.unshift(reply)
      throw error
    }
  }

  async #replyTo(call: ScriptedCall): Promise<ScriptedReply> {
    if (!Array.isArray(this.#replies)) {
      const reply = await this.#replies(call)
      is.checkOptions(OWNER, { 'replies()': reply }, { 'replies()': is.required(replyRule()) })
      return reply
    }
    const reply = this.#replies.shift()
    if (reply !== undefined) return reply
    throw new ModelError(`${OWNER} has no reply left for call ${this.calls.length}. Add one to its "replies".`)
  }

  #speakerOf(reply: ScriptedReply): Model {
    const { delayMs = 0, ...config } = this.#config
    const fetch = async (url: string, { signal }: RequestInit) => {
      const send = async () => respondWith(reply, delayMs, signal ?? undefined)
      return inflict(this.#faultFor(url), send, signal ?? undefined)
    }
    supplied.parts.anthropic = pieces
    return new AnthropicModel({ ...config, apiKey: 'no-key-is-needed', clientConfig: { baseURL: this.#url, fetch } })
  }
}

function configRules(): Record<string, is.Rule> {
  return { ...nativeRules, delayMs: is.nonNegative }
}
