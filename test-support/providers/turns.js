// Reads each protocol's request body into one form: turns of `{ role, texts, calls, results }`, where a call is
// `{ id, name, input }` and a result is `{ id, text }`. Works in Node and in a page.

/** Joins pieces, each `{ role }` with a `text`, `call` or `result`, into a turn for each run of one role. */
function turnsOf(pieces) {
  const turns = []
  for (const { role, text, call, result } of pieces) {
    if (turns.at(-1)?.role !== role) turns.push({ role, texts: [], calls: [], results: [] })
    const { texts, calls, results } = turns.at(-1)
    if (text !== undefined) texts.push(text)
    if (call) calls.push(call)
    if (result) results.push(result)
  }
  return turns
}

const blocksOf = (content) => (typeof content === 'string' ? [{ text: content }] : (content ?? []))

const textOf = (content) =>
  blocksOf(content)
    .map(({ text, json }) => text ?? JSON.stringify(json))
    .join('')

export function bedrock({ messages }) {
  return turnsOf(
    messages.flatMap(({ role, content }) =>
      content.map(({ text, toolUse, toolResult }) => ({
        role,
        text,
        call: toolUse && { id: toolUse.toolUseId, name: toolUse.name, input: toolUse.input },
        result: toolResult && { id: toolResult.toolUseId, text: textOf(toolResult.content) },
      })),
    ),
  )
}

export function anthropic({ messages }) {
  return turnsOf(
    messages.flatMap(({ role, content }) =>
      blocksOf(content).map(({ type, text, id, name, input, tool_use_id, content }) => ({
        role,
        text,
        call: type === 'tool_use' && { id, name, input },
        result: type === 'tool_result' && { id: tool_use_id, text: textOf(content) },
      })),
    ),
  )
}

const openaiCall = (id, { name, arguments: input }) => ({ id, name, input: JSON.parse(input) })

export function chat({ messages }) {
  return turnsOf(
    messages.flatMap(({ role, content, tool_calls = [], tool_call_id }) => {
      if (role === 'system' || role === 'developer') return []
      if (role === 'tool') return { role: 'user', result: { id: tool_call_id, text: textOf(content) } }
      const calls = tool_calls.map((call) => ({ role, call: openaiCall(call.id, call.function) }))
      return [...blocksOf(content).map(({ text }) => ({ role, text })), ...calls]
    }),
  )
}

export function responses({ input }) {
  return turnsOf(
    input.flatMap((item) => {
      const { type, role, call_id: id } = item
      if (type === 'function_call') return { role: 'assistant', call: openaiCall(id, item) }
      if (type === 'function_call_output') return { role: 'user', result: { id, text: textOf(item.output) } }
      return role === 'user' || role === 'assistant' ? blocksOf(item.content).map(({ text }) => ({ role, text })) : []
    }),
  )
}

/** Gemini pairs a call that has no id with its result by order and name, so the name stands in for the id. */
export function google({ contents }) {
  return turnsOf(
    contents.flatMap(({ role, parts }) =>
      parts.map(({ text, thought, thoughtSignature, functionCall: call, functionResponse: result }) => ({
        role: role === 'model' ? 'assistant' : role,
        text: thought || (text === '' && thoughtSignature) ? undefined : text,
        call: call && { id: call.id ?? call.name, name: call.name, input: call.args },
        result: result && {
          id: result.id ?? result.name,
          text: textOf(result.response.output ?? result.response.error),
        },
      })),
    ),
  )
}
