// Bedrock's ConverseStream replies, as arrays of frames encoded by AWS's own codec. Works in Node and in a page.
import { EventStreamCodec } from '@smithy/eventstream-codec'

export const contentType = 'application/vnd.amazon.eventstream'

const encode = (text) => new TextEncoder().encode(text)
const codec = new EventStreamCodec((bytes) => new TextDecoder().decode(bytes), encode)

/** Any frame, from string headers and a payload of text. */
export function frame(headers, payload = '') {
  const typed = Object.entries(headers).map(([name, value]) => [name, { type: 'string', value }])
  return codec.encode({ headers: Object.fromEntries(typed), body: encode(payload) })
}

export function event(type, payload) {
  const headers = { ':event-type': type, ':content-type': 'application/json', ':message-type': 'event' }
  return frame(headers, JSON.stringify(payload))
}

/** An error inside a 200, such as `exception('throttlingException', 'Slow down')`. */
export function exception(type, message) {
  const headers = { ':exception-type': type, ':content-type': 'application/json', ':message-type': 'exception' }
  return frame(headers, JSON.stringify({ message }))
}

/** A whole reply of text, with one delta for each argument. */
export function textReply(...deltas) {
  return reply({ deltas })
}

/** A whole reply that calls tools, each given as `{ name, input, id }`. */
export function toolCallReply(...calls) {
  return reply({ calls })
}

/** A whole reply: reasoning, text, then tool calls. An `input` that is a string is sent as it is, valid JSON or not. */
export function reply({ reasoning, deltas = [], calls = [], stopReason = calls.length > 0 ? 'tool_use' : 'end_turn' }) {
  const blocks = calls.map(({ name, input = {}, id }, n) => ({
    start: { toolUse: { toolUseId: id ?? `call_${n + 1}`, name } },
    deltas: [{ toolUse: { input: typeof input === 'string' ? input : JSON.stringify(input) } }],
  }))
  if (deltas.length > 0) blocks.unshift({ deltas: deltas.map((text) => ({ text })) })
  if (reasoning) {
    const pieces = [{ text: reasoning.text }, { signature: reasoning.signature }]
    blocks.unshift({ deltas: pieces.map((reasoningContent) => ({ reasoningContent })) })
  }
  return [
    event('messageStart', { role: 'assistant' }),
    ...blocks.flatMap(({ start, deltas }, contentBlockIndex) => [
      ...(start ? [event('contentBlockStart', { contentBlockIndex, start })] : []),
      ...deltas.map((delta) => event('contentBlockDelta', { contentBlockIndex, delta })),
      event('contentBlockStop', { contentBlockIndex }),
    ]),
    event('messageStop', { stopReason }),
    event('metadata', { usage: { inputTokens: 10, outputTokens: 5, totalTokens: 15 }, metrics: { latencyMs: 1 } }),
  ]
}

/** The frames as a `Response`, for a stub `fetch` to return. */
export function response(frames) {
  return new Response(new Blob(frames), { headers: { 'content-type': contentType } })
}
