import { hasCustomLogger, logger } from '../base/logging.js'

let requests = 0

/** Logs an attempt's requests at debug level. What it is given holds no key. */
export class RequestLog {
  hasSent = false
  #open: { number: number; sentAt: number; status?: number | undefined } | undefined

  /** Nothing, unless someone may read it: a request's text takes work to prepare. */
  static start(): RequestLog | undefined {
    return hasCustomLogger ? new RequestLog() : undefined
  }

  sent(url: string, body = 'a body that is not known'): void {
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
