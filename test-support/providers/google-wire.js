// Gemini's streamGenerateContent replies, as arrays of server-sent events. Works in Node and in a page.
export { contentType, response } from './chat-wire.js'

/** Any event, from its JSON payload. */
export function event(payload) {
  return `data: ${JSON.stringify(payload)}\r\n\r\n`
}

/** An event with one candidate, which has these parts and any further `fields`. */
export function chunk(parts, fields) {
  const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 }
  const candidates = [{ content: { parts, role: 'model' }, index: 0, ...fields }]
  return event({ candidates, usageMetadata, modelVersion: 'test-model', responseId: 'response-1' })
}

/** An error inside a 200, such as `exception('UNAVAILABLE', 'Overloaded', 503)`. */
export function exception(status, message, code = 500) {
  return event({ error: { code, message, status } })
}

/** A whole reply of text, with one delta for each argument. */
export function textReply(...deltas) {
  return reply({ deltas })
}

/** A whole reply that calls tools, each given as `{ name, input, id }`. */
export function toolCallReply(...calls) {
  return reply({ calls })
}

/**
 * A whole reply: reasoning, text, then tool calls. As Gemini does, it gives a call no id unless asked to, and puts the
 * signature on the first call or else on a last, empty part. An `input` that is a string is sent as one.
 */
export function reply({ reasoning, deltas = [], calls = [], stopReason = 'STOP' }) {
  const signed = { thoughtSignature: reasoning?.signature }
  const callPart = ({ name, input = {}, id }, n) => ({
    functionCall: { id, name, args: input },
    ...(n === 0 && signed),
  })
  return [
    ...(reasoning ? [chunk([{ text: reasoning.text, thought: true }])] : []),
    ...deltas.map((text) => chunk([{ text }])),
    ...calls.map((call, n) => chunk([callPart(call, n)])),
    chunk([{ text: '', ...(calls.length === 0 && signed) }], { finishReason: stopReason }),
  ]
}
