import * as is from '../base/options.js'
import type { ContentBlock, Message } from '../content/message.js'
import { toolCalls } from '../state/tool-turn.js'
import type { OffloadTarget } from './types.js'

export function targetRule(): is.Rule {
  const tools: is.Rule = {
    expects: "a list such as ['tool::search'] or ['!tool::search']",
    accepts: (value) => Array.isArray(value) && value.length > 0 && value.every((each) => /^!?tool::./.test(each)),
  }
  return is.either(is.oneOf('*', 'toolResults', 'toolResultErrors', 'assistantText', 'userText'), tools)
}

/** The tool that a result came from. Ids may repeat, so only the message before it is asked. */
export function toolOf(block: ContentBlock, previous: Message | undefined): string | undefined {
  if (block.type !== 'toolResultBlock' || !previous) return undefined
  return toolCalls(previous).find(({ toolUseId }) => toolUseId === block.toolUseId)?.name
}

export function isTarget(target: OffloadTarget, block: ContentBlock, message: Message, previous?: Message): boolean {
  if (block.type === 'textBlock') return target === '*' || target === `${message.role}Text`
  if (block.type !== 'toolResultBlock') return false
  if (!Array.isArray(target)) {
    return target === '*' || target === (block.status === 'success' ? 'toolResults' : 'toolResultErrors')
  }
  const name = `tool::${toolOf(block, previous)}`
  return !target.includes(`!${name}`) && (target.includes(name) || target.every((each) => each.startsWith('!')))
}
