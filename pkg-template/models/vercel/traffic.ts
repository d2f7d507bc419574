// What a provider sends and receives. The specification keeps that from us, but the AI SDK's own providers, and those
// that follow them, make each request through their `config.fetch`.
import { isObject } from '../../base/options.js'
import type { Tap } from '../request-log.js'
import type { VercelLanguageModel } from './specification.js'

export interface SentRequest {
  url: string
  headers: Record<string, string>
  body: unknown
  /** It went straight to the global `fetch`, as a probe would. */
  isDirect: boolean
}

export interface Watcher {
  readonly tap: Tap | undefined
  sent(request: SentRequest): void
  answered(status: number): void
  /** Bytes came, even if only a keep-alive, of which a provider makes no part. */
  heard(): void
}

type WatchedFetch = typeof fetch & { watchers: Map<unknown, Watcher>; own: typeof fetch | undefined }

/** Shows `watcher` the requests that carry `signal` while `call` runs: none, under a provider built in another way. */
export async function watchTraffic<T>(
  model: VercelLanguageModel,
  signal: AbortSignal,
  watcher: Watcher,
  call: () => Promise<T>,
): Promise<T> {
  const { config } = model as { config?: unknown }
  if (!isObject(config) || !('fetch' in config)) return call()
  const given = config.fetch as WatchedFetch | typeof fetch | undefined
  const watched = given && 'watchers' in given ? given : watchedFetch(given)
  Reflect.set(config, 'fetch', watched)
  watched.watchers.set(signal, watcher)
  return call().finally(() => {
    watched.watchers.delete(signal)
    if (watched.watchers.size === 0 && config.fetch === watched) Reflect.set(config, 'fetch', watched.own)
  })
}

/** Calls at the same time share it. The provider's other callers' requests pass as if it were not there. */
function watchedFetch(own: typeof fetch | undefined): WatchedFetch {
  const watchers = new Map<unknown, Watcher>()
  const watched: typeof fetch = async (url, init) => {
    const watcher = url instanceof Request ? undefined : watchers.get(init?.signal)
    if (!watcher) return (own ?? fetch)(url, init)
    const headers = Object.fromEntries(new Headers(init?.headers))
    const tapped = watcher.tap?.fetch(own, String(url))
    watcher.sent({ url: String(url), headers, body: init?.body, isDirect: !own && !tapped })
    const response = await (tapped ? tapped(String(url), init ?? {}) : (own ?? fetch)(url, init))
    if (!(response instanceof Response)) return response
    watcher.answered(response.status)
    return response.ok && response.body ? new Response(watchedBody(response.body, watcher), response) : response
  }
  return Object.assign(watched, { watchers, own })
}

function watchedBody(body: ReadableStream<Uint8Array>, watcher: Watcher): ReadableStream<Uint8Array> {
  const reader = body.getReader()
  async function pull(stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const { done, value } = await reader.read()
    watcher.heard()
    if (done) stream.close()
    else stream.enqueue(value)
  }
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 })
}
