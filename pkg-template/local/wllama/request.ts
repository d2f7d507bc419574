import type { ChatMessage, ChatRequest } from '../engine.js'

/** Fits a Chat Completions request to what llama.cpp reads. */
export function toWllamaRequest({ messages, tools, tool_choice, ...rest }: ChatRequest): ChatRequest {
  // It ignores a choice that names a tool.
  const forced = typeof tool_choice === 'object' ? tool_choice.function.name : undefined
  return {
    ...rest,
    messages: messages.map(withoutMedia),
    ...(tools && { tools: forced ? tools.filter((tool) => tool.function.name === forced) : tools }),
    ...(tool_choice && { tool_choice: forced ? 'required' : tool_choice }),
  }
}

/** A picture that failed the request would fail each later one too. */
function withoutMedia(message: ChatMessage): ChatMessage {
  if (!Array.isArray(message.content)) return message
  const texts = message.content.map(({ text }) => text ?? '[An attachment is left out: this model reads only text.]')
  return { ...message, content: texts.join('\n') }
}
