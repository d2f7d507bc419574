import { anySignal, unlessAborted } from '../base/abort.js'
import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import type { Message } from '../content/message.js'
import { ContextWindowOverflowError, ModelError, ModelNetworkError } from '../models/errors.js'
import type { StreamOptions } from '../models/model.js'
import { NativeModel, type NativeModelConfig, nativeRules } from '../models/native.js'
import { type ModelProgress, type ProgressListener, reportProgress } from '../models/progress.js'
import type { ModelStreamEvent } from '../models/stream-events.js'
import { type Engine, engineError, respond } from './engine.js'
import { SharedWork, type Work } from './shared-work.js'

export interface LocalModelConfig extends Omit<NativeModelConfig, 'diagnose'> {
  /** How long a started engine may write nothing before it is given up and unloaded. The default is 600,000 ms. */
  stallTimeoutMs?: number
}

export interface LocalModelOptions {
  /** Called while the model downloads and starts, and with `undefined` when that is over. */
  onProgress?: ProgressListener
}

export interface LoadOptions {
  /** Ends this wait. The work stops too, unless something else waits for it. */
  cancelSignal?: AbortSignal | undefined
}

/** @internal The rules for the options of `LocalModelConfig`. */
export const localRules = /* @__PURE__ */ (({ diagnose: _, ...rules }) => rules)(nativeRules)

/** @internal */
export interface LocalModelSpec<T> {
  /** The class's name, for messages. */
  owner: string
  /** For `updateConfig`. The constructor has checked `config` already. */
  rules: Record<string, is.Rule>
  config: T
  onProgress: ProgressListener | undefined
  /** Downloads and starts the engine. */
  start: Work<Engine>
}

/** Only names the requests in logs. Nothing is sent to it. */
const ADDRESS = 'http://in-page.localhost'
const REPORTED = /^in-page\.localhost [^:]*: /
const STALL_TIMEOUT_MS = 600_000

/** A model that runs in the page. Rust writes its requests and reads its replies as it does a Chat Completions server's. */
export abstract class LocalModel<T extends LocalModelConfig = LocalModelConfig> extends NativeModel<T> {
  override readonly worksOffline = true
  readonly #spec: LocalModelSpec<T>
  #starting: SharedWork<Engine> | undefined
  #engine: Engine | undefined
  /** It outlives the engine, so that the agent's idea of the window does not change with `unload`. */
  #contextWindow: number | undefined
  /** The end of the last reply that was asked for. Replies take turns, since they would share one window. */
  #lastTurn: Promise<unknown> = Promise.resolve()
  /** How many pieces of work `onProgress` is following, as a download and a start may overlap, and what it last heard. */
  #working = 0
  #told: ModelProgress | undefined
  #turn: { engine: Engine; end(): void } | undefined

  /** @internal */
  protected constructor(spec: LocalModelSpec<T>) {
    const { owner, rules, config } = spec
    super({
      owner,
      protocol: 'openai-chat',
      rules,
      config: { ...config, stallTimeoutMs: config.stallTimeoutMs ?? STALL_TIMEOUT_MS },
      connection: { baseUrl: ADDRESS, fetch: async (_, request) => this.#respond(request) },
    })
    this.#spec = spec
  }

  /** Downloads and starts the model now, so that the first reply need not wait for it. */
  async load(options: LoadOptions = {}): Promise<void> {
    await this.#ready(this.signalOf('load', options))
  }

  /** Frees the model's memory. A load or a reply that is going on fails, and the next call starts it again. */
  unload(): void {
    this.#starting?.stop(new ModelError(`${this.#spec.owner}: the model was unloaded`))
    this.#engine?.close()
    this.#engine = undefined
  }

  override getConfig(): T {
    const config = super.getConfig()
    const known = this.#contextWindow
    return known ? { ...config, contextWindowLimit: Math.min(known, config.contextWindowLimit ?? known) } : config
  }

  /** Waiting for the engine comes before the attempt, so it is never taken for a stall. */
  override async *stream(messages: Message[], options: StreamOptions = {}): AsyncIterable<ModelStreamEvent> {
    const signal = options.cancelSignal ?? anySignal()
    await this.#ready(signal)
    const earlier = this.#lastTurn
    let end!: () => void
    const ended = new Promise<void>((resolve) => (end = resolve))
    this.#lastTurn = earlier.then(() => ended)
    try {
      await unlessAborted(earlier, signal)
      const engine = await this.#ready(signal)
      this.#turn = { engine, end }
      // A cancelled run may never be pulled again.
      signal.addEventListener('abort', end)
      yield* this.#attempt(engine, messages, options)
    } finally {
      signal.removeEventListener('abort', end)
      end()
    }
  }

  /** @internal */
  protected signalOf(method: string, options: LoadOptions): AbortSignal {
    is.checkOptions(method, options, { cancelSignal: is.instanceOf(AbortSignal, 'an AbortSignal') })
    return options.cancelSignal ?? anySignal()
  }

  /** @internal Work that tells `onProgress` how it is going, and fails only with a `ModelError` or its stop's reason. */
  protected share<Result>(work: Work<Result>): SharedWork<Result> {
    return new SharedWork((signal, report) => {
      this.#working++
      const reportToAll = (progress: ModelProgress) => {
        if (signal.aborted) return
        report(progress)
        this.#tell(progress)
      }
      return unlessAborted(work(signal, reportToAll), signal)
        .catch((thrown) => Promise.reject(signal.aborted ? signal.reason : engineError(this.#spec.owner, thrown)))
        .finally(() => --this.#working === 0 && this.#tell(undefined))
    })
  }

  #tell(progress: ModelProgress | undefined): void {
    if (progress && progress === this.#told) return
    this.#told = progress
    const { owner, onProgress } = this.#spec
    try {
      onProgress?.(progress)
    } catch (error) {
      logger.warn(`error=<${error}> | ${owner}'s onProgress threw`)
    }
  }

  async #ready(signal: AbortSignal): Promise<Engine> {
    signal.throwIfAborted()
    if (this.#engine?.isBroken) this.unload()
    if (this.#engine) return this.#engine
    if (!this.#starting?.isGoing) this.#starting = this.share((stopped, report) => this.#start(stopped, report))
    return this.#starting.wait(signal, (progress) => reportProgress(signal, progress))
  }

  async #start(...[signal, report]: Parameters<Work<Engine>>): Promise<Engine> {
    const engine = await this.#spec.start(signal, report)
    if (signal.aborted) engine.close()
    signal.throwIfAborted()
    this.#contextWindow = engine.contextWindow
    this.#engine = engine
    return engine
  }

  async *#attempt(engine: Engine, messages: Message[], options: StreamOptions): AsyncIterable<ModelStreamEvent> {
    try {
      yield* super.stream(messages, options)
    } catch (error) {
      // No server has reported it.
      if (error instanceof ContextWindowOverflowError) error.message = error.message.replace(REPORTED, '')
      if (!(error instanceof ModelNetworkError)) throw error
      const isStall = error.kind === 'stalled'
      if (isStall && engine === this.#engine) this.unload()
      const fault = isStall
        ? `wrote nothing for ${this.getConfig().stallTimeoutMs} ms (stallTimeoutMs), and was unloaded`
        : 'stopped before the end of its reply'
      throw new ModelError(`${this.#spec.owner}: the engine ${fault}`)
    }
  }

  #respond(request: RequestInit): Response {
    const { engine, end } = this.#turn as { engine: Engine; end(): void }
    return respond(this.#spec.owner, engine, request, end)
  }
}
