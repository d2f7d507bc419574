import { toError } from '../../base/errors.js'
import * as is from '../../base/options.js'
import { ModelError } from '../../models/errors.js'
import { addSentence } from '../../models/failure.js'
import type { ModelProgress } from '../../models/progress.js'
import { sourceRule } from '../download/source.js'
import type { Engine } from '../engine.js'
import { type LoadOptions, LocalModel, type LocalModelConfig, type LocalModelOptions, localRules } from '../model.js'
import { SharedWork } from '../shared-work.js'
import { type EngineFiles, WllamaEngine } from './engine.js'
import { type WllamaFileOptions, WllamaFiles } from './files.js'

export interface WllamaModelOptions extends LocalModelConfig, LocalModelOptions, WllamaFileOptions {
  /** A Jinja template, in place of the one in the model's file. Tools work only if the template writes them. */
  chatTemplate?: string
  /** Further parameters for wllama's `loadModel`, such as `n_gpu_layers`. They overrule Belay's. */
  loadParams?: Record<string, unknown>
}

const OWNER = 'WllamaModel'
const CONTEXT_WINDOW = 4096
/** The engine hears of a cancel only between two batches of a prompt. */
const BATCH_TOKENS = 32

/** How wllama and llama.cpp say that a file is damaged, or is from another release. */
const BAD_ENGINE = /does not match the expected version|LinkError|SyntaxError/
const BAD_MODEL = /corrupted or incomplete|failed to read|unexpectedly reached end of file/

/** A GGUF model that llama.cpp runs in the page, through wllama. */
export class WllamaModel extends LocalModel {
  readonly #files: WllamaFiles
  readonly #params: object
  readonly #Wllama: WllamaModelOptions['Wllama']
  /** The app's own limit, since the default is for an engine and too long for a server. */
  readonly #stallTimeoutMs: number | undefined
  #opening: SharedWork<EngineFiles> | undefined

  constructor(options: WllamaModelOptions) {
    checkOptions(options)
    const { Wllama, wasm, model, compat, cache, cacheKey, chatTemplate, loadParams, onProgress, ...config } = options
    super({
      owner: OWNER,
      rules: localRules,
      config: { ...config, modelId: config.modelId ?? 'wllama' },
      onProgress,
      start: (signal, report) => this.#start(signal, report),
    })
    this.#files = new WllamaFiles(OWNER, options)
    this.#Wllama = Wllama
    this.#stallTimeoutMs = config.stallTimeoutMs
    this.#params = {
      jinja: true,
      chat_template: chatTemplate,
      n_parallel: 1,
      n_batch: BATCH_TOKENS,
      n_ubatch: BATCH_TOKENS,
      ...loadParams,
    }
  }

  /** Puts the model and its engine in the cache without starting them, so that they are there when the network is not. */
  async download(options: LoadOptions = {}): Promise<void> {
    const signal = this.signalOf('download', options)
    signal.throwIfAborted()
    await this.share((stopped, report) => this.#open(stopped, report)).wait(signal, () => {})
  }

  /** Whether the model could start with no network. */
  async isDownloaded(): Promise<boolean> {
    const { engine, model } = this.#files
    return (await Promise.all([...engine, ...model].map((source) => source.isAtHand()))).every(Boolean)
  }

  /** Unloads the model, and deletes what has been downloaded of it. The engine, which models share, stays. */
  async deleteDownload(options: LoadOptions = {}): Promise<void> {
    const signal = this.signalOf('deleteDownload', options)
    this.#opening?.stop(new ModelError(`${OWNER}: the download was deleted`))
    this.unload()
    for (const source of this.#files.model) await source.forget(signal)
  }

  /** `download` and a run share one transfer, and both hear how it goes. */
  #open(signal: AbortSignal, report: (progress: ModelProgress) => void): Promise<EngineFiles> {
    if (!this.#opening?.isGoing) {
      this.#opening = new SharedWork((stopped, tell) => this.#files.open(stopped, tell, this.#stallTimeoutMs))
    }
    return this.#opening.wait(signal, (progress) => progress && report(progress))
  }

  async #start(signal: AbortSignal, report: (progress: ModelProgress) => void): Promise<Engine> {
    const engine = new WllamaEngine(this.#Wllama, await this.#open(signal, report))
    report({ stage: 'starting' })
    try {
      await engine.start({ n_ctx: this._statedWindow() ?? CONTEXT_WINDOW, ...this.#params }, signal)
      return engine
    } catch (error) {
      signal.throwIfAborted()
      throw await this.#startFailure(toError(error), signal)
    }
  }

  /** A bad file must not stay in the cache, where it would outlast the mending of the server's. */
  async #startFailure({ message, cause }: Error, signal: AbortSignal): Promise<ModelError> {
    const { engine, model } = this.#files
    const [bad, advice] = BAD_ENGINE.test(message)
      ? [engine, 'Check that the files of "wasm" and "compat" are whole, and from the same release as "Wllama".']
      : BAD_MODEL.test(message)
        ? [model, 'The file of "model" is damaged or incomplete.']
        : [[], '']
    for (const source of bad) await source.forget(signal)
    const failure = `${OWNER}: could not start the model: ${message}`
    return new ModelError(advice ? addSentence(failure, advice) : failure, { cause })
  }
}

function checkOptions(options: WllamaModelOptions): void {
  const parts = is.listOf(sourceRule)
  is.checkOptions(OWNER, options, {
    Wllama: is.required({
      expects: 'the class from "@wllama/wllama"',
      accepts: (value) => typeof value === 'function' && 'getLibllamaVersion' in value,
    }),
    wasm: is.required(sourceRule),
    model: is.required(
      is.either(sourceRule, {
        ...parts,
        expects: 'a list of one or more of them',
        accepts: (value) => Array.isArray(value) && value.length > 0,
      }),
    ),
    compat: is.shape({ wasm: sourceRule, worker: sourceRule }, ['wasm', 'worker']),
    cache: is.boolean,
    cacheKey: is.text,
    chatTemplate: is.text,
    loadParams: is.object,
    onProgress: is.function,
    ...localRules,
  })
}
