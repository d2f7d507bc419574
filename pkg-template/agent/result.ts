import type { ContentBlock, Message, StopReason } from '../content/index.js'
import type { AgentMetrics } from './metrics.js'
import type { InvocationState } from './types.js'

/** How an invocation ended. `String(result)` is the text of its last message. */
export class AgentResult {
  readonly type = 'agentResult'
  readonly stopReason: StopReason
  readonly lastMessage: Message
  readonly invocationState: InvocationState
  /** Covers the agent's whole life. For this invocation alone, read `metrics.latestAgentInvocation`. */
  declare readonly metrics?: AgentMetrics

  constructor(data: {
    stopReason: StopReason
    lastMessage: Message
    invocationState: InvocationState
    metrics?: AgentMetrics
  }) {
    this.stopReason = data.stopReason
    this.lastMessage = data.lastMessage
    this.invocationState = data.invocationState
    if (data.metrics) this.metrics = data.metrics
  }

  /** The tokens in the last request, if the provider counted them. */
  get contextSize(): number | undefined {
    return this.metrics?.latestContextSize
  }

  /** The tokens that the next request starts from: the last request and its reply. */
  get projectedContextSize(): number | undefined {
    return this.metrics?.projectedContextSize
  }

  toJSON(): Pick<AgentResult, 'type' | 'stopReason' | 'lastMessage'> {
    return { type: this.type, stopReason: this.stopReason, lastMessage: this.lastMessage }
  }

  toString(): string {
    return this.lastMessage.content.flatMap(readableText).join('\n')
  }
}

function readableText(block: ContentBlock): string[] {
  switch (block.type) {
    case 'textBlock':
      return [block.text]
    case 'citationsBlock':
      return block.content.map((passage) => passage.text)
    case 'reasoningBlock':
      return block.text ? [`💭 Reasoning:\n${block.text}`.replaceAll('\n', '\n   ')] : []
    default:
      return []
  }
}
