// Answers ConverseStream requests from a script, in Bedrock's binary wire format, at the pace of a model.
import { randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import * as bedrock from '../../test-support/providers/bedrock-wire.js'
import { scriptedReply } from './script.js'

/** In frames. Long enough for a person to see the half answer before it goes. */
const PAUSE_BEFORE_BREAK = 20

/** Faults that take the place of a reply. */
const REFUSALS = new Map([
  [
    'throttle',
    (response) => refuse(response, 429, 'ThrottlingException', 'Too many requests.', { 'retry-after': '2' }),
  ],
  ['unavailable', (response) => refuse(response, 503, 'ServiceUnavailableException', 'The service is unavailable.')],
  ['outage', (response) => response.socket.resetAndDestroy()],
])

/** Faults that come after half a reply. */
const BREAKS = new Map([
  ['drop', (response) => response.socket?.resetAndDestroy()],
  ['cut', (response) => response.end()],
  // The page is about to reload, and must not get its answer first.
  ['reload', () => {}],
])

export async function answerAsBedrock(request, response, { fault, frameIntervalMs = 30 }) {
  let frames
  try {
    frames = framesFor((await json(request)).messages)
  } catch (error) {
    return refuse(response, 400, 'ValidationException', `The stand-in cannot read this request: ${error.message}`)
  }
  if (response.destroyed) return
  if (REFUSALS.has(fault)) return REFUSALS.get(fault)(response)

  const breakOff = BREAKS.get(fault)
  response.writeHead(200, { 'content-type': bedrock.contentType })
  for (const frame of breakOff ? frames.slice(0, frames.length / 2) : frames) {
    if (response.destroyed) return
    response.write(frame)
    await sleep(frameIntervalMs)
  }
  if (!breakOff) return response.end()
  await sleep(PAUSE_BEFORE_BREAK * frameIntervalMs)
  breakOff(response)
}

function refuse(response, status, type, message, headers) {
  response.writeHead(status, { 'content-type': 'application/json', 'x-amzn-errortype': type, ...headers })
  response.end(JSON.stringify({ message }))
}

function framesFor(messages) {
  const { text, calls = [] } = scriptedReply(messages.at(-1).content)
  return bedrock.reply({
    deltas: text.match(/\S+\s*/g),
    calls: calls.map((call) => ({ ...call, id: `tooluse_${randomUUID()}` })),
  })
}
