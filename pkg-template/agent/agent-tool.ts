import { unlessAborted } from '../base/abort.js'
import { toError } from '../base/errors.js'
import * as is from '../base/options.js'
import { mapYields } from '../base/streams.js'
import { JsonBlock, TextBlock } from '../content/blocks.js'
import { copyJson } from '../content/json.js'
import { ToolResultBlock } from '../content/tool-result.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { InvokeArgs, RunnableAgent } from '../contract/agent.js'
import { AfterToolCallEvent } from '../contract/events.js'
import { type AgentResult, isWhole } from '../contract/result.js'
import { errorResult, Tool, type ToolContext, ToolStreamEvent, type ToolStreamGenerator } from '../contract/tool.js'
import { InterruptError } from '../state/interrupt.js'
import { scopeOf } from '../state/scope.js'
import type { Snapshot } from '../state/snapshot-format.js'

export interface AgentAsToolOptions {
  /** The default is the agent's name, which must then be a valid tool name. */
  name?: string
  /** The default is the agent's description. */
  description?: string
  /** Whether the agent remembers earlier calls. By default each call starts from its state when the tool was made. */
  preserveContext?: boolean
  /** Makes the agent's answer the caller's own, with no further model call. Its events join the caller's stream. */
  delegate?: boolean
}

/** @internal An agent that another agent's model can call. */
export class AgentTool extends Tool {
  readonly name: string
  readonly description: string
  readonly toolSpec: ToolSpec
  readonly agent: RunnableAgent
  readonly delegate: boolean
  /** @internal */
  override readonly delegates: boolean
  readonly #baseline: Snapshot | undefined
  #isBusy = false

  constructor(agent: RunnableAgent, options: AgentAsToolOptions = {}) {
    super()
    const rules = { name: is.string, description: is.string, preserveContext: is.boolean, delegate: is.boolean }
    is.checkOptions('asTool', options, rules)
    if (agent.sessionManager && !options.preserveContext) {
      throw new TypeError('asTool: an agent with a sessionManager needs "preserveContext", or each call would erase it')
    }
    this.agent = agent
    this.name = options.name ?? agent.name
    this.delegate = this.delegates = options.delegate ?? false
    this.description =
      (options.description ?? agent.description ?? `Gives a task, in plain words, to the ${this.name} agent.`) +
      (this.delegate ? ' Its reply goes straight to the user, so call no other tool with it.' : '')
    const input = { type: 'string', description: 'What to ask the agent.' } as const
    const inputSchema = { type: 'object', properties: { input }, required: ['input'] } as const
    this.toolSpec = { name: this.name, description: this.description, inputSchema }
    this.#baseline = options.preserveContext ? undefined : agent.takeSnapshot({ preset: 'session' })
  }

  async *stream(context: ToolContext): ToolStreamGenerator {
    const { toolUseId } = context.toolUse
    const failed = (error: Error, more = '') => errorResult(toolUseId, `Error: ${error.message}${more}`, error)
    const isTaken = this.#isBusy || this.agent.isInvoking
    if (isTaken) return failed(new Error(`Agent '${this.name}' is already processing a request`))
    this.#isBusy = true
    // Without this, the caller's model would take a failure to mean that nothing was done, and ask again.
    const used = new Set<string>()
    const stopNoting = this.agent.addHook(AfterToolCallEvent, ({ toolUse, result }) => {
      if (result.status === 'success') used.add(toolUse.name)
    })
    try {
      return toResult(toolUseId, yield* this.#ask(context))
    } catch (thrown) {
      if (thrown instanceof InterruptError) throw thrown
      return failed(toError(thrown), used.size > 0 ? `\nBefore that, it ran these tools: ${[...used].join(', ')}.` : '')
    } finally {
      stopNoting()
      this.#isBusy = false
    }
  }

  async *#ask(context: ToolContext): AsyncGenerator<ToolStreamEvent, AgentResult, undefined> {
    const { agent } = this
    const { toolUse, invocationState, cancelSignal } = context
    const scope = (context.runScope ?? scopeOf(context.agent)).child(toolUse.toolUseId)
    const pauseCaller = () => {
      const paused = scope.pause(agent.takeSnapshot({ preset: 'session' }), agent.pendingInterrupts)
      // The caller has the paused state now, so this agent is never left waiting.
      agent.loadSnapshot(start)
      return paused
    }

    await unlessAborted(agent.initialize(), cancelSignal)
    const start = this.#baseline ?? agent.takeSnapshot({ preset: 'session' })
    const wasPaused = scope.restore((state) => agent.loadSnapshot(state))
    if (!wasPaused && this.#baseline) agent.loadSnapshot(start)
    const answers = scope.takeAnswers(agent.pendingInterrupts)
    if (wasPaused && answers.length === 0) throw pauseCaller()

    const args: InvokeArgs = wasPaused ? answers : readInput(toolUse.input)
    const result = yield* mapYields(agent.stream(args, { invocationState, cancelSignal }), (data) =>
      this.delegate ? (data as unknown as ToolStreamEvent) : new ToolStreamEvent({ data }),
    )
    if (result.stopReason === 'interrupt') throw pauseCaller()
    return result
  }
}

function readInput(input: unknown): string {
  if (is.isObject(input) && typeof input.input === 'string') return input.input
  throw new TypeError('The input must be { "input": "what to ask the agent" }')
}

function toResult(toolUseId: string, result: AgentResult): ToolResultBlock {
  const { structuredOutput: output, stopReason } = result
  const block = output === undefined ? new TextBlock(String(result)) : new JsonBlock({ json: copyJson(output) })
  if (isWhole(result)) return new ToolResultBlock({ toolUseId, status: 'success', content: [block] })
  const warning = stopReason === 'cancelled' ? [] : [new TextBlock(`The agent stopped early: ${stopReason}.`)]
  return new ToolResultBlock({ toolUseId, status: 'error', content: [...warning, block] })
}
