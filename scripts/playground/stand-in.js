// Answers ConverseStream requests from a script, in Bedrock's binary wire format, at the pace of a model.
import { randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import * as bedrock from '../../tests/support/bedrock-wire.js'
import { scriptedReply } from './script.js'

const FRAME_INTERVAL_MS = 35

/** Long enough for a person to see the half answer before it goes. */
const PAUSE_BEFORE_DROP_MS = 700

export async function answerAsBedrock(request, response) {
  let frames
  try {
    frames = framesFor((await json(request)).messages)
  } catch (error) {
    response.writeHead(400, { 'content-type': 'application/json', 'x-amzn-errortype': 'ValidationException' })
    return response.end(JSON.stringify({ message: `The stand-in cannot read this request: ${error.message}` }))
  }

  // The drop comes in mid-body: a browser silently re-sends a request that fails before the headers.
  const drop = 'x-drop-connection' in request.headers
  response.writeHead(200, { 'content-type': bedrock.contentType })
  for (const frame of drop ? frames.slice(0, frames.length / 2) : frames) {
    if (response.destroyed) return
    response.write(frame)
    await sleep(FRAME_INTERVAL_MS)
  }
  if (!drop) return response.end()
  await sleep(PAUSE_BEFORE_DROP_MS)
  response.socket?.resetAndDestroy()
}

function framesFor(messages) {
  const { text, calls = [] } = scriptedReply(messages.at(-1).content)
  return bedrock.reply({
    deltas: text.match(/\S+\s*/g),
    calls: calls.map((call) => ({ ...call, id: `tooluse_${randomUUID()}` })),
  })
}
