import { describe, isObject } from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import { type ContentBlock, Message, type MessageData } from '../content/message.js'
import type { InvokeArgs, LocalAgent } from '../contract/agent.js'
import type { RunCheckpoint } from '../state/checkpoint.js'
import type { InterruptResponse, InterruptResponseContentData } from '../state/interrupt.js'
import { checkEdit } from '../tools/edits.js'

/** Carries on the run that was paused or cut off, in place of new messages. */
export const CARRY_ON = /* @__PURE__ */ Symbol()

export type GivenInput = InvokeArgs | typeof CARRY_ON

export type Input = Message[] | typeof CARRY_ON

/** Reads an invocation's input. Answers to interrupts go straight into `checkpoint`. */
export function takeInput(args: GivenInput, checkpoint: RunCheckpoint): Input {
  if (args === CARRY_ON) {
    if (checkpoint.turn || checkpoint.isCut) return args
    throw new Error('There is no run to resume. Check agent.unfinished first, after await agent.initialize().')
  }
  if (typeof args === 'string') return [new Message({ role: 'user', content: [new TextBlock(args)] })]
  if (!Array.isArray(args)) {
    throw new TypeError(`The input must be a string, or an array of blocks or of messages, but got ${describe(args)}`)
  }
  const items: unknown[] = [...args]
  if (items.every(isMessage)) return items.map((item) => (item instanceof Message ? item : Message.fromJSON(item)))
  if (items.every(isAnswer)) {
    checkpoint.answer(items.map(readAnswer))
    return CARRY_ON
  }
  if (items.some(isAnswer)) throw new TypeError('Answers to interrupts cannot be mixed with other input')
  if (items.some(isMessage)) throw new TypeError('The input must be all messages or all blocks, but it mixes them')
  return [new Message({ role: 'user', content: items as ContentBlock[] })]
}

/** Reads what `agent.steer` was given. */
export function readSteering(input: InvokeArgs, checkpoint: RunCheckpoint): Message[] {
  const messages = Array.isArray(input) && input.some(isAnswer) ? [] : (takeInput(input, checkpoint) as Message[])
  const isSaid = (block: ContentBlock) =>
    block.type === 'textBlock' ? block.text.trim() : !block.type.startsWith('tool')
  if (messages.length > 0 && messages.every(({ role, content }) => role === 'user' && content.some(isSaid)))
    return messages
  throw new TypeError(
    "steer: the input must be text, blocks or user messages, and cannot be empty or an interrupt's answer",
  )
}

/** Gives no promise if no answer has an edit, so that other input loses no time. */
export function checkEdits(args: unknown, agent: LocalAgent): Promise<unknown> | undefined {
  const answers = Array.isArray(args) ? args.filter(isAnswer).map(readAnswer) : []
  const checks = answers.flatMap(({ interruptId, input }) =>
    input === undefined ? [] : checkEdit(agent, interruptId, input),
  )
  return checks.length > 0 ? Promise.all(checks) : undefined
}

function isMessage(item: unknown): item is MessageData {
  return isObject(item) && 'role' in item
}

function isAnswer(item: unknown): item is InterruptResponseContentData {
  return isObject(item) && 'interruptResponse' in item
}

function readAnswer({ interruptResponse: answer }: InterruptResponseContentData): InterruptResponse {
  if (typeof answer?.interruptId === 'string' && answer.response !== undefined) return answer
  throw new TypeError('An answer must be { interruptResponse: { interruptId, response } }, with both of them given')
}
