import { CancelledError, StructuredOutputError } from '../base/errors.js'
import type { Grace } from '../base/grace.js'
import { JsonBlock, TextBlock } from '../content/blocks.js'
import { type ContentBlock, Message, type Role, type StopReason } from '../content/message.js'
import { ToolResultBlock, type ToolResultContent } from '../content/tool-result.js'
import type { Usage } from '../content/usage.js'
import type { InvocationState, InvokeArgs, InvokeOptions, RunnableAgent } from '../contract/agent.js'
import type { AgentStreamEvent } from '../contract/events.js'
import type { Meter } from '../contract/metrics.js'
import { AgentResult } from '../contract/result.js'
import { errorResult, type Tool, type ToolUse } from '../contract/tool.js'
import { ModelError, type RetryHistory } from '../models/errors.js'
import { addSentence, leadsOf, newError } from '../models/failure.js'
import type { Model } from '../models/model.js'
import { remember } from '../models/model-state.js'
import type { ReplyItem } from '../models/reply.js'
import type { ModelRouter } from '../routing/router.js'
import type { RunCheckpoint } from '../state/checkpoint.js'
import type { RunScope, Step } from '../state/scope.js'
import { type ToolTurn, toolCalls } from '../state/tool-turn.js'
import type { Attributes } from '../telemetry/otel.js'
import { RunTrace } from '../telemetry/run-trace.js'
import type { OutputTool } from '../tools/output-tool.js'
import { startAttempt } from './attempt.js'
import { CARRY_ON, type Input, takeInput } from './input.js'
import { InputDrafts } from './input-drafts.js'
import { InputTokenEstimate } from './input-token-estimate.js'
import { type Inquiry, inquiryInto } from './inquiry.js'
import type { MiddlewareRegistry } from './middleware-registry.js'
import { PartialReply } from './partial-reply.js'
import { withValidToolNames } from './tool-names.js'
import { cancelledResult, runTool, type ToolRun, toResult, unknownOutcome } from './tool-run.js'

const DEAD_ENDS = {
  cancelled: () => new CancelledError(),
  awaitsAnswers: () =>
    new TypeError(
      'The agent is in an interrupted state. Answer agent.pendingInterrupts first, by invoking it with ' +
        '[{ interruptResponse: { interruptId, response } }].',
    ),
  noOutput: () => new StructuredOutputError('The model would not call the structured output tool, even when told to.'),
}

/** What an agent lends each of its runs, and does not show to users. */
export interface AgentParts {
  readonly meter: Meter
  readonly middleware: MiddlewareRegistry
  readonly router: ModelRouter | undefined
  readonly traceAttributes: Attributes | undefined
}

/**
 * The agent as the Rust loop sees it, for one invocation. Each method holds, builds or fetches an object; none decides.
 * Rust calls them by name, from `src/bindings/host.rs`.
 */
export class RunHost {
  readonly agent: RunnableAgent
  readonly invocationState: InvocationState
  readonly outputTool: OutputTool | undefined
  readonly trace: RunTrace
  readonly scope: RunScope
  readonly grace: Grace
  readonly drafts = new InputDrafts()
  readonly newError = newError
  readonly leadsOf = leadsOf
  readonly errorResult = errorResult
  readonly toolCalls = toolCalls
  readonly projection = new InputTokenEstimate()
  /** Set from the start of an attempt until a tool starts. */
  streamed: PartialReply | undefined
  #partialMessage: Message | undefined
  readonly #parts: AgentParts
  readonly #callersSignal: AbortSignal | undefined
  readonly #runningTools = new Set<ToolRun>()
  #waitsForTools = true
  readonly #follow = RunHost.#follower(new WeakRef<RunHost>(this))

  /** Holds the run weakly, so that a signal which outlives an abandoned stream does not keep its agent. */
  static #follower(run: WeakRef<RunHost>): () => void {
    return () => {
      const host = run.deref()
      if (host) host.scope.cancel(host.#callersSignal?.reason)
    }
  }

  constructor(
    agent: RunnableAgent,
    scope: RunScope,
    parts: AgentParts,
    options: InvokeOptions,
    outputTool: OutputTool | undefined,
  ) {
    this.agent = agent
    this.invocationState = options.invocationState ?? {}
    this.outputTool = outputTool
    this.scope = scope
    this.#parts = parts
    this.grace = scope.grace
    this.trace = new RunTrace(agent, parts.meter, parts.traceAttributes)
    this.#callersSignal = options.cancelSignal
    this.#callersSignal?.addEventListener('abort', this.#follow)
    this.renewSignal()
  }

  /** Stops whatever the run has left going. */
  stopWork(): void {
    this.scope.abort()
    for (const running of this.#runningTools) running.return(undefined).catch(() => {})
    this.#runningTools.clear()
  }

  /** From now on, a cancelled run waits no longer for a tool than for a hook. */
  leaveTools(): void {
    this.#waitsForTools = false
    this.grace.extend()
  }

  close(): void {
    this.trace.endInvocation()
    if (this.#runningTools.size > 0) this.stopWork()
    this.scope.renewSignal()
  }

  /** The last thing that a run does: until then, the caller's signal may have a wait to end. */
  detach(): void {
    this.#callersSignal?.removeEventListener('abort', this.#follow)
    if (this.signal.aborted) this.scope.renewSignal()
    this.grace.reset()
  }

  get model(): Model {
    return this.#parts.router?.getRoutedModel(this.agent, this.invocationState) ?? this.agent.model
  }

  get progress(): RunCheckpoint {
    return this.scope.checkpoint
  }

  get lastMessage(): Message | undefined {
    return this.agent.messages.at(-1)
  }

  get signal(): AbortSignal {
    return this.scope.signal
  }

  renewSignal(): void {
    if (this.#runningTools.size > 0) this.stopWork()
    this.progress.beginPass()
    this.drafts.clear()
    this.scope.renewSignal()
    if (this.#callersSignal?.aborted) this.#follow()
  }

  takeInput(args: InvokeArgs | typeof CARRY_ON): Input {
    const input = takeInput(args, this.progress)
    this.trace.input = input === CARRY_ON ? [] : input
    return input
  }

  append(message: Message): void {
    this.agent.messages.push(message)
  }

  redactInput(replacement: string): void {
    const { messages } = this.agent
    const last = messages.at(-1)
    if (last?.role !== 'user') return
    const results = last.content.filter((block) => block instanceof ToolResultBlock)
    const text = () => [new TextBlock(replacement)]
    const redacted = results.map(({ toolUseId, status }) => new ToolResultBlock({ toolUseId, status, content: text() }))
    messages.splice(-1, 1, new Message({ ...last, content: redacted.length > 0 ? redacted : text() }))
  }

  /** Only a tool's result can hold JSON, so a message gets that as text. */
  newMessage(role: Role, blocks: (ContentBlock | ToolResultContent)[]): Message {
    const content = blocks.map((block) =>
      block instanceof JsonBlock ? new TextBlock(JSON.stringify(block.json)) : block,
    )
    return new Message({ role, content })
  }

  newResult(stopReason: StopReason, lastMessage: Message): AgentResult {
    const result = new AgentResult({
      stopReason,
      lastMessage,
      invocationState: this.invocationState,
      metrics: this.agent.metrics,
      traces: this.trace.traces,
      interrupts: stopReason === 'interrupt' ? this.progress.open : undefined,
      partialMessage: stopReason === 'cancelled' ? this.#partialMessage : undefined,
      ...(stopReason === 'toolUse' && this.outputTool?.kept),
    })
    this.trace.endInvocation(result)
    return result
  }

  newDeadEnd(name: keyof typeof DEAD_ENDS): Error {
    return DEAD_ENDS[name]()
  }

  latestUsage(): { usage: Usage; followedBy: number } | undefined {
    const { messages } = this.agent
    for (let followedBy = 0; followedBy < messages.length; followedBy++) {
      const message = messages.at(-1 - followedBy)
      if (message?.role === 'assistant' && message.metadata?.usage) return { usage: message.metadata.usage, followedBy }
    }
    return undefined
  }

  countTokens(last: number | undefined): Promise<number> | undefined {
    const { agent, model, projection } = this
    if (last) return model.countTokens(agent.messages.slice(-last))
    return projection.countWhole(model, agent.messages, this.#prompt())
  }

  /** `trial` is JSON text. */
  startAttempt(asksForOutput: boolean, forcesOutput: boolean, earlierStalls: number, trial?: string): unknown {
    const { agent, model, invocationState, outputTool } = this
    this.streamed = new PartialReply()
    this.#partialMessage = undefined
    const messages = withValidToolNames(agent.messages, model)
    const request = {
      agent,
      model,
      messages,
      ...this.#prompt(),
      invocationState,
      ...(trial && { trial: JSON.parse(trial) }),
      ...(outputTool && asksForOutput && { messages: outputTool.remind(messages), dynamicTrailingBlocks: 1 }),
      ...(outputTool && forcesOutput && { toolChoice: { tool: { name: outputTool.name } } }),
    }
    this.trace.startAttempt(request)
    return startAttempt(request, this.#parts.middleware, this.projection, earlierStalls)
  }

  /** `usage` is JSON text, from a provider that has reported more than it has streamed. */
  abandonAttempt(usage?: string): void {
    this.#partialMessage = this.streamed?.toMessage()
    this.trace.addModelCall(usage ? JSON.parse(usage) : this.streamed?.usage)
  }

  hasContent(batch: (ReplyItem | AgentStreamEvent)[]): boolean {
    return batch.some((item) => ('event' in item ? item.event : item).type !== 'modelMessageStartEvent')
  }

  remember(state: string): void {
    remember(this.agent.modelState, state)
  }

  withAdvice(error: ModelError, sentence: string): ModelError {
    return new ModelError(addSentence(error.message, sentence), { ...error, cause: error.cause })
  }

  inquiryInto(error: Error): Inquiry | undefined {
    return inquiryInto(error, this.model)
  }

  conclude(error: Error, history: RetryHistory | undefined, replace?: () => Error): Error {
    // Not enumerable: it holds the error itself, and a logger that serialises errors would choke on the cycle.
    if (history) Reflect.defineProperty(error, 'retryHistory', { value: history, configurable: true })
    return replace?.() ?? error
  }

  get runsToolsInSequence(): boolean {
    return this.agent.toolExecutor.strategy === 'sequential'
  }

  findTool(name: string): Tool | undefined {
    return this.agent.toolRegistry.get(name)
  }

  startTool(tool: Tool | undefined, toolUse: ToolUse): Pick<ToolRun, 'next'> {
    const { agent, invocationState, scope, trace, signal: cancelSignal } = this
    let steps: number | undefined
    const watch = async <T>(step: Promise<T>) => {
      steps = (steps ?? 0) + 1
      try {
        return await step
      } finally {
        steps--
        this.grace.extend()
      }
    }
    const running = runTool(
      { agent, tool, toolUse, invocationState, cancelSignal },
      { scope, middleware: this.#parts.middleware, trace },
      watch,
    )
    // A cancel waits for the tool itself, but not for its middleware, nor for the schema of structured output.
    const isInTool = () => !!steps && this.#waitsForTools && tool !== this.outputTool
    const giveUp = () => {
      running.return(undefined).catch(() => {})
      return { done: true, value: (steps === undefined ? cancelledResult : unknownOutcome)(toolUse.toolUseId) } as const
    }
    this.streamed = undefined
    this.#runningTools.add(running)
    return {
      next: async () => {
        const step = await this.grace.wait(running.next(), giveUp, isInTool)
        if (step.done) this.#runningTools.delete(running)
        return step
      },
    }
  }

  resultFor(toolUseId: string, value: ToolResultBlock): ToolResultBlock {
    const result = toResult(value)
    return result.toolUseId === toolUseId ? result : new ToolResultBlock({ ...result, toolUseId })
  }

  heldTurn(): ToolTurn | undefined {
    return this.progress.turn
  }

  holdTurn(turn: ToolTurn | undefined): void {
    this.progress.hold(turn)
    if (!turn) this.drafts.clear()
  }

  record(step: Step): Promise<void> | undefined {
    this.progress.isCut = step.type !== 'end'
    // Going on without the write is safe only because a cancelled run starts nothing.
    const stored = this.scope.journal?.record(step).catch((error) => {
      if (!(error instanceof CancelledError)) throw error
    })
    return stored && this.grace.wait(stored, () => {})
  }

  #prompt() {
    const { toolRegistry, systemPrompt } = this.agent
    const toolSpecs = toolRegistry.list().map((tool) => tool.toolSpec)
    return { toolSpecs, ...(systemPrompt !== undefined && { systemPrompt }) }
  }
}
