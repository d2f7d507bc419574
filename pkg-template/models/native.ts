import { logger, warnOnce } from '../base/logging.js'
import * as is from '../base/options.js'
import type { Message } from '../content/message.js'
import { WrittenHistory } from '../content/written-history.js'
import { hasPart } from '../runtime/load.js'
import { Task } from '../runtime/task.js'
import { expectPart, rust } from '../runtime/wasm.js'
import type * as wasm from '../wasm/belay.js'
import { type Connection, type Credentials, headerEntries, type Keyed } from './connection.js'
import { newError } from './failure.js'
import { knownContextLimit } from './known-models.js'
import { type BaseModelConfig, type CountTokensOptions, Model, type StreamOptions } from './model.js'
import { remember } from './model-state.js'
import { redact } from './redact.js'
import { ReplyBuilder } from './reply.js'
import { RequestLog, taps } from './request-log.js'
import { type SchemaConfig, structuredOutputRule } from './schemas.js'
import { isModelStreamEvent, type ModelStreamEvent } from './stream-events.js'

export interface NativeModelConfig extends BaseModelConfig, SchemaConfig {
  /**
   * How long the server may send nothing before the attempt fails as `stalled`. The default is 600,000 ms, but in
   * mid-text 45,000 ms, and four times as long after each stall.
   */
  stallTimeoutMs?: number
  /** Whether an endpoint that never answers may be sent keyless probes, to find out why. The default is true. */
  diagnose?: boolean
}

/** @internal The rules for the options of `NativeModelConfig`. */
export const nativeRules = {
  modelId: is.text,
  maxTokens: is.positiveInteger,
  temperature: is.nonNegative,
  topP: is.nonNegative,
  contextWindowLimit: is.positiveInteger,
  maxEventBytes: is.positiveInteger,
  maxReplyBytes: is.positiveInteger,
  stallTimeoutMs: is.positiveInteger,
  diagnose: is.boolean,
  strictTools: is.boolean,
  structuredOutput: structuredOutputRule,
}

/** @internal */
export interface NativeModelSpec<T> {
  /** The class's name, for messages. */
  owner: string
  /** The name that Rust knows the protocol by, and that of its part. */
  protocol: string
  /** For `updateConfig`. The constructor has checked `config` already. */
  rules: Record<string, is.Rule>
  /** Holds no credentials, since `getConfig` hands it out. */
  config: T
  connection: Connection
}

/** A model whose protocol is spoken in Rust. */
export abstract class NativeModel<T extends NativeModelConfig> extends Model<T> {
  readonly #spec: NativeModelSpec<T>
  #config: T
  /** How far the provider's clock is ahead of this machine's. */
  #clockOffsetMs = 0
  #canCountTokens = true
  /** Never sent again. A function that fails to renew them may quote them. */
  #latestCredentials: Credentials | undefined

  /** @internal */
  protected constructor(spec: NativeModelSpec<T>) {
    super()
    expectPart(spec.protocol)
    this.#spec = spec
    this.#config = defined(spec.config)
  }

  updateConfig(modelConfig: T): void {
    is.checkOptions(this.#spec.owner, modelConfig, this.#spec.rules)
    const { modelId } = this.#config
    this.#config = defined({ ...this.#config, ...modelConfig, modelId: modelConfig?.modelId ?? modelId })
    this.#canCountTokens = true
  }

  getConfig(): T {
    const contextWindowLimit = this.#config.contextWindowLimit ?? knownContextLimit(this.#config.modelId ?? '')
    return defined({ ...this.#config, contextWindowLimit })
  }

  async *stream(messages: Message[], options: StreamOptions = {}): AsyncIterable<ModelStreamEvent> {
    const call = this.#call(messages, options)
    const attempt = new Task((wake) => rust().startNativeStream(call, wake))
    const reply = new ReplyBuilder()
    try {
      for (let step = await attempt.next(); !step.done; step = await attempt.next()) {
        for (const item of reply.decode(step.value)) if (isModelStreamEvent(item)) yield item
        attempt.answer()
      }
    } catch (thrown) {
      throw newError(rust().classifyThrown(thrown, false, true), thrown)
    } finally {
      attempt.dispose()
    }
  }

  /** The provider's own count if `useNativeTokenCount` is set and it answers; otherwise an estimate. */
  override async countTokens(messages: Message[], options: CountTokensOptions = {}): Promise<number> {
    const counted = this.#countsNatively ? await this.#countNatively(messages, options) : undefined
    return counted ?? super.countTokens(messages, options)
  }

  /** @internal The call for the loop to make in Rust, unless a subclass or a patch has to see it go by. */
  static directCall(model: Model, messages: Message[], options: StreamOptions): wasm.NativeCall | undefined {
    const isStock = model.stream === stock.stream && model.streamAggregated === stock.streamAggregated
    return isStock && #call in model ? model.#call(messages, options) : undefined
  }

  /** @internal Whether `countTokens` would do nothing but call `estimateTokens`. */
  static onlyEstimates(model: Model): boolean {
    return model.countTokens === stock.countTokens && #call in model && !model.#countsNatively
  }

  /** @internal */
  override _statedWindow(): number | undefined {
    return this.#config.contextWindowLimit
  }

  /** @internal */
  static endpointOf(model: Model): string | undefined {
    return #spec in model ? model.#spec.connection.baseUrl : undefined
  }

  get #countsNatively(): boolean {
    return this.#canCountTokens && 'useNativeTokenCount' in this.#config && Boolean(this.#config.useNativeTokenCount)
  }

  async #countNatively(messages: Message[], options: CountTokensOptions): Promise<number | undefined> {
    const call = this.#call(messages, options)
    const count = new Task((wake) => rust().startTokenCount(call, wake))
    try {
      return (await count.next()).value
    } catch (error) {
      // A model or a role that cannot count would otherwise cost a failed request before each call.
      const { statusCode, isRetryable } = error as { statusCode?: number; isRetryable?: boolean }
      if (statusCode !== undefined && !isRetryable) this.#canCountTokens = false
      logger.debug(`error=<${error}> | the provider did not count tokens, so they are estimated`)
      return undefined
    } finally {
      count.dispose()
    }
  }

  #call(messages: Message[], { cancelSignal, modelState, earlierStalls, ...options }: StreamOptions): wasm.NativeCall {
    const { protocol, connection } = this.#spec
    const { baseUrl, extra, credentials: source } = connection
    const config = this.#config
    let credentials = typeof source === 'function' ? this.#latestCredentials : source
    const secrets = () => ({ credentials, headers: connection.headers, url: baseUrl, options: config })
    let usage: string | undefined
    const tap = cancelSignal && taps.get(cancelSignal)
    return {
      history: new WrittenHistory(messages),
      settings: async () => {
        if (typeof source === 'function') credentials = this.#latestCredentials = await source()
        // An agent's default model can be without its part. It has no credentials either, and the core says that.
        if (protocol !== 'bedrock' || hasPart(protocol)) rust({ name: protocol })
        return JSON.stringify({
          protocol,
          config,
          connection: {
            ...extra,
            baseUrl,
            headers: Object.fromEntries(headerEntries(connection.headers)),
          } satisfies Keyed<wasm.ConnectionKey>,
          credentials: { ...credentials, renewable: typeof source === 'function' } satisfies Keyed<wasm.CredentialsKey>,
          options: { ...options, modelState: modelState?.getAll() },
        } satisfies Record<wasm.CallSettingsKey, unknown>)
      },
      fetch: tap?.fetch(connection.fetch, baseUrl) ?? connection.fetch,
      signal: cancelSignal,
      stallTimeoutMs: config.stallTimeoutMs,
      earlierStalls: earlierStalls ?? 0,
      log: tap?.log(secrets) ?? RequestLog.start(),
      clockOffsetMs: this.#clockOffsetMs,
      setClockOffset: (ms) => {
        this.#clockOffsetMs = ms
      },
      remember: (state) => remember(modelState, state),
      warn: warnOnce,
      // Rust has cleaned the fields, but not what a user's function threw.
      newError: (fields, cause) => {
        const error = redact(newError(fields, cause), secrets())
        error.retryHints.usage = usage
        return error
      },
      noteUsage: (text) => {
        usage = text
      },
    }
  }
}

// Taken now, because a patch on a prototype has to count as a patch.
const stock = /* @__PURE__ */ (() => ({
  stream: NativeModel.prototype.stream,
  countTokens: NativeModel.prototype.countTokens,
  streamAggregated: Model.prototype.streamAggregated,
}))()

function defined<T extends object>(config: T): T {
  return Object.fromEntries(Object.entries(config).filter(([, value]) => value !== undefined)) as T
}
