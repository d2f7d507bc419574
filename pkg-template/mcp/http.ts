// The SDK's Streamable HTTP transport, made to notice a reply that will never come.
//
// Left alone, it waits out a request's whole timeout when the stream that was to bring the reply breaks. It also keeps
// the connection of a cancelled request, and a page has only six for each origin.
import { anySignal } from '../base/abort.js'
import { type HeaderList, headerEntries } from '../models/connection.js'
import { CLOSED } from './fault.js'
import type { HttpTransport, RpcMessage, Sdk } from './sdk.js'
import type { Secrets } from './secrets.js'

type RequestId = RpcMessage['id']

interface Unanswered {
  abandoned: AbortController
  /** Its stream broke, and the SDK is trying to pick it up where it left off. */
  isResuming?: boolean
}

/** A notification of our own that ends each reply's stream, so that we hear of the end after all that came before it. */
const STREAM_ENDED = 'belay/streamEnded'

interface Credentials {
  headers: HeaderList | undefined
  authProvider: object | undefined
}

export function httpTransport(
  sdk: Sdk,
  url: URL,
  { headers, authProvider }: Credentials,
  secrets: Secrets,
): HttpTransport {
  const unanswered = new Map<RequestId, Unanswered>()

  async function watchedFetch(target: string | URL, init: RequestInit = {}): Promise<Response> {
    secrets.learn(init.headers)
    const { id, method, params } = messageIn(init)
    if (method === 'notifications/cancelled') {
      unanswered.get(params?.requestId)?.abandoned.abort()
      unanswered.delete(params?.requestId)
    }
    if (method && id !== undefined) return fetchReply(id, target, init)
    const response = await fetch(target, init)
    // The server numbers its events, but cannot resume a stream. The SDK stops trying, and tells nobody.
    if (response.status === 405 && new Headers(init.headers).has('last-event-id')) giveUpResuming()
    return response
  }

  async function fetchReply(id: RequestId, target: string | URL, init: RequestInit): Promise<Response> {
    const request: Unanswered = { abandoned: new AbortController() }
    const { signal } = request.abandoned
    unanswered.set(id, request)
    let response: Response | undefined
    try {
      response = await fetch(target, { ...init, signal: anySignal(signal, init.signal ?? undefined) })
    } finally {
      if (!response?.ok) unanswered.delete(id)
    }
    if (!response.ok || !response.body || !response.headers.get('content-type')?.includes('text/event-stream')) {
      return response
    }
    function lastWord(isResumable: boolean): string | undefined {
      // If the SDK saw this stream end, it would open another to resume it.
      if (signal.aborted) return undefined
      request.isResuming = isResumable
      const ended = { jsonrpc: '2.0', method: STREAM_ENDED, params: { requestId: id } }
      return isResumable ? '' : `\n\ndata: ${JSON.stringify(ended)}\n\n`
    }
    return new Response(endedWith(response.body, lastWord), response)
  }

  function giveUp(id: RequestId): void {
    if (id !== undefined && unanswered.has(id)) transport.onmessage?.({ jsonrpc: '2.0', id, error: CLOSED })
  }

  function giveUpResuming(): void {
    for (const [id, { isResuming }] of unanswered) if (isResuming) giveUp(id)
  }

  const transport = new sdk.StreamableHTTPClientTransport(url, {
    authProvider,
    requestInit: {
      headers: Object.fromEntries(headerEntries(headers).filter(([, value]) => typeof value === 'string')),
    },
    fetch: watchedFetch,
  })
  // The SDK's client calls these before its own handlers.
  transport.onmessage = ({ id, method, params }) => {
    if (method === STREAM_ENDED) giveUp(params?.requestId)
    else if (method === undefined) unanswered.delete(id)
  }
  transport.onerror = ({ message }) => {
    if (message.startsWith('Maximum reconnection attempts')) giveUpResuming()
  }
  return transport
}

/** OAuth's requests come this way too, and most of those are forms. */
function messageIn({ body }: RequestInit): Partial<RpcMessage> {
  return typeof body === 'string' && body.startsWith('{') ? JSON.parse(body) : {}
}

/**
 * `body`, and then a last word however it ended. With no last word, it never ends. A stream can be resumed if its first
 * event has an id.
 */
function endedWith(
  body: ReadableStream<Uint8Array>,
  lastWord: (isResumable: boolean) => string | undefined,
): ReadableStream {
  const reader = body.getReader()
  let start = ''
  return new ReadableStream({
    async pull(stream) {
      const { value } = await reader.read().catch(() => ({ value: undefined }))
      if (value && start.length < 200) start += new TextDecoder().decode(value.subarray(0, 200))
      if (value) return stream.enqueue(value)
      const word = lastWord(/^id:/m.test(start))
      if (word === undefined) return
      stream.enqueue(new TextEncoder().encode(word))
      stream.close()
    },
    cancel: (reason) => reader.cancel(reason),
  })
}
