import { type ContentBlock, Message, type Role, type StopReason, TextBlock, ToolResultBlock } from '../content/index.js'
import { CancelledError, type RetryHistory, toError } from '../errors.js'
import { leadsOf, newError } from '../models/failure.js'
import type { CountTokensOptions } from '../models/model.js'
import type { Usage } from '../models/stream-events.js'
import { describe } from '../options.js'
import { errorResult, type Tool, type ToolStreamGenerator, type ToolUse } from '../tools/index.js'
import type { Agent } from './agent.js'
import { startAttempt } from './attempt.js'
import { type Inquiry, inquiryInto } from './inquiry.js'
import type { Meter } from './metrics.js'
import { AgentResult } from './result.js'
import type { InvocationState } from './types.js'

/** A reply's tool calls while they run. It is plain data, and the loop can start from one. */
export interface ToolTurn {
  message: Message
  calls: ({ state: 'waiting' | 'started' | 'paused' } | { state: 'done'; result: ToolResultBlock })[]
}

/** A point that a run can be carried on from. */
export type Step = { type: 'input' | 'reply' } | { type: 'toolStarted' | 'toolFinished'; call: number }

/** What an agent keeps for its runs, and does not show to users. */
export interface AgentInternals {
  readonly meter: Meter
  /** Aborts the current invocation. */
  controller: AbortController
  turn: ToolTurn | undefined
}

/**
 * The agent as the Rust loop sees it, for one invocation. Each method holds, builds or fetches an object; none decides.
 * Rust calls them by name, from `src/bindings/host.rs`.
 */
export class RunHost {
  readonly agent: Agent
  readonly invocationState: InvocationState
  readonly newError = newError
  readonly errorResult = errorResult
  readonly #internals: AgentInternals
  readonly #callersSignal: AbortSignal | undefined
  readonly #runningTools = new Set<ToolStreamGenerator>()
  readonly #follow = () => this.#internals.controller.abort(this.#callersSignal?.reason)

  constructor(agent: Agent, internals: AgentInternals, state: InvocationState, signal: AbortSignal | undefined) {
    this.agent = agent
    this.invocationState = state
    this.#internals = internals
    this.#callersSignal = signal
    signal?.addEventListener('abort', this.#follow)
    this.renewSignal()
  }

  /** Stops whatever the run has left going. */
  stopWork(): void {
    this.#internals.controller.abort()
    for (const running of this.#runningTools) running.return(undefined as never).catch(() => {})
    this.#runningTools.clear()
  }

  close(): void {
    if (this.#runningTools.size > 0) this.stopWork()
    this.#callersSignal?.removeEventListener('abort', this.#follow)
    this.#internals.controller = new AbortController()
  }

  get signal(): AbortSignal {
    return this.#internals.controller.signal
  }

  get meter(): Meter {
    return this.#internals.meter
  }

  renewSignal(): void {
    if (this.#runningTools.size > 0) this.stopWork()
    this.#internals.controller = new AbortController()
    if (this.#callersSignal?.aborted) this.#follow()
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

  newMessage(role: Role, content: ContentBlock[]): Message {
    return new Message({ role, content })
  }

  newResult(stopReason: StopReason, lastMessage: Message): AgentResult {
    const { invocationState, meter } = this
    return new AgentResult({ stopReason, lastMessage, invocationState, metrics: meter.metrics })
  }

  newCancellation(): Error {
    return new CancelledError()
  }

  latestUsage(): { usage: Usage; followedBy: number } | undefined {
    const { messages } = this.agent
    for (let followedBy = 0; followedBy < messages.length; followedBy++) {
      const message = messages.at(-1 - followedBy)
      if (message?.role === 'assistant' && message.metadata?.usage) return { usage: message.metadata.usage, followedBy }
    }
    return undefined
  }

  countTokens(last: number | undefined): Promise<number> {
    const { model, messages } = this.agent
    return last ? model.countTokens(messages.slice(-last)) : model.countTokens(messages, this.#prompt())
  }

  startAttempt(): unknown {
    const { model, messages, modelState } = this.agent
    return startAttempt(model, messages, { cancelSignal: this.signal, modelState, ...this.#prompt() })
  }

  repairOf(error: Error): string | undefined {
    return leadsOf(error).repair
  }

  inquiryInto(error: Error): Inquiry | undefined {
    return inquiryInto(error, this.agent.model)
  }

  conclude(error: Error, history: RetryHistory | undefined): Error {
    // Not enumerable: it holds the error itself, and a logger that serialises errors would choke on the cycle.
    if (history) Reflect.defineProperty(error, 'retryHistory', { value: history, configurable: true })
    return error
  }

  get runsToolsInSequence(): boolean {
    return this.agent.toolExecutor.strategy === 'sequential'
  }

  toolCalls(message: Message): ContentBlock[] {
    return message.content.filter((block) => block.type === 'toolUseBlock')
  }

  findTool(name: string): Tool | undefined {
    return this.agent.toolRegistry.get(name)
  }

  startTool(tool: Tool, toolUse: ToolUse): ToolStreamGenerator {
    const { agent, invocationState, signal: cancelSignal } = this
    const runningTools = this.#runningTools
    async function* run(): ToolStreamGenerator {
      try {
        const result = yield* tool.stream({ toolUse, agent, invocationState, cancelSignal })
        if (result) return toResult(result)
        return errorResult(toolUse.toolUseId, `Tool '${toolUse.name}' did not return a result`)
      } catch (thrown) {
        const error = toError(thrown)
        return errorResult(toolUse.toolUseId, error.message, error)
      } finally {
        runningTools.delete(running)
      }
    }
    const running = run()
    runningTools.add(running)
    return running
  }

  resultFor(toolUseId: string, value: ToolResultBlock): ToolResultBlock {
    const result = toResult(value)
    return result.toolUseId === toolUseId ? result : new ToolResultBlock({ ...result, toolUseId })
  }

  heldTurn(): ToolTurn | undefined {
    return this.#internals.turn
  }

  holdTurn(turn: ToolTurn | undefined): void {
    this.#internals.turn = turn
  }

  /** The run waits for the promise that this returns. No agent stores its steps, so there is none. */
  record(_step: Step): Promise<void> | undefined {
    return undefined
  }

  #prompt(): CountTokensOptions {
    const { toolRegistry, systemPrompt } = this.agent
    const toolSpecs = toolRegistry.list().map((tool) => tool.toolSpec)
    return systemPrompt === undefined ? { toolSpecs } : { toolSpecs, systemPrompt }
  }
}

function toResult(value: ToolResultBlock): ToolResultBlock {
  if (value instanceof ToolResultBlock) return value
  if (typeof value === 'object') return new ToolResultBlock(value)
  throw new TypeError(`A tool's result must be a ToolResultBlock, but got ${describe(value)}`)
}
