// OpenAI's Responses replies, as arrays of server-sent events. Works in Node and in a page.
import { event } from './anthropic-wire.js'

export { contentType, response } from './chat-wire.js'
export { event }

/** An error inside a 200, such as `exception('server_error', 'Try again')`. */
export function exception(type, message) {
  return event({ type: 'error', sequence_number: 0, error: { type, code: type, message, param: null } })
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
 * A whole reply: reasoning, text, then tool calls. An `input` that is a string is sent as it is, valid JSON or not.
 * A `stopReason`, such as `max_output_tokens`, makes the response incomplete.
 */
export function reply({ reasoning, deltas = [], calls = [], stopReason, id = 'resp_1' }) {
  const items = calls.map(callItem)
  if (deltas.length > 0) items.unshift(messageItem(deltas))
  if (reasoning) items.unshift(reasoningItem(reasoning))
  const status = stopReason ? 'incomplete' : 'completed'
  const head = { id, object: 'response', created_at: 1_800_000_000, model: 'test-model' }
  const outcome = {
    status,
    incomplete_details: stopReason ? { reason: stopReason } : null,
    output: items.map(({ done }) => done),
    usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 },
  }
  return [
    { type: 'response.created', response: { ...head, status: 'in_progress', output: [] } },
    ...items.flatMap(({ added, events, done }, output_index) => [
      { type: 'response.output_item.added', output_index, item: { ...done, ...added } },
      ...events.map((fields) => ({ ...fields, item_id: done.id, output_index })),
      { type: 'response.output_item.done', output_index, item: done },
    ]),
    { type: `response.${status}`, response: { ...head, ...outcome } },
  ].map((payload, sequence_number) => event({ ...payload, sequence_number }))
}

function reasoningItem({ text, signature }) {
  return {
    added: { summary: [], encrypted_content: 'unfinished' },
    events: [{ type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: text }],
    done: { id: 'rs_1', type: 'reasoning', summary: [{ type: 'summary_text', text }], encrypted_content: signature },
  }
}

function messageItem(deltas) {
  const content = [{ type: 'output_text', text: deltas.join(''), annotations: [] }]
  return {
    added: { status: 'in_progress', content: [] },
    events: deltas.map((delta) => ({ type: 'response.output_text.delta', content_index: 0, delta })),
    done: { id: 'msg_1', type: 'message', role: 'assistant', status: 'completed', content },
  }
}

function callItem({ name, input = {}, id }, n) {
  const text = typeof input === 'string' ? input : JSON.stringify(input)
  const ids = { id: `fc_${n + 1}`, call_id: id ?? `call_${n + 1}` }
  return {
    added: { status: 'in_progress', arguments: '' },
    events: [
      { type: 'response.function_call_arguments.delta', delta: text },
      { type: 'response.function_call_arguments.done', arguments: text },
    ],
    done: { ...ids, type: 'function_call', status: 'completed', name, arguments: text },
  }
}
