// Shares the one tap that a run can have between all the recorders of its agent.
import type { Fetch } from '../models/connection.js'
import type { Secrets } from '../models/redact.js'
import { RequestLog, type Tap, taps } from '../models/request-log.js'

export interface SentRequest {
  url: string
  body: string | undefined
  /** With their keys. */
  headers: [string, string][]
  secrets: Secrets
}

export interface RequestListener {
  /** The `fetch` that the model is to use, if a fault is due. */
  fetch(own: Fetch | undefined, url: string): Fetch | undefined
  sent(request: SentRequest): void
  answered(status: number): void
}

class SharedTap extends Set<RequestListener> implements Tap {
  log(secrets: () => Secrets): RequestLog {
    return new SharedLog(this, secrets)
  }

  fetch(own: Fetch | undefined, url: string): Fetch | undefined {
    for (const listener of this) {
      const faulty = listener.fetch(own, url)
      if (faulty) return faulty
    }
    return undefined
  }
}

class SharedLog extends RequestLog {
  readonly #listeners: Set<RequestListener>
  readonly #secrets: () => Secrets

  constructor(listeners: Set<RequestListener>, secrets: () => Secrets) {
    super()
    this.#listeners = listeners
    this.#secrets = secrets
  }

  override sent(url: string, body?: string, headers: [string, string][] = []): void {
    for (const listener of this.#listeners) listener.sent({ url, body, headers, secrets: this.#secrets() })
    super.sent(url, body)
  }

  override answered(status: number | undefined): void {
    if (status) for (const listener of this.#listeners) listener.answered(status)
    super.answered(status)
  }
}

/** Tells `listener` of the requests that are made under a run's cancel signal. Gives a function that ends that. */
export function listenTo(signal: AbortSignal, listener: RequestListener): () => void {
  const tap = (taps.get(signal) as SharedTap | undefined) ?? new SharedTap()
  taps.set(signal, tap.add(listener))
  return () => {
    if (tap.delete(listener) && tap.size === 0) taps.delete(signal)
  }
}
