import { ToolUseBlock } from '../content/blocks.js'
import { type ContentBlock, Message } from '../content/message.js'
import { TOOL_NAME } from '../contract/tool-registry.js'
import type { Model } from '../models/model.js'
import { NativeModel } from '../models/native.js'

/** A name that a model made up can fail every later request. A native model repairs its own; any other gets Strands' stand-in. */
export function withValidToolNames(messages: Message[], model: Model): Message[] {
  if (model instanceof NativeModel) return messages
  const isInvalid = (block: ContentBlock): block is ToolUseBlock =>
    block.type === 'toolUseBlock' && !TOOL_NAME.test(block.name)
  const rename = (block: ContentBlock) =>
    isInvalid(block) ? new ToolUseBlock({ ...block, name: 'INVALID_TOOL_NAME' }) : block
  return messages.map((message) =>
    message.content.some(isInvalid) ? new Message({ ...message, content: message.content.map(rename) }) : message,
  )
}
