import type { ToolUseBlock } from '../content/blocks.js'
import { contentBlockFromData, type Message } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'

export type CallState<Result = ToolResultBlock> =
  | { state: 'waiting' | 'paused' }
  | { state: 'started'; idempotent?: true; resumable?: true }
  | { state: 'done'; result: Result }

/** A reply's tool calls while they run. It is plain data, and the loop can start from one. */
export interface ToolTurn {
  message: Message
  calls: CallState[]
}

export function toolCalls(message: Message): ToolUseBlock[] {
  return message.content.filter((block) => block.type === 'toolUseBlock')
}

export function callIds(message: Message): string[] {
  return toolCalls(message).map(({ toolUseId }) => toolUseId)
}

export function finishedResults({ calls }: ToolTurn): ToolResultBlock[] {
  return calls.flatMap((call) => (call.state === 'done' ? [call.result] : []))
}

export function readCall(call: CallState<unknown>): CallState {
  if (call.state !== 'done') return call
  const result = contentBlockFromData(call.result as never)
  if (result.type !== 'toolResultBlock') throw new TypeError(`A finished call holds a ${result.type}, not its result`)
  return { state: 'done', result }
}
