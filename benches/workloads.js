// What the server sends, and what each app has to make of it. `scale` multiplies a workload's size.
import * as anthropic from '../test-support/providers/anthropic-wire.js'
import * as bedrock from '../test-support/providers/bedrock-wire.js'
import * as chat from '../test-support/providers/chat-wire.js'
import * as google from '../test-support/providers/google-wire.js'
import * as responses from '../test-support/providers/responses-wire.js'
import { TOOL } from './page/tool.js'

const WIRES = { bedrock, chat, responses, anthropic, google }

const WORDS = ['The ', 'rope ', 'runs ', 'through ', 'a ', '"device", ', 'déjà ', 'vu.\n']

export const WORKLOADS = {
  start: {
    hasFixedSize: true,
    label: 'From `import()` to the first text delta',
    make: (protocol) => ({ ...textReply(protocol, 1), isColdStart: true }),
  },
  pieces: {
    label: 'A 20,000-delta reply in 1 kB pieces',
    make: (protocol, scale) => ({ ...textReply(protocol, 20_000 * scale), pieceBytes: 1000 }),
  },
  whole: {
    label: 'The same reply in one piece',
    make: (protocol, scale) => textReply(protocol, 20_000 * scale),
  },
  tool: {
    label: 'A 1 MB tool input in 20-byte deltas',
    make: (protocol, scale) => toolReply(protocol, 1_000_000 * scale),
  },
  history200: {
    label: 'One turn on 200 messages of 420 characters',
    make: (protocol, scale) => ({ ...textReply(protocol, 1), history: history(200 * scale) }),
  },
  history2000: {
    label: 'One turn on 2,000 such messages',
    make: (protocol, scale) => ({ ...textReply(protocol, 1), history: history(2000 * scale) }),
  },
  tenthTurn: {
    label: 'The tenth tool turn of a run on those 2,000',
    make: (protocol, scale) => ({ ...toolTurns(protocol, 10), history: history(2000 * scale) }),
  },
  photos: {
    label: 'A turn with three 3 MB photos in the history',
    hasFixedSize: true,
    make: (protocol) => ({ ...textReply(protocol, 1), photos: { count: 3, bytes: 3e6 } }),
  },
  chat50: {
    label: 'A turn with 50 MB of photos in the history',
    hasFixedSize: true,
    mostSamples: 1,
    measuresKept: true,
    make(protocol) {
      // Bedrock takes no image of 5 MB.
      const count = protocol === 'bedrock' ? 16 : 10
      return { ...textReply(protocol, 1), photos: { count, bytes: 50e6 / count } }
    },
  },
}

export function textReply(protocol, count) {
  const deltas = Array.from({ length: count }, (_, n) => WORDS[n % WORDS.length])
  return { ...encode(protocol, WIRES[protocol].reply({ deltas })), expected: { text: deltas.join(''), deltas: count } }
}

const INPUT_DELTAS = {
  bedrock: (input) => bedrock.event('contentBlockDelta', { contentBlockIndex: 0, delta: { toolUse: { input } } }),
  chat: (piece) => chat.chunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] }),
  responses: (delta) =>
    responses.event({ type: 'response.function_call_arguments.delta', delta, item_id: 'fc_1', output_index: 0 }),
  anthropic: (partial_json) =>
    anthropic.event({ type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json } }),
  google: (stringValue) => googleCall({ partialArgs: [{ jsonPath: '$.text', stringValue, willContinue: true }] }),
}

function toolReply(protocol, bytes) {
  const text = 'The rope runs through a device. '.repeat(bytes / 32)
  // There are few distinct deltas, and encoding each afresh would take longer than the benchmark.
  const known = new Map()
  const delta = (piece) => known.get(piece) ?? known.set(piece, Buffer.from(INPUT_DELTAS[protocol](piece))).get(piece)
  const deltasOf = (input) => input.match(/.{1,20}/g).map(delta)

  const input = JSON.stringify({ text })
  const [opening, start, _wholeInput, ...closing] = WIRES[protocol].reply({ calls: [{ name: TOOL.name, input }] })
  const events = protocol === 'google' ? vertexCall(deltasOf(text)) : [opening, start].concat(deltasOf(input), closing)
  return { ...encode(protocol, events), expected: { text, deltas: 0 } }
}

/** Each request is answered with a call of the tool, and the last of `count` is timed. */
function toolTurns(protocol, count) {
  const text = 'The rope runs through a device.'
  const call = (n) => ({ id: `call_${n}`, name: TOOL.name, input: { text } })
  const replies = Array.from({ length: count }, (_, n) => encode(protocol, WIRES[protocol].reply({ calls: [call(n)] })))
  return { replies, earlierToolTurns: count - 1, expected: { text, deltas: 0 } }
}

/** Gemini streams a call only on Vertex AI, and then as pieces of its values. */
function vertexCall(deltas) {
  const lastPiece = googleCall({ partialArgs: [{ jsonPath: '$.text', stringValue: '' }] })
  const end = google.chunk([{ functionCall: {} }], { finishReason: 'STOP' })
  return [googleCall({ name: TOOL.name })].concat(deltas, lastPiece, end)
}

function googleCall(fields) {
  return google.chunk([{ functionCall: { ...fields, willContinue: true } }])
}

/** Each message starts with a mark that the server counts. */
export const MESSAGE_MARK = 'Message #'

function history(count) {
  const text = (n) => `${MESSAGE_MARK}${n}: `.padEnd(420, WORDS.join(''))
  return Array.from({ length: count }, (_, n) => ({ role: n % 2 ? 'assistant' : 'user', text: text(n) }))
}

function encode(protocol, events) {
  const body = Buffer.concat(events.map((event) => (typeof event === 'string' ? Buffer.from(event) : event)))
  return { body, contentType: WIRES[protocol].contentType }
}
