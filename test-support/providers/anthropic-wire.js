// Anthropic's Messages replies, as arrays of server-sent events. Works in Node and in a page.
export { contentType, response } from './chat-wire.js'

/** Any event, from its JSON payload. */
export function event(payload) {
  return `event: ${payload.type}\ndata: ${JSON.stringify(payload)}\n\n`
}

/** An error inside a 200, such as `exception('overloaded_error', 'Overloaded')`. */
export function exception(type, message) {
  return event({ type: 'error', error: { type, message } })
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
    start: { type: 'tool_use', id: id ?? `call_${n + 1}`, name, input: {} },
    deltas: [{ type: 'input_json_delta', partial_json: typeof input === 'string' ? input : JSON.stringify(input) }],
  }))
  if (deltas.length > 0) {
    blocks.unshift({ start: { type: 'text', text: '' }, deltas: deltas.map((text) => ({ type: 'text_delta', text })) })
  }
  if (reasoning) {
    blocks.unshift({
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [
        { type: 'thinking_delta', thinking: reasoning.text },
        { type: 'signature_delta', signature: reasoning.signature },
      ],
    })
  }
  const usage = { input_tokens: 10, output_tokens: 1 }
  const message = { id: 'msg_1', type: 'message', role: 'assistant', model: 'test-model', content: [], usage }
  return [
    { type: 'message_start', message },
    ...blocks.flatMap(({ start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: stopReason, stop_sequence: null }, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ].map(event)
}
