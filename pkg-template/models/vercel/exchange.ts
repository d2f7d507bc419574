// What is known of one call's request, and how errors and logs show it.

import { isObject } from '../../base/options.js'
import { rust } from '../../runtime/wasm.js'
import type * as wasm from '../../wasm/belay.js'
import { vercelPart } from '../../wasm/parts/vercel.js'
import { ModelAuthError, type ModelError } from '../errors.js'
import { encodeSecrets, redact, type Secrets } from '../redact.js'
import { RequestLog, type Tap, taps } from '../request-log.js'
import type { VercelModelConfig } from './config.js'
import { showsKey, suspectedKeys } from './secrets.js'
import type { SentRequest, Watcher } from './traffic.js'

/** Rust shortens media too, but what is copied into its memory is never given back. */
const LARGE_MEDIA = /(:"|;base64,)[A-Za-z\d+/]{4096}[A-Za-z\d+/]*=*(?=")/g

export class WatchedRequest implements Watcher {
  readonly tap: Tap | undefined
  readonly log: RequestLog | undefined
  /** Rust reads it, to tell a stall. */
  heardAtMs: number | undefined
  /** Whether the request was seen as it went. If not, it is known only by what the provider says afterwards. */
  isWatched = false
  #request: Partial<SentRequest> | undefined
  readonly #config: VercelModelConfig

  constructor(config: VercelModelConfig, cancelSignal: AbortSignal | undefined) {
    this.#config = config
    this.tap = cancelSignal && taps.get(cancelSignal)
    this.log = this.tap?.log(() => this.#secrets) ?? RequestLog.start()
  }

  sent(request: SentRequest): void {
    this.isWatched = true
    this.#request = request
    this.#logRequest(this.#secrets)
  }

  answered(status: number): void {
    this.log?.answered(status)
  }

  heard(): void {
    this.heardAtMs = Date.now()
  }

  /** For a request that was not watched. What was said first stands. */
  hearsay(request: Partial<SentRequest>): void {
    this.#request = { ...request, ...this.#request }
  }

  /** The provider has given its stream. */
  opened(body: unknown): void {
    if (this.isWatched) return
    this.hearsay({ body })
    this.#logRequest(this.#secrets)
  }

  /** As Rust's classifier takes it. */
  get connection(): Partial<Record<wasm.ConnectionKey, unknown>> {
    const { url, headers } = this.#secrets
    return { baseUrl: url, headers, hidesKey: !showsKey(headers) }
  }

  /** Adds what is known of the request, and takes the keys out. `harmless` are texts that hold no key. */
  redactAndAnnotate(error: ModelError, thrown: unknown, harmless: string[]): ModelError {
    const { body, headers = {}, isDirect } = this.#request ?? {}
    // Asked afterwards, a provider may give another key than the one that was refused.
    const isKeyKnown = showsKey(this.#secrets.headers) && (this.isWatched || !(error instanceof ModelAuthError))
    const credentials = isKeyKnown ? [] : suspectedKeys(thrown, [this.#url ?? '', ...harmless])
    const secrets = { ...this.#secrets, credentials: { ...credentials } }

    if (isObject(thrown) && thrown.requestBodyValues) {
      // It may be huge, so it is cleaned only if someone looks.
      const values = thrown.requestBodyValues
      Reflect.defineProperty(thrown, 'requestBodyValues', { get: () => redact(values, secrets), enumerable: false })
    }
    if (body) Reflect.set(error, 'requestBody', showBody(body, secrets))
    if (this.isWatched && !error.url) Reflect.set(error, 'url', this.#url)
    const redacted = redact(error, secrets)
    if (isDirect && this.#config.diagnose !== false) {
      error.retryHints.probeHeaders = Object.keys(headers).filter((name) => name !== 'content-type')
    }

    if (!this.log?.hasSent) this.#logRequest(secrets)
    if (redacted.statusCode) this.answered(redacted.statusCode)
    this.log?.failed(redacted.message)
    return redacted
  }

  get #url(): string | undefined {
    return this.#request?.url?.split('?')[0]
  }

  get #secrets(): Secrets & { headers: object } {
    const { headers, providerOptions: options } = this.#config
    return { url: this.#request?.url, headers: { ...this.#request?.headers, ...headers }, options }
  }

  #logRequest(secrets: Secrets): void {
    const { body, headers = {} } = this.#request ?? {}
    this.log?.sent(redact(this.#url ?? 'unknown', secrets), showBody(body, secrets), Object.entries(headers))
  }
}

function showBody(body: unknown, secrets: Secrets): string | undefined {
  if (!body) return undefined
  const text = typeof body === 'string' ? body : JSON.stringify(body)
  const shorten = (media: string, before: string) =>
    `${media.slice(0, before.length + 8)}[… ${media.length - before.length} characters in all]`
  return rust(vercelPart).showRequestBody(encodeSecrets(secrets), text.replace(LARGE_MEDIA, shorten))
}
