// One call to an AI SDK provider. It never retries.

import { anySignal } from '../../base/abort.js'
import { warnOnce } from '../../base/logging.js'
import { isObject } from '../../base/options.js'
import type { Message } from '../../content/message.js'
import { WrittenHistory } from '../../content/written-history.js'
import { Task } from '../../runtime/task.js'
import { rust } from '../../runtime/wasm.js'
import type * as wasm from '../../wasm/belay.js'
import { vercelPart } from '../../wasm/parts/vercel.js'
import { ModelError, ModelNetworkError } from '../errors.js'
import { checked, newError, toModelError } from '../failure.js'
import type { StreamOptions } from '../model.js'
import { remember } from '../model-state.js'
import type { ModelStreamEvent } from '../stream-events.js'
import { mergeProviderData, planCaching } from './caching.js'
import { callSettings, type VercelModelConfig } from './config.js'
import { WatchedRequest } from './exchange.js'
import { classify } from './failure.js'
import { cutShort, PartReader } from './parts.js'
import { type Prepared, PromptWriter } from './prompt.js'
import { Restorer } from './restorer.js'
import { protocolOf, type StreamPart, type StreamResult, type VercelLanguageModel } from './specification.js'
import { watchTraffic } from './traffic.js'

export class VercelAttempt {
  readonly #model: VercelLanguageModel
  readonly #config: VercelModelConfig
  readonly #history: WrittenHistory
  readonly #options: StreamOptions
  readonly #abort = new AbortController()
  readonly #signal: AbortSignal
  readonly #exchange: WatchedRequest
  #isMidText = false
  #restorer: Restorer | undefined

  constructor(model: VercelLanguageModel, config: VercelModelConfig, messages: Message[], options: StreamOptions) {
    this.#model = model
    this.#config = config
    this.#history = new WrittenHistory(messages)
    this.#options = options
    this.#signal = anySignal(this.#abort.signal, options.cancelSignal, config.abortSignal)
    this.#exchange = new WatchedRequest(config, options.cancelSignal)
  }

  async *events(): AsyncGenerator<ModelStreamEvent> {
    const signal = this.#signal
    const reply = new PartReader(this.#model.provider, this.#origin)
    let result: StreamResult | undefined
    let parts: ReadableStreamDefaultReader<StreamPart> | undefined
    try {
      signal.throwIfAborted()
      result = await this.#wait(watchTraffic(this.#model, signal, this.#exchange, () => this.#send()))
      this.#exchange.opened(result.request?.body)
      parts = result.stream.getReader()
      while (!reply.stopReason) {
        const { done, value: part } = await this.#wait(parts.read())
        signal.throwIfAborted()
        if (done) throw cutShort()
        if (part.type === 'error') throw part.error
        this.#notePlace(part)
        for (const event of reply.read(part)) {
          if (event.type === 'modelMessageStopEvent') this.#exchange.log?.finished(event.stopReason)
          yield* this.#restorer?.restore(event) ?? [event]
        }
      }
      const { stopReason, hasAnswer } = reply
      if (!hasAnswer)
        checked(() => rust(vercelPart).checkEmptyReply(this.#settings({}), this.#history.json, stopReason))
    } catch (thrown) {
      if (signal.aborted) throw toModelError(thrown, false, signal)
      if (!this.#exchange.isWatched) await this.#askAboutRequest(thrown)
      const error = this.#classify(thrown, result !== undefined)
      const isCut = error instanceof ModelNetworkError && error.kind === 'truncated'
      const wrongContent = isCut && !reply.hasContent && this.#wrongContent(result)
      throw this.#exchange.redactAndAnnotate(wrongContent || error, thrown, [this.#model.modelId, this.#history.json])
    } finally {
      this.#exchange.log?.close()
      parts?.cancel().catch(() => {})
      this.#abort.abort()
      this.#restorer?.dispose()
    }
  }

  /** Rust calls it. */
  remember(state: string): void {
    remember(this.#options.modelState, state)
  }

  async #send(): Promise<StreamResult> {
    const model = this.#model
    const caching = planCaching(model, this.#config.cacheConfig)
    const settings = this.#settings({ cacheConfig: caching.points })
    const prepared: Prepared = JSON.parse(
      checked(() => rust(vercelPart).prepareForeignCall(this, settings, this.#history)),
    )
    for (const warning of prepared.warnings) warnOnce(warning)
    if (prepared.needsRestoring) this.#restorer = new Restorer(settings, this.#history)
    const { sampling, openai } = prepared
    const { temperature, topP, ...config } = this.#config
    const providerOptions = mergeProviderData(
      caching.providerOptions,
      this.#config.providerOptions,
      openai && { openai },
    )
    const call = {
      ...callSettings(config),
      ...sampling,
      ...(prepared.outputSchema && { responseFormat: { type: 'json', name: 'answer', schema: prepared.outputSchema } }),
      ...(Object.keys(providerOptions).length > 0 && { providerOptions }),
      abortSignal: this.#signal,
    }
    const writer = new PromptWriter(model, this.#history, await model.supportedUrls)
    while (true) {
      try {
        return (await model.doStream({
          ...call,
          ...writer.write(prepared, this.#options.toolChoice),
        } as never)) as never
      } catch (thrown) {
        // A provider throws this before it sends anything, and would do so on every later turn too.
        const isUnsupported = thrown instanceof Error && thrown.name === 'AI_UnsupportedFunctionalityError'
        if (!isUnsupported || !writer.giveUpFilesNamedIn(thrown.message)) throw thrown
      }
    }
  }

  /** Some models write a blank line before they think or call a tool, so that does not start the text. */
  #notePlace(part: StreamPart): void {
    if (part.type === 'text-delta') this.#isMidText ||= /\S/.test(part.delta)
    else if ((part.type as string) !== 'raw') this.#isMidText = false
  }

  /** Only the time spent in here counts towards a stall. A cancel ends it even if the provider ignores the signal. */
  async #wait<T>(promise: Promise<T>): Promise<T> {
    const call = {
      signal: this.#signal,
      stallTimeoutMs: this.#config.stallTimeoutMs,
      earlierStalls: this.#options.earlierStalls ?? 0,
      isMidText: this.#isMidText,
      exchange: this.#exchange,
      newError,
    }
    const wait = new Task((wake) => rust(vercelPart).startForeignWait(call, promise, wake))
    try {
      return (await wait.next()).value as T
    } finally {
      wait.dispose()
    }
  }

  async #askAboutRequest(thrown: unknown): Promise<void> {
    const { url, requestBodyValues: body } = isObject(thrown) ? thrown : ({} as Record<string, unknown>)
    const headers = await this.#wait(headersOf(this.#model)).catch(() => undefined)
    this.#exchange.hearsay({ body, headers: { ...headers }, ...(typeof url === 'string' && { url }) })
  }

  #classify(thrown: unknown, isMidReply: boolean): ModelError {
    return classify(thrown, {
      settings: this.#settings({ connection: this.#exchange.connection }),
      history: this.#history,
      isMidReply,
      remember: (state) => this.remember(state),
    })
  }

  /** A provider reads a web page as a stream with nothing in it, which retrying would never mend. */
  #wrongContent(result: StreamResult | undefined): ModelError | undefined {
    const type = result?.response?.headers?.['content-type'] ?? ''
    if (!/text\/html|application\/json/i.test(type)) return undefined
    return new ModelError(
      `${this.#model.provider} got ${/html/i.test(type) ? 'an HTML page' : 'a JSON document'} in place of a streamed ` +
        'reply. The likely causes are a wrong baseURL, or a proxy or sign-in page in the way.',
    )
  }

  /** The provider's own name could be that of a native model, whose records have another form. */
  get #origin(): { provider: string; model: string } {
    return { provider: `vercel:${this.#model.provider}`, model: this.#model.modelId.trim() }
  }

  #settings({ cacheConfig, connection }: { cacheConfig?: object | undefined; connection?: object }): string {
    const { systemPrompt, toolSpecs, toolChoice, dynamicTrailingBlocks, trial, modelState } = this.#options
    const { maxTokens, strictTools, structuredOutput, temperature, topP, providerOptions } = this.#config
    return JSON.stringify({
      protocol: protocolOf(this.#model),
      label: this.#model.provider,
      config: { modelId: this.#origin.model, maxTokens, cacheConfig, strictTools, structuredOutput },
      given: { sampling: { temperature, topP }, ttl: this.#config.cacheConfig?.ttl, providerOptions } satisfies Record<
        wasm.GivenSettingsKey,
        unknown
      >,
      connection: { ...connection, library: this.#origin.provider } satisfies Partial<
        Record<wasm.ConnectionKey, unknown>
      >,
      options: { systemPrompt, toolSpecs, toolChoice, dynamicTrailingBlocks, trial, modelState: modelState?.getAll() },
    } satisfies Partial<Record<wasm.CallSettingsKey | wasm.ForeignSettingsKey, unknown>>)
  }
}

/** The specification keeps the key from us, but the AI SDK's own providers have it in `config.headers`. */
async function headersOf(model: VercelLanguageModel): Promise<object | undefined> {
  const headers = (model as { config?: { headers?: object | (() => object) } }).config?.headers
  return typeof headers === 'function' ? headers() : headers
}
