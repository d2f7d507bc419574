import { CancelledError } from '../base/errors.js'
import type { Message } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { Metrics, Usage } from '../content/usage.js'
import type { RunnableAgent } from '../contract/agent.js'
import { AgentTrace } from '../contract/agent-trace.js'
import type { AfterModelCallEvent, ModelRetryEvent } from '../contract/events.js'
import type { Meter } from '../contract/metrics.js'
import type { AgentResult } from '../contract/result.js'
import type { InvokeModelContext } from '../contract/stages.js'
import type { ToolUse } from '../contract/tool.js'
import { addMessages, operation, replyText, usageAttributes } from './gen-ai.js'
import { type Attributes, count, Span, time } from './otel.js'

/** A step that is under way, in `result.traces` and in OpenTelemetry. */
interface Open {
  local: AgentTrace
  span: Span | undefined
}

/** Tells the agent's meter, `result.traces` and OpenTelemetry what one invocation does. */
export class RunTrace {
  readonly traces: AgentTrace[] = []
  input: readonly Message[] = []
  readonly #agent: RunnableAgent
  readonly #meter: Meter
  readonly #attributes: Attributes | undefined
  /** Innermost last. */
  readonly #open = new Set<Open>()
  #span: Span | undefined
  #cycle: Open | undefined
  #attempt: Open | undefined

  constructor(agent: RunnableAgent, meter: Meter, attributes: Attributes | undefined) {
    this.#agent = agent
    this.#meter = meter
    this.#attributes = attributes
  }

  startInvocation(): void {
    this.endInvocation()
    this.#meter.startInvocation()
    count('gen_ai.agent.invocation.count', 1)
    const agent = this.#agent
    const name = `invoke_agent ${agent.name}`
    this.#span = Span.start(name, undefined, () => ({
      ...operation('invoke_agent', agent.model.modelId),
      name,
      'gen_ai.agent.name': agent.name,
      'gen_ai.agent.id': agent.id,
      'gen_ai.agent.tools': JSON.stringify(agent.tools.map((tool) => tool.name)),
      system_prompt: JSON.stringify(agent.systemPrompt),
      ...this.#attributes,
    }))
    addMessages(this.#span, this.input)
  }

  /** Also ends whatever a failure or a departing consumer left open. */
  endInvocation(result?: AgentResult, error?: Error): void {
    this.#closeCycle(error)
    if (result)
      this.#span?.addEvent('gen_ai.choice', () => ({ message: String(result), finish_reason: result.stopReason }))
    this.#span?.end(usageAttributes(this.#meter.metrics.latestAgentInvocation?.usage), error)
    this.#span = undefined
  }

  startCycle(): void {
    this.#closeCycle()
    const cycleId = this.#meter.startCycle()
    count('gen_ai.agent.cycle.count', 1)
    const span = Span.start('execute_agent_loop_cycle', this.#span, () => ({ 'agent_loop.cycle_id': cycleId }))
    this.#cycle = this.#begin(`Cycle ${this.traces.length + 1}`, { cycleId }, span)
    this.traces.push(this.#cycle.local)
    addMessages(span, this.#agent.messages)
  }

  endCycle(): void {
    this.#meter.endCycle()
  }

  noteRequest({ model, messages, systemPrompt }: InvokeModelContext): void {
    // The trials that follow a refusal of content are one attempt.
    if (this.#attempt && this.#open.has(this.#attempt)) return
    const span = Span.start('chat', this.#cycle?.span, () => operation('chat', model.modelId))
    this.#attempt = this.#begin('stream_messages', {}, span)
    const system = typeof systemPrompt === 'string' ? [{ text: systemPrompt }] : systemPrompt
    if (system) span?.addEvent('gen_ai.system.message', () => ({ content: JSON.stringify(system) }))
    addMessages(span, messages)
  }

  endAttempt({ stopData, error }: AfterModelCallEvent): void {
    const attempt = this.#attempt
    if (!attempt || !this.#open.has(attempt)) return
    const { usage, metrics } = stopData?.message.metadata ?? {}
    if (stopData) {
      attempt.local.message = stopData.message
      const choice = () => ({ finish_reason: stopData.stopReason, message: replyText(stopData.message) })
      attempt.span?.addEvent('gen_ai.choice', choice)
    }
    this.#end(attempt, error, { ...usageAttributes(usage), 'gen_ai.server.request.duration': metrics?.latencyMs })
  }

  addModelCall(usage?: Usage, metrics?: Metrics): void {
    this.#meter.addModelCall(usage, metrics)
    if (usage) count('gen_ai.agent.tokens.input', usage.inputTokens)
    if (usage) count('gen_ai.agent.tokens.output', usage.outputTokens)
    time('gen_ai.agent.model.latency', metrics?.latencyMs, 'ms')
    time('gen_ai.server.time_to_first_token', metrics?.timeToFirstByteMs && metrics.timeToFirstByteMs / 1000, 's')
  }

  announceRetry({ attempt, delayMs, error, offline }: ModelRetryEvent): void {
    const cause = error && { 'error.type': error.name }
    const wait = { 'belay.retry.attempt': attempt, 'belay.retry.delay_ms': delayMs, 'belay.retry.offline': offline }
    this.#cycle?.span?.addEvent('belay.retry', () => ({ ...wait, ...cause }))
    count('belay.retry.count', 1, cause)
  }

  addRetry(waitedMs: number): void {
    this.#meter.addRetry(waitedMs)
    time('belay.retry.wait', waitedMs, 'ms')
  }

  /** End it with no result if the call paused. */
  startTool({ name, toolUseId: id, input }: ToolUse): { span: Span | undefined; end(result?: ToolResultBlock): void } {
    const tool = { 'gen_ai.tool.name': name }
    const attributes = () => ({ ...operation('execute_tool'), ...tool, 'gen_ai.tool.call.id': id })
    const span = Span.start(`execute_tool ${name}`, this.#cycle?.span, attributes)
    span?.addEvent('gen_ai.tool.message', () => ({ role: 'tool', content: JSON.stringify(input), id }))
    const call = this.#begin(`Tool: ${name}`, { toolUseId: id, toolName: name }, span)
    const end = (result?: ToolResultBlock) => {
      if (!this.#open.has(call)) return
      if (result) span?.addEvent('gen_ai.choice', () => ({ message: JSON.stringify(result.content), id }))
      this.#end(call, result?.error, { 'gen_ai.tool.status': result?.status })
      this.#meter.addToolCall(name, call.local.duration, result?.status === 'success')
      count('gen_ai.agent.tool.call.count', 1, tool)
      if (result?.status === 'error') count('gen_ai.agent.tool.error.count', 1, tool)
      time('gen_ai.agent.tool.duration', call.local.duration, 'ms', tool)
    }
    return { span, end }
  }

  #begin(name: string, metadata: Record<string, string>, span: Span | undefined): Open {
    const open = { local: new AgentTrace(name, this.#cycle && { parent: this.#cycle.local }), span }
    Object.assign(open.local.metadata, metadata)
    this.#open.add(open)
    return open
  }

  #end(open: Open, error: Error | undefined, attributes: Attributes = {}): void {
    this.#open.delete(open)
    open.local.end()
    if (error) open.local.metadata.errorType = error.name
    // A user who presses Stop is no failure of the model's.
    open.span?.end(attributes, error instanceof CancelledError ? undefined : error)
  }

  #closeCycle(error?: Error): void {
    for (const open of [...this.#open].reverse()) this.#end(open, error)
    time('gen_ai.agent.cycle.duration', this.#cycle?.local.duration, 'ms')
    this.#cycle = undefined
  }
}
