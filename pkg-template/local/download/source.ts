import { toError } from '../../base/errors.js'
import * as is from '../../base/options.js'
import { ModelError } from '../../models/errors.js'
import { rust } from '../../runtime/wasm.js'
import type * as wasm from '../../wasm/belay.js'
import { downloadPart } from '../../wasm/parts/download.js'
import { CachedFile } from './cached-file.js'
import { GrowingFile } from './file.js'
import { fill, type Transfer } from './transfer.js'

/** An address, or the file itself. A relative address starts with `/` or `./`. */
export type FileSource = string | URL | Blob

/** @internal */
export const sourceRule: is.Rule = {
  expects: 'a URL, a File or a Blob',
  accepts: (value) => is.text.accepts(value) || value instanceof URL || value instanceof Blob,
  secret: true,
}

interface SourceSpec {
  owner: string
  /** The option that gave it. */
  option: string
  source: FileSource
  format: wasm.Format
  /** Its name in the cache, from its absolute address. Without this it is not cached. */
  keyOf: ((address: string) => string) | undefined
}

type Wait = Pick<Transfer, 'signal' | 'report' | 'stallTimeoutMs'>

/** More than Rust looks at. */
const START_BYTES = 256

/** @internal One of a model's files, wherever the app has said that it is. */
export class Source {
  readonly #spec: SourceSpec
  readonly #source: string | Blob
  /** A download that has no cache to go to. */
  #held: Blob | undefined

  constructor(spec: SourceSpec) {
    const { owner, option, source } = spec
    this.#spec = spec
    const problem = !(source instanceof Blob) && rust().checkEndpoint(String(source))
    if (problem) throw new TypeError(`${owner}: option "${option}" ${problem}`)
    this.#source = source instanceof Blob ? source : absolute(String(source).trim())
  }

  /** The whole file, from the network only if it is nowhere else. */
  async open(wait: Wait): Promise<Blob> {
    const [{ owner, option, format, keyOf }, url] = [this.#spec, this.#source]
    if (url instanceof Blob) return this.#checked(url)
    const failed = `${owner}: could not download "${option}"`
    const transfer = { ...wait, failed, url, format }
    if (!keyOf) {
      if (!this.#held) wait.report({ stage: 'downloading' })
      this.#held ??= await fill(new GrowingFile(), transfer)
      return this.#held
    }
    return this.#inCache(wait.signal, async (key) => {
      const whole = await CachedFile.whole(key)
      if (whole) return whole
      wait.report({ stage: 'downloading' })
      return CachedFile.use(key, wait.signal, async (file) => {
        try {
          return file.whole ?? (await fill(file, transfer))
        } catch (error) {
          if (toError(error).name !== 'QuotaExceededError') throw error
          // Left there, it would keep the app from saving anything else.
          await file.delete()
          const size = file.totalBytes ? ` (${Math.ceil(file.totalBytes / 1e6)} MB)` : ''
          const message = `${owner}: this site's storage is too full for "${option}"${size}. Free some disk space, leave private browsing, or set "cache" to false.`
          throw new ModelError(message, { cause: error })
        }
      })
    })
  }

  /** Whether `open` would need no network. */
  async isAtHand(): Promise<boolean> {
    if (this.#source instanceof Blob || this.#held) return true
    // A cache that cannot be used holds nothing, and `open` says why.
    return this.#isCached && !!(await this.#inCache(undefined, CachedFile.whole).catch(() => undefined))
  }

  /** Deletes what has been downloaded of it, once nothing is writing that. */
  async forget(signal: AbortSignal): Promise<void> {
    this.#held = undefined
    if (this.#isCached) await this.#inCache(signal, (key) => CachedFile.use(key, signal, (file) => file.delete()))
  }

  get #isCached(): boolean {
    return typeof this.#source === 'string' && this.#spec.keyOf !== undefined
  }

  async #inCache<T>(signal: AbortSignal | undefined, work: (key: string) => Promise<T>): Promise<T> {
    const { owner, option, keyOf } = this.#spec
    try {
      return await work(keyOf?.(this.#source as string) as string)
    } catch (error) {
      if (error instanceof ModelError || signal?.aborted) throw error
      const message = `${owner}: could not use the cache for "${option}" (${toError(error).message}). It needs a page on HTTPS or localhost, in a browser that lets the site store files. To go without, set "cache" to false.`
      throw new ModelError(message, { cause: error })
    }
  }

  async #checked(file: Blob): Promise<Blob> {
    const { owner, option, format } = this.#spec
    const start = new Uint8Array(await file.slice(0, START_BYTES).arrayBuffer())
    const problem = rust(downloadPart).checkModelFile(format, start, file.size)
    if (problem) throw new ModelError(`${owner}: the file given as "${option}" cannot be used. ${problem}`)
    return file
  }
}

/** As `fetch` would read it now. An app's router may change the page's address later, and the file stays the same. */
function absolute(address: string): string {
  const base = globalThis.document?.baseURI ?? globalThis.location?.href
  return URL.canParse(address, base) ? new URL(address, base).href.replace(/#.*/, '') : address
}
