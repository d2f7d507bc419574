import { unlessAborted } from '../../base/abort.js'
import { toError } from '../../base/errors.js'
import { logger } from '../../base/logging.js'
import type { ChatChunk, ChatRequest, Engine } from '../engine.js'
import { newWllama, type WllamaClass, type WllamaInstance } from './library.js'
import { toWllamaRequest } from './request.js'

export interface EngineFiles {
  wasm: Blob
  /** The script that goes with a compatibility build's `wasm`. */
  worker: Blob | undefined
  model: Blob[]
}

/** llama.cpp says what went wrong only in its log. */
const KEPT_ERRORS = 3

/** wllama in its worker, with a model loaded from files that are at hand. It makes no request of its own. */
export class WllamaEngine implements Engine {
  contextWindow: number | undefined
  isBroken = false
  readonly #wllama: WllamaInstance
  readonly #files: EngineFiles
  readonly #wasmUrl: string
  /** wllama only logs that its worker has failed to start, and would wait for it for ever. */
  readonly #workerFailure = new AbortController()
  #errors: string[] = []
  #lastReply: Promise<unknown> = Promise.resolve()

  constructor(Wllama: WllamaClass, files: EngineFiles) {
    this.#files = files
    this.#wasmUrl = URL.createObjectURL(new Blob([files.wasm], { type: 'application/wasm' }))
    this.#wllama = newWllama(Wllama, this.#wasmUrl, (line, isError) => this.#hear(line, isError))
  }

  /** If this fails or is stopped, the engine has been closed. */
  async start(params: object, signal: AbortSignal): Promise<void> {
    const { model, worker } = this.#files
    const load = async () => {
      if (worker) this.#wllama.setCompat({ wasm: this.#wasmUrl, worker: { code: await worker.text() } })
      // Closed too early, wllama goes on to make its worker.
      await this.#wllama.loadModel(model, params).finally(() => this.isBroken && this.close())
      const { n_ctx, n_ctx_train } = this.#wllama.getLoadedContextInfo()
      if (!(n_ctx > 0)) throw new Error('llama.cpp refused it')
      this.contextWindow = Math.min(n_ctx, n_ctx_train || n_ctx)
    }
    try {
      await unlessAborted(this.#explained(load), signal)
    } catch (error) {
      this.close()
      throw error
    }
  }

  async complete(request: ChatRequest, emit: (chunk: ChatChunk) => void, signal: AbortSignal): Promise<void> {
    const params = { ...toWllamaRequest(request), stream: true, onData: emit, abortSignal: signal }
    // A cancelled reply goes on to the end of its batch.
    const reply = this.#lastReply.then(() => {
      signal.throwIfAborted()
      return this.#explained(() => this.#wllama.createChatCompletion(params))
    })
    this.#lastReply = reply.catch(() => {})
    await reply
  }

  close(): void {
    this.isBroken = true
    void this.#wllama.exit()
    URL.revokeObjectURL(this.#wasmUrl)
  }

  /** Adds what llama.cpp has logged to a failure of `work`. */
  async #explained(work: () => Promise<unknown>): Promise<void> {
    this.#errors = []
    try {
      await unlessAborted(work(), this.#workerFailure.signal)
    } catch (thrown) {
      const { name, message, type } = toError(thrown) as Error & { type?: string }
      this.isBroken ||= name !== 'AbortError' && type !== 'inference_error'
      const logged = this.#errors.filter((line) => !line.includes(message)).join('; ')
      throw new Error(logged ? `${message.trim()} (${logged})` : message, { cause: thrown })
    }
  }

  #hear(line: unknown, isError: boolean): void {
    if (line instanceof Event) {
      const why = (line as ErrorEvent).message ?? 'A Content Security Policy has to allow blob: in worker-src'
      this.#workerFailure.abort(new Error(`its worker failed. ${why}`))
    }
    if (typeof line !== 'string') return
    logger.debug(`wllama | ${line}`)
    if (line.startsWith('failed to asynchronously prepare wasm')) {
      const advice = /NetworkError|fetch/.test(line)
        ? ' A Content Security Policy has to allow blob: in connect-src.'
        : ''
      this.#workerFailure.abort(new Error(`its worker ${line}${advice}`))
    }
    if (isError && !line.startsWith('Stack trace') && this.#errors.length < KEPT_ERRORS) this.#errors.push(line.trim())
  }
}
