// Ways for the fault server to answer one request. Each is `(request, response) => …`.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { holdAfter, reset, resetAfter, send, sendJson } from '../server.js'
import { LAST_WORDS } from './script.js'

/** Faults that a run has to survive. A client needs a short `stallTimeoutMs` for those named `a stall …`. */
export const TRANSIENT = {
  'a reset before the headers': reset(),
  'a reset in mid-body': resetInText(),
  'a clean close in mid-text': sending(({ frames }) => upToLastWords(frames)),
  'a clean close inside an event': sending(({ frames }) => [...upToLastWords(frames), half(lastWords(frames))]),
  'a clean close in mid-tool-input': sending(upToHalfTheInput),
  'a bad checksum': sending(({ frames }) => frames.with(frames.indexOf(lastWords(frames)), damage(lastWords(frames)))),
  'a stall before the headers': () => {},
  'a stall in mid-body': holding(({ frames }) => upToLastWords(frames)),
  'HTTP 429 with a delay': refuse('throttle', { headers: { 'retry-after': '1' } }),
  'HTTP 429 without a delay': refuse('throttle'),
  'HTTP 500': refuse('server', { status: 500 }),
  'HTTP 503': refuse('server', { status: 503 }),
  'HTTP 529': refuse('throttle', { status: 529 }),
  'an error event in the stream': sending(({ frames, protocol }) => [
    ...upToLastWords(frames),
    protocol.streamErrors.server,
  ]),
  "a gateway's 502 without CORS headers": withoutCors(sendPage(502, '502 Bad Gateway')),
  'one byte at a time': trickle,
  'a body left open after the last event': holding(({ frames }) => frames),
}

/** One of the protocol's `refusals`, with any `status` and further `headers`. */
export function refuse(kind, changes = {}) {
  return (request, response) => {
    const { status, headers, body } = request.protocol.refusals[kind]
    return sendJson(changes.status ?? status, body, { ...headers, ...changes.headers })(request, response)
  }
}

export function sendPage(status, title) {
  return (_request, response) =>
    response.writeHead(status, { 'content-type': 'text/html' }).end(`<!doctype html>\n<title>${title}</title>\n`)
}

/** The fault, with a reply that a page may not read. */
export function withoutCors(fault) {
  return (request, response) => {
    response.removeHeader('access-control-allow-origin')
    return fault(request, response)
  }
}

/** A reset destroys what the client has not read yet, so `whenRead(request)` may give a promise to wait for. */
export function resetInText(whenRead = () => {}) {
  return (request, response) =>
    resetAfter(request.protocol.wire, upToLastWords(request.frames), whenRead(request))(request, response)
}

function sending(piecesFor) {
  return (request, response) => send(request.protocol.wire, piecesFor(request))(request, response)
}

function holding(piecesFor) {
  return (request, response) => holdAfter(request.protocol.wire, piecesFor(request))(request, response)
}

async function trickle({ protocol, frames }, response) {
  response.writeHead(200, { 'content-type': protocol.wire.contentType })
  for (const byte of Buffer.concat(frames.map((frame) => Buffer.from(frame)))) {
    response.write(Uint8Array.of(byte))
    await nextTurn()
  }
  response.end()
}

/** A reply with no tool call is cut in its text. */
function upToHalfTheInput({ protocol, reply, frames }) {
  if (!reply.calls) return upToLastWords(frames)
  const cut = protocol.wire.reply({ ...reply, calls: [{ ...reply.calls[0], input: '{"topic":"half' }] })
  return cut.slice(0, cut.indexOf(frameWith('half', cut)) + 1)
}

function upToLastWords(frames) {
  return frames.slice(0, frames.indexOf(lastWords(frames)))
}

function lastWords(frames) {
  return frameWith(LAST_WORDS, frames)
}

function frameWith(text, frames) {
  return frames.find((frame) => Buffer.from(frame).includes(text))
}

function half(frame) {
  const bytes = Buffer.from(frame)
  return bytes.subarray(0, bytes.length >> 1)
}

/** Changes one byte. Only Bedrock's frames have a checksum; elsewhere, the change has to break the JSON to be seen. */
function damage(frame) {
  const bytes = Buffer.from(frame)
  bytes.write(typeof frame === 'string' ? '"' : 'X', bytes.indexOf(LAST_WORDS))
  return bytes
}
