// The SDK's Streamable HTTP transport, made to notice a reply that will never come.
//
// Left alone, it waits out a request's whole timeout when the stream that was to bring the reply breaks.
import { CLOSED } from './fault.js'
import type { HttpTransport, RpcMessage, Sdk } from './sdk.js'
import type { Secrets } from './secrets.js'

type RequestId = RpcMessage['id']

/** A notification of our own that ends each reply's stream, so that we hear of the end after all that came before it. */
const STREAM_ENDED = 'belay/streamEnded'

interface Credentials {
  headers: HeadersInit | undefined
  authProvider: object | undefined
}

export function httpTransport(
  sdk: Sdk,
  url: URL,
  { headers, authProvider }: Credentials,
  secrets: Secrets,
): HttpTransport {
  const unanswered = new Set<RequestId>()
  /** Requests whose stream broke, and which the SDK is trying to pick up where it left off. */
  const resuming = new Set<RequestId>()

  async function watchedFetch(target: string | URL, init?: RequestInit): Promise<Response> {
    secrets.learn(init?.headers)
    const response = await fetch(target, init)
    const isStream = response.ok && response.headers.get('content-type')?.includes('text/event-stream')
    const { id }: RpcMessage = isStream && typeof init?.body === 'string' ? JSON.parse(init.body) : {}
    if (id === undefined || !response.body) return response
    unanswered.add(id)
    const lastWord = (isResumable: boolean) => {
      if (isResumable && unanswered.has(id)) resuming.add(id)
      return isResumable
        ? ''
        : `\n\ndata: ${JSON.stringify({ jsonrpc: '2.0', method: STREAM_ENDED, params: { id } })}\n\n`
    }
    return new Response(endedWith(response.body, lastWord), response)
  }

  function giveUp(id: RequestId): void {
    if (id === undefined || !unanswered.has(id)) return
    transport.onmessage?.({ jsonrpc: '2.0', id, error: CLOSED })
  }

  const transport = new sdk.StreamableHTTPClientTransport(url, {
    authProvider,
    requestInit: { headers },
    fetch: watchedFetch,
  })
  // The SDK's client calls these before its own handlers.
  transport.onmessage = ({ id, method, params }) => {
    if (method === STREAM_ENDED) giveUp(params?.id)
    else if (method === undefined) for (const requests of [unanswered, resuming]) requests.delete(id)
  }
  transport.onerror = ({ message }) => {
    if (message.startsWith('Maximum reconnection attempts')) resuming.forEach(giveUp)
  }
  return transport
}

/** `body`, and then a last word however it ended. A stream can be resumed if its first event has an id. */
function endedWith(body: ReadableStream<Uint8Array>, lastWord: (isResumable: boolean) => string): ReadableStream {
  const reader = body.getReader()
  let start = ''
  return new ReadableStream({
    async pull(stream) {
      const { value } = await reader.read().catch(() => ({ value: undefined }))
      if (value && start.length < 200) start += new TextDecoder().decode(value.subarray(0, 200))
      stream.enqueue(value ?? new TextEncoder().encode(lastWord(/^id:/m.test(start))))
      if (!value) stream.close()
    },
    cancel: (reason) => reader.cancel(reason),
  })
}
