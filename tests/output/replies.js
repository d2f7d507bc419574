// A tool call whose input comes in pieces, in each protocol.
import { PROTOCOLS, STUB_URL } from '../../test-support/providers/protocols.js'

/** The model options for Vertex AI, where Gemini can stream a call. Pass the stub `fetch`. */
export const onVertex = (fetch) => ({ clientConfig: { vertexai: true, httpOptions: { baseUrl: STUB_URL, fetch } } })

/** The frame for a piece of input. In a whole reply of each protocol, that is the third. */
const INPUT_FRAMES = {
  anthropic: (wire, partial_json) =>
    wire.event({ type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json } }),
  bedrock: (wire, input) => wire.event('contentBlockDelta', { contentBlockIndex: 0, delta: { toolUse: { input } } }),
  chat: (wire, piece) => wire.chunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] }),
  responses: (wire, delta) =>
    wire.event({ type: 'response.function_call_arguments.delta', item_id: 'fc_1', output_index: 0, delta }),
}

/** The `frames` of a whole reply, and how many of them it takes to bring the first piece. */
export function callInPieces(protocol, name, pieces) {
  const { wire } = PROTOCOLS[protocol]
  if (protocol === 'google') {
    const part = (functionCall, fields) => wire.chunk([{ functionCall }], fields)
    const middle = partialArgs(pieces).map((partialArgs) => part({ partialArgs, willContinue: true }))
    return {
      frames: [part({ name, willContinue: true }), ...middle, part({}, { finishReason: 'STOP' })],
      afterFirstPiece: 2,
    }
  }
  const frames = wire.toolCallReply({ name, input: pieces.join('') })
  frames.splice(2, 1, ...pieces.map((piece) => INPUT_FRAMES[protocol](wire, piece)))
  return { frames, afterFirstPiece: 3 }
}

/** For each piece of the text, the values that end in it and the parts of strings that it holds. */
function partialArgs(pieces) {
  const text = pieces.join('')
  const ends = pieces.map((_, n) => pieces.slice(0, n + 1).join('').length)
  const lists = pieces.map(() => [])
  let at = 0
  for (const [jsonPath, value] of leaves(JSON.parse(text), '$')) {
    const start = text.indexOf(JSON.stringify(value), at)
    at = start + JSON.stringify(value).length
    if (typeof value !== 'string') {
      const field = { number: 'numberValue', boolean: 'boolValue', object: 'nullValue' }[typeof value]
      lists[ends.findIndex((end) => end >= at)].push({ jsonPath, [field]: value })
      continue
    }
    for (const [n, end] of ends.entries()) {
      const part = text.slice(Math.max(start + 1, ends[n - 1] ?? 0), Math.min(at - 1, end))
      if (part) lists[n].push({ jsonPath, stringValue: JSON.parse(`"${part}"`), willContinue: end < at - 1 })
    }
  }
  return lists
}

function leaves(value, path) {
  if (!value || typeof value !== 'object') return [[path, value]]
  const step = (key) => (Array.isArray(value) ? `[${key}]` : `.${key}`)
  return Object.entries(value).flatMap(([key, member]) => leaves(member, path + step(key)))
}
