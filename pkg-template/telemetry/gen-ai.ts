// Belay's data under the names of OpenTelemetry's GenAI conventions, as Strands writes them.
import type { ContentBlock, Message } from '../content/message.js'
import type { Usage } from '../content/usage.js'
import { type Attributes, SCOPE, type Span } from './otel.js'

export function operation(name: string, modelId?: string): Attributes {
  // `gen_ai.system` is the older name, which dashboards built for Strands still read.
  return {
    'gen_ai.operation.name': name,
    'gen_ai.provider.name': SCOPE,
    'gen_ai.system': SCOPE,
    'gen_ai.request.model': modelId,
  }
}

export function usageAttributes(usage: Usage | undefined): Attributes {
  const { inputTokens, outputTokens, totalTokens, cacheReadInputTokens, cacheWriteInputTokens } = usage ?? {}
  return {
    'gen_ai.usage.prompt_tokens': inputTokens,
    'gen_ai.usage.input_tokens': inputTokens,
    'gen_ai.usage.completion_tokens': outputTokens,
    'gen_ai.usage.output_tokens': outputTokens,
    'gen_ai.usage.total_tokens': totalTokens,
    'gen_ai.usage.cache_read.input_tokens': cacheReadInputTokens,
    'gen_ai.usage.cache_read_input_tokens': cacheReadInputTokens,
    'gen_ai.usage.cache_creation.input_tokens': cacheWriteInputTokens,
    'gen_ai.usage.cache_write_input_tokens': cacheWriteInputTokens,
  }
}

export function addMessages(span: Span | undefined, messages: readonly Message[]): void {
  if (!span) return
  for (const { role, content } of messages) {
    const speaker = content.some((block) => block.type === 'toolResultBlock') ? 'tool' : role
    span.addEvent(`gen_ai.${speaker}.message`, () => ({ content: JSON.stringify(content) }))
  }
}

export function replyText({ content }: Message): string {
  const flatten = (block: ContentBlock) => (block.type === 'toolUseBlock' ? { ...block, type: 'toolUse' } : block)
  return JSON.stringify(content.map(flatten))
}
