import * as is from '../base/options.js'
import { bodyFrom, chunksOf } from './body.js'
import { type Fault, type FaultPlan, follow, type MidReplyFault, planRule } from './faults.js'
import { eventsOf, type Framing, framingOf, provesWhole } from './framing.js'

export interface FlakyFetchOptions {
  /** What goes wrong, and with which requests. */
  faults: FaultPlan
  /** Where requests go. The default is the global `fetch` as it is now, so the result can take its place. */
  fetch?: typeof fetch
}

/** A `fetch` on a bad network. Give it to a model, or to a provider of the AI SDK. */
export function flakyFetch(options: FlakyFetchOptions): typeof globalThis.fetch {
  is.checkOptions('flakyFetch', options, { faults: is.required(planRule()), fetch: is.function })
  const { faults, fetch = globalThis.fetch } = options
  const faultFor = follow(faults, 'flakyFetch')
  return async (input, init) => {
    const request = input instanceof Request ? input : undefined
    const signal = init?.signal ?? request?.signal
    signal?.throwIfAborted()
    return inflict(faultFor(request?.url ?? String(input)), () => fetch(input, init), signal)
  }
}

/** Answers a request with a fault. `send` is called only if the fault needs the real reply. */
export async function inflict(
  fault: Exclude<Fault, { outageMs: number }>,
  send: () => Promise<Response>,
  signal: AbortSignal | undefined,
): Promise<Response> {
  if (typeof fault === 'number') return refusal(fault)
  if (typeof fault === 'object' && 'status' in fault) {
    const { status, retryAfterMs: ms } = fault
    return refusal(status, undefined, { 'retry-after-ms': `${ms}`, 'retry-after': `${Math.ceil(ms / 1000)}` })
  }
  if (fault === 'ok') return send()
  if (fault === 'reset') throw new TypeError('Failed to fetch')
  if (fault === 'hang')
    return new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)))
  if (fault === 'overflow') return refusal(400, 'The prompt is too long (a simulated fault).')
  if (fault === 'html') {
    return new Response('<!doctype html><title>A simulated fault</title>', { headers: { 'content-type': 'text/html' } })
  }

  const response = await send()
  // A real error says more than a simulated one.
  if (!response.ok || !response.body) return response
  const reader = response.body.getReader()
  const chunks = chunksOf(reader)
  const { type, afterEvents } = typeof fault === 'string' ? { type: fault, afterEvents: Infinity } : fault
  const pieces =
    type === 'trickle' || type === 'linger'
      ? { trickle, linger }[type](chunks)
      : strike(chunks, framingOf(response), type, afterEvents)
  const hangUp = () => void reader.cancel().catch(() => {})
  return new Response(bodyFrom(pieces, signal, hangUp), response)
}

/** Its body has the message where each provider puts it. */
function refusal(status: number, message = 'A simulated fault.', headers = {}): Response {
  return Response.json({ message, error: { message } }, { status, headers })
}

async function* trickle(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) for (const byte of chunk) yield Uint8Array.of(byte)
}

async function* linger(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* chunks
  await forever()
}

/** By default at the last moment, when a page has the most to take back and a tool call looks ready to run. */
async function* strike(
  chunks: AsyncIterable<Uint8Array>,
  framing: Framing,
  type: MidReplyFault,
  afterEvents: number,
): AsyncGenerator<Uint8Array> {
  let passed = 0
  for await (const event of eventsOf(chunks, framing)) {
    if (passed++ === afterEvents || provesWhole(event)) break
    yield event
  }
  if (type === 'drop') throw new TypeError('network error')
  if (type === 'stall') await forever()
  if (type === 'corrupt') yield framing.damagedEvent()
  if (type === 'streamError') yield framing.errorEvent()
}

function forever(): Promise<never> {
  return new Promise(() => {})
}
