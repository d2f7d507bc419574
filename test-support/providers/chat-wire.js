// Chat Completions replies, as arrays of server-sent events. Works in Node and in a page.

export const contentType = 'text/event-stream'

export const done = 'data: [DONE]\n\n'

/** Any event, from its JSON payload. */
export function event(payload) {
  return `data: ${JSON.stringify(payload)}\n\n`
}

/** An event with one choice. */
export function chunk(delta, finishReason = null) {
  return completion({ choices: [{ index: 0, delta, finish_reason: finishReason }] })
}

/** An error inside a 200, such as `exception('server_error', 'Try again')`. */
export function exception(type, message) {
  return event({ error: { message, type, code: type } })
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
export function reply({ reasoning, deltas = [], calls = [], stopReason = calls.length > 0 ? 'tool_calls' : 'stop' }) {
  return [
    chunk({ role: 'assistant', content: '' }),
    ...(reasoning ? [chunk({ reasoning_content: reasoning.text })] : []),
    ...deltas.map((content) => chunk({ content })),
    ...calls.flatMap(({ name, input = {}, id }, index) => {
      const start = { index, id: id ?? `call_${index + 1}`, type: 'function', function: { name, arguments: '' } }
      const rest = { index, function: { arguments: typeof input === 'string' ? input : JSON.stringify(input) } }
      return [chunk({ tool_calls: [start] }), chunk({ tool_calls: [rest] })]
    }),
    chunk({}, stopReason),
    completion({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } }),
    done,
  ]
}

/** The events as a `Response`, for a stub `fetch` to return. */
export function response(events) {
  return new Response(new Blob(events), { headers: { 'content-type': contentType } })
}

function completion(fields) {
  return event({ id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1, model: 'test-model', ...fields })
}
