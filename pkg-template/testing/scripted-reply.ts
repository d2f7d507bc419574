// A scripted reply, and its form on the wire. That is Anthropic's, which keeps blocks in order and takes any stop reason.

import * as is from '../base/options.js'
import { randomUuid } from '../base/uuid.js'
import type { JSONValue } from '../content/json.js'
import type { StopReason } from '../content/message.js'
import { bodyFrom, bytesOf } from './body.js'

/** What the model says in one reply. A string is short for `{ text }`. */
export type ScriptedReply =
  | string
  | {
      /** Streamed first, a word at a time. */
      reasoning?: string
      /** Streamed a word at a time. */
      text?: string
      /** The tools to ask for. `input` defaults to `{}`, and `toolUseId` to a random one. */
      toolCalls?: readonly { name: string; input?: JSONValue; toolUseId?: string }[]
      /** The default is `toolUse` if there are calls, and otherwise `endTurn`. */
      stopReason?: StopReason
      /** The tokens to report. The default is none. */
      usage?: { inputTokens: number; outputTokens: number }
    }

type WireEvent = { type: string } & Record<string, unknown>

export function replyRule(): is.Rule {
  return is.either(
    is.string,
    is.shape({
      reasoning: is.string,
      text: is.string,
      toolCalls: is.listOf(is.shape({ name: is.required(is.text), input: is.json, toolUseId: is.text })),
      stopReason: is.text,
      usage: is.shape({ inputTokens: is.required(is.count), outputTokens: is.required(is.count) }),
    }),
  )
}

export function respondWith(reply: ScriptedReply, delayMs: number, signal: AbortSignal | undefined): Response {
  async function* paced() {
    for (const event of eventsOf(typeof reply === 'string' ? { text: reply } : reply)) {
      if (delayMs > 0 && event.type === 'content_block_delta') await new Promise((wake) => setTimeout(wake, delayMs))
      yield bytesOf(`data: ${JSON.stringify(event)}\n\n`)
    }
  }
  return new Response(bodyFrom(paced(), signal), { headers: { 'content-type': 'text/event-stream' } })
}

function* eventsOf(reply: Exclude<ScriptedReply, string>): Generator<WireEvent> {
  const { reasoning, text, toolCalls = [], stopReason = 'end_turn', usage } = reply
  yield { type: 'message_start', message: {} }
  if (reasoning) yield* block({ type: 'thinking' }, 'thinking_delta', 'thinking', reasoning)
  if (text) yield* block({ type: 'text' }, 'text_delta', 'text', text)
  for (const { name, input = {}, toolUseId: id = randomUuid() } of toolCalls) {
    yield* block({ type: 'tool_use', id, name }, 'input_json_delta', 'partial_json', JSON.stringify(input))
  }
  const counts = { input_tokens: usage?.inputTokens, output_tokens: usage?.outputTokens }
  yield { type: 'message_delta', delta: { stop_reason: stopReason }, usage: counts }
  yield { type: 'message_stop' }
}

function* block(start: object, deltaType: string, key: string, content: string): Generator<WireEvent> {
  yield { type: 'content_block_start', content_block: start }
  for (const word of content.split(/(?<=\S)(?=\s)/)) {
    yield { type: 'content_block_delta', delta: { type: deltaType, [key]: word } }
  }
  yield { type: 'content_block_stop' }
}
