import type { ModelProgress } from '../../models/progress.js'
import type * as wasm from '../../wasm/belay.js'
import { type FileSource, Source } from '../download/source.js'
import type { EngineFiles } from './engine.js'
import { type WllamaClass, wantsCompat } from './library.js'

export interface WllamaFileOptions {
  /** The class of that name from `@wllama/wllama`. */
  Wllama: WllamaClass
  /** The same release's `esm/wasm/wllama.wasm`. */
  wasm: FileSource
  /** A GGUF file of under 2 GB, or the parts of a split one, in order. */
  model: FileSource | readonly FileSource[]
  /** The files of `@wllama/wllama-compat`, which are used in place of `wasm` where that cannot run, as in Safari. */
  compat?: { wasm: FileSource; worker: FileSource }
  /** Whether downloads are kept in the browser's storage. The default is true. */
  cache?: boolean
  /** Names the model in the cache, in place of its address. For a signed address, which changes. */
  cacheKey?: string
}

type Report = (progress: ModelProgress) => void

/** @internal All the files that wllama needs, and where each comes from. */
export class WllamaFiles {
  readonly model: Source[]
  readonly #Wllama: WllamaClass
  readonly #wasm: Source
  readonly #compat: Source[] | undefined

  constructor(owner: string, { Wllama, wasm, model, compat, cache = true, cacheKey }: WllamaFileOptions) {
    const source = (option: string, source: FileSource, format: wasm.Format, keyOf: (address: string) => string) =>
      new Source({ owner, option, source, format, keyOf: cache ? keyOf : undefined })
    // An app that updates wllama may keep the address.
    const byRelease = (address: string) => `${address} ${Wllama.getLibllamaVersion()}`
    const parts = [model].flat()
    this.model = parts.map((part, index) => {
      const keyOf = (address: string) => (cacheKey ? `${cacheKey} ${index}` : address)
      return source(parts.length > 1 ? `model[${index}]` : 'model', part, 'gguf', keyOf)
    })
    this.#Wllama = Wllama
    this.#wasm = source('wasm', wasm, 'wasm', byRelease)
    this.#compat = compat && [
      source('compat.wasm', compat.wasm, 'wasm', byRelease),
      source('compat.worker', compat.worker, 'script', byRelease),
    ]
  }

  /** The wasm for this browser, and its script if it has one. */
  get engine(): Source[] {
    return this.#compat && wantsCompat(this.#Wllama) ? this.#compat : [this.#wasm]
  }

  /** The engine comes first: it is small, and a fault in it should not wait for the model. */
  async open(signal: AbortSignal, report: Report, stallTimeoutMs: number | undefined): Promise<EngineFiles> {
    const engine: Blob[] = []
    for (const source of this.engine) {
      engine.push(await source.open({ signal, stallTimeoutMs, report: ({ stage }) => report({ stage }) }))
    }
    await this.#checkEngine(engine[0] as Blob, signal)
    const model: Blob[] = []
    for (const source of this.model) {
      const reportPart: Report = (part) => report(overall(part, model, this.model.length))
      model.push(await source.open({ signal, stallTimeoutMs, report: reportPart }))
    }
    return { wasm: engine[0] as Blob, worker: engine[1], model }
  }

  async #checkEngine(wasm: Blob, signal: AbortSignal): Promise<void> {
    const bytes = await wasm.arrayBuffer()
    await WebAssembly.compile(bytes).catch(async (cause: Error) => {
      for (const source of this.engine) await source.forget(signal)
      const advice = 'Either its file is damaged, or this browser needs the option "compat", as Safari does.'
      throw new Error(`the engine does not compile (${cause.message}). ${advice}`, { cause })
    })
  }
}

/** The size of a part is unknown until its turn, so each counts the same. */
function overall(part: ModelProgress, done: Blob[], count: number): ModelProgress {
  const { stage, fraction, loadedBytes, totalBytes } = part
  if (count === 1 || loadedBytes === undefined) return part
  const doneBytes = done.reduce((sum, { size }) => sum + size, 0)
  return {
    stage,
    fraction: (done.length + (fraction ?? 0)) / count,
    loadedBytes: doneBytes + loadedBytes,
    totalBytes: totalBytes && done.length === count - 1 ? doneBytes + totalBytes : undefined,
  }
}
