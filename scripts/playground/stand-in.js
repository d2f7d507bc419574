// Answers ConverseStream requests from a script, in Bedrock's binary wire format, at the pace of a model.
import { randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import * as bedrock from '../../test-support/providers/bedrock-wire.js'
import { scriptedReply } from './script.js'

export async function answerAsBedrock(request, response, { fault, frameIntervalMs = 30 }) {
  let frames
  try {
    frames = framesFor((await json(request)).messages)
  } catch (error) {
    return refuse(response, 400, 'ValidationException', `The stand-in cannot read this request: ${error.message}`)
  }
  if (response.destroyed) return

  // A page that is about to reload must not get its answer first.
  const isHeld = fault === 'reload'
  response.writeHead(200, { 'content-type': bedrock.contentType })
  for (const frame of isHeld ? frames.slice(0, frames.length / 2) : frames) {
    if (response.destroyed) return
    response.write(frame)
    await sleep(frameIntervalMs)
  }
  if (!isHeld) response.end()
}

function refuse(response, status, type, message) {
  response.writeHead(status, { 'content-type': 'application/json', 'x-amzn-errortype': type })
  response.end(JSON.stringify({ message }))
}

function framesFor(messages) {
  const { text, calls = [] } = scriptedReply(messages.at(-1).content)
  const frames = bedrock.reply({
    deltas: text.match(/\S+\s*/g),
    calls: calls.map((call) => ({ ...call, id: `tooluse_${randomUUID()}` })),
  })
  const [inputTokens, outputTokens] = [messages, [text, calls]].map(roughTokens)
  const usage = { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens }
  return frames.with(-1, bedrock.event('metadata', { usage, metrics: { latencyMs: 1 } }))
}

const roughTokens = (value) => Math.ceil(JSON.stringify(value).length / 4)
