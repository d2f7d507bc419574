import { toError } from '../../base/errors.js'
import { waitAtMost } from '../../base/wait.js'
import { Channel } from '../wire/channel.js'
import { type Hello, VERSION } from '../wire/protocol.js'

/** The worker did not start, or has died. */
export class WorkerError extends Error {
  override name = 'WorkerError'
}

/** A worker that ends before its hello leaves no trace. This has to cover its download too. */
const LONGEST_START_MS = 30_000

/** A browser gives a busy worker a moment before it terminates it. */
const LONGEST_END_MS = 5000

/** Starts a worker when one is needed, and tells when it has died. */
export class WorkerLink {
  readonly onStart = new Set<() => void>()
  readonly onDeath = new Set<(error: WorkerError) => void>()
  readonly #create: () => Worker
  readonly #serves: Hello['serves']
  #life: { channel: Promise<Channel>; ending: AbortController } | undefined
  /** Until the last worker has gone it holds its conversation's lock, and the next would take it for another tab. */
  #gone: Promise<unknown> = Promise.resolve()

  constructor(create: () => Worker, serves: Hello['serves']) {
    this.#create = create
    this.#serves = serves
  }

  connect(): Promise<Channel> {
    if (this.#life) return this.#life.channel
    const ending = new AbortController()
    const channel = this.#start(ending)
    this.#life = { channel, ending }
    ending.signal.addEventListener('abort', () => {
      this.#life = undefined
      for (const listener of this.onDeath) listener(ending.signal.reason)
    })
    // Later, since a listener may be the one that is connecting.
    for (const listener of this.onStart) queueMicrotask(() => ending.signal.aborted || listener())
    return channel
  }

  readonly close = (): void => this.#life?.ending.abort(new WorkerError('The worker was closed.'))

  async #start(ending: AbortController): Promise<Channel> {
    const { signal } = ending
    const die = (message: string, options?: ErrorOptions) => ending.abort(new WorkerError(message, options))
    const onEnd = (listener: () => void) => signal.addEventListener('abort', listener)
    await waitAtMost(LONGEST_END_MS, this.#gone)
    signal.throwIfAborted()

    return new Promise((resolve, reject) => {
      const serve = `serve${this.#serves}`
      const timer = setTimeout(
        die,
        LONGEST_START_MS,
        `The worker has not called ${serve} in ${LONGEST_START_MS / 1000} s.`,
      )
      onEnd(() => {
        clearTimeout(timer)
        reject(signal.reason)
      })

      const hear = ({ data }: MessageEvent<Hello | undefined>) => {
        if (!(data?.port instanceof MessagePort && data.belay)) return
        const channel = new Channel(data.port)
        onEnd(() => channel.close(signal.reason))
        if (data.belay !== VERSION)
          return die('The worker has another version of Belay than the page. Reload the page.')
        if (data.serves !== this.#serves)
          return die(`The worker calls serve${data.serves}, but the page expects ${serve}.`)
        clearTimeout(timer)
        // No event tells of `terminate()` or `close()`, but the browser frees the worker's locks.
        if (data.lock)
          this.#gone = navigator.locks.request(data.lock, () => die('The worker has ended.')).catch(() => {})
        resolve(channel)
      }
      const fail = ({ message }: ErrorEvent) =>
        die(
          message
            ? `The worker failed: ${message}`
            : "The worker's script, or one that it imports, could not be loaded.",
        )

      try {
        const worker = this.#create()
        worker.addEventListener('message', hear, { signal })
        worker.addEventListener('error', fail, { signal })
        onEnd(() => worker.terminate())
      } catch (cause) {
        die(`The worker could not be made: ${toError(cause).message}`, { cause })
      }
    })
  }
}
