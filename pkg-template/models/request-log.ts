import { hasCustomLogger, logger } from '../base/logging.js'
import type { Fetch } from './connection.js'
import type { Secrets } from './redact.js'

/** A way in to the requests of one run. */
export interface Tap {
  /** The log for an attempt. `secrets` has the credentials once they have been asked for. */
  log(secrets: () => Secrets): RequestLog
  /** What the attempt is to use in place of the model's own `fetch`, if anything. */
  fetch(own: Fetch | undefined, url: string): Fetch | undefined
}

/** By a run's cancel signal, which reaches a model through any router, middleware or wrapper. */
export const taps = /* @__PURE__ */ new WeakMap<AbortSignal, Tap>()

let requests = 0

/** Logs an attempt's requests at debug level. Of what it is given, only the headers hold a key. */
export class RequestLog {
  hasSent = false
  #open: { number: number; sentAt: number; status?: number | undefined } | undefined

  /** Nothing, unless someone may read it: a request's text takes work to prepare. */
  static start(): RequestLog | undefined {
    return hasCustomLogger ? new RequestLog() : undefined
  }

  sent(url: string, body = 'a body that is not known', _headers?: [string, string][]): void {
    this.#end('paused, and goes on in the next request')
    this.hasSent = true
    this.#open = { number: ++requests, sentAt: Date.now() }
    logger.debug(`request=<${requests}> url=<${url}> | sending ${body}`)
  }

  answered(status: number | undefined): void {
    if (this.#open) this.#open.status = status
  }

  failed(message: string): void {
    this.#end(`failed: ${message}`)
  }

  finished(stopReason: string): void {
    this.#end(`finished: ${stopReason}`)
  }

  close(): void {
    this.#end('stopped before its end')
  }

  /** Only a request's first outcome counts. */
  #end(outcome: string): void {
    if (!this.#open) return
    const { number, sentAt, status = 'none' } = this.#open
    this.#open = undefined
    logger.debug(`request=<${number}> status=<${status}> elapsed_ms=<${Date.now() - sentAt}> | ${outcome}`)
  }
}
