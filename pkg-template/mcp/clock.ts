// How long a server may say nothing. The SDK's own timer misses parts of a handshake, and cannot wait for a person.
import { LONGEST_TIMER_MS, unlessAborted } from '../base/abort.js'
import { CONNECTION_CLOSED } from './sdk.js'

export interface Limit {
  ms: number
  /** The option that sets it. */
  option: string
}

export class Silence extends Error {
  constructor(readonly limit: Limit) {
    super(`No answer within ${limit.ms} ms`)
  }
}

/** The clock of one request. */
export class Clock {
  readonly #limit: Limit
  readonly #ended = new AbortController()
  #timer: ReturnType<typeof setTimeout> | undefined
  #pauses = 0

  constructor(limit: Limit) {
    this.#limit = limit
  }

  /** Ends as `request` does, with a `Silence`, or with the reason of `cancel`. `request` gets the SDK's options. */
  async run<T>(request: (options: SendOptions) => Promise<T>, cancel?: AbortSignal): Promise<T> {
    cancel?.throwIfAborted()
    // Version 1 of the SDK never stops listening to a signal, so it gets one that cannot abort after the request.
    const { signal } = this.#ended
    const abort = () => this.#ended.abort(cancel?.reason)
    cancel?.addEventListener('abort', abort)
    this.restart()
    try {
      return await unlessAborted(request({ signal, timeout: LONGEST_TIMER_MS }), signal)
    } catch (error) {
      if (signal.aborted) throw signal.reason
      // Older releases leave their timer running when the connection closes, which would keep Node from exiting.
      if ((error as { code?: unknown })?.code === CONNECTION_CLOSED) this.#ended.abort(error)
      throw error
    } finally {
      cancel?.removeEventListener('abort', abort)
      this.pause()
    }
  }

  restart(): void {
    clearTimeout(this.#timer)
    if (this.#pauses > 0) return
    const expire = () => this.#ended.abort(new Silence(this.#limit))
    this.#timer = setTimeout(expire, Math.min(this.#limit.ms, LONGEST_TIMER_MS))
  }

  pause(): void {
    this.#pauses++
    this.restart()
  }

  resume(): void {
    this.#pauses--
    this.restart()
  }
}

export interface SendOptions {
  signal: AbortSignal
  timeout: number
}
