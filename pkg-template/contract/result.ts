import { definedFields } from '../content/json.js'
import type { ContentBlock, Message, StopReason } from '../content/message.js'
import { rust } from '../runtime/wasm.js'
import type { Checkpoint } from '../state/cycle-checkpoint.js'
import type { Interrupt } from '../state/interrupt.js'
import type { InvocationState } from './agent.js'
import type { AgentTrace } from './agent-trace.js'
import type { AgentMetrics } from './metrics.js'

/** How an invocation ended. `String(result)` is its interrupts or its structured output as JSON, or else its last text. */
export class AgentResult<Output = unknown> {
  readonly type = 'agentResult'
  readonly stopReason: StopReason
  readonly lastMessage: Message
  readonly invocationState: InvocationState
  /** Covers the agent's whole life. For this invocation alone, read `metrics.latestAgentInvocation`. */
  declare readonly metrics?: AgentMetrics
  /** The timings of this invocation: a trace for each cycle, with its model attempts and tool calls as children. */
  declare readonly traces?: AgentTrace[]
  /** What `structuredOutputSchema` made of the model's answer. Absent if the run was cancelled, paused or hit a limit. */
  declare readonly structuredOutput?: Output
  /** With the stop reason `interrupt`: the questions that the run waits on. */
  declare readonly interrupts?: Interrupt[]
  /** With the stop reason `checkpoint`: where the run has stopped. */
  declare readonly checkpoint?: Checkpoint
  /** With the stop reason `cancelled`: the text streamed so far, if there was any. It is not in the history. */
  declare readonly partialMessage?: Message

  constructor(data: {
    stopReason: StopReason
    lastMessage: Message
    invocationState: InvocationState
    metrics?: AgentMetrics
    traces?: AgentTrace[]
    structuredOutput?: Output
    interrupts?: Interrupt[] | undefined
    checkpoint?: Checkpoint | undefined
    partialMessage?: Message | undefined
  }) {
    this.stopReason = data.stopReason
    this.lastMessage = data.lastMessage
    this.invocationState = data.invocationState
    Object.assign(
      this,
      definedFields(data, 'metrics', 'traces', 'structuredOutput', 'interrupts', 'checkpoint', 'partialMessage'),
    )
  }

  /** The tokens in the last request, if the provider counted them. */
  get contextSize(): number | undefined {
    return this.metrics?.latestContextSize
  }

  /** The tokens that the next request starts from: the last request and its reply. */
  get projectedContextSize(): number | undefined {
    return this.metrics?.projectedContextSize
  }

  toJSON(): Pick<AgentResult<Output>, 'type' | 'stopReason' | 'lastMessage' | 'structuredOutput' | 'checkpoint'> {
    const { type, stopReason, lastMessage, structuredOutput, checkpoint } = this
    return {
      type,
      stopReason,
      lastMessage,
      ...(structuredOutput !== undefined && { structuredOutput }),
      ...(checkpoint && { checkpoint }),
    }
  }

  toString(): string {
    const data = this.interrupts?.length ? this.interrupts : this.structuredOutput
    if (data !== undefined) return JSON.stringify(data)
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

/** @internal Whether the model said all that it meant to. Structured output ends on `toolUse`. */
export function isWhole({ stopReason }: AgentResult): boolean {
  return rust().isWholeStopReason(stopReason)
}

/** @internal What the loop puts in the history in place of a reply that was cancelled. */
export const CANCELLED_TEXT = 'Cancelled by user'
