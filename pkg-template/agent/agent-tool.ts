import { unlessAborted } from '../base/abort.js'
import { toError } from '../base/errors.js'
import * as is from '../base/options.js'
import { mapYields } from '../base/streams.js'
import { JsonBlock, TextBlock } from '../content/blocks.js'
import { copyJson } from '../content/json.js'
import { Message, type MessageData } from '../content/message.js'
import { ToolResultBlock } from '../content/tool-result.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { RunnableAgent } from '../contract/agent.js'
import { AfterToolCallEvent } from '../contract/events.js'
import { type AgentResult, isWhole } from '../contract/result.js'
import { errorResult, Tool, type ToolContext, ToolStreamEvent, type ToolStreamGenerator } from '../contract/tool.js'
import { type CheckpointData, RunCheckpoint, type ScopeState } from '../state/checkpoint.js'
import { ChildScope } from '../state/child-scope.js'
import { InterruptError } from '../state/interrupt.js'
import { scopeOf } from '../state/scope.js'
import { SNAPSHOT_SCHEMA_VERSION, type Snapshot } from '../state/snapshot-format.js'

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
  /** @internal */
  override readonly resumable = true
  readonly #baseline: Snapshot | undefined
  /** The call that the agent is serving. */
  #call: { signal: AbortSignal; ended: Promise<void> } | undefined
  /** The stored context that the agent has already. */
  #context: ScopeState | undefined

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
    const { agent, name } = this
    const { cancelSignal: signal, toolUse } = context
    const { toolUseId } = toolUse
    const failed = (error: Error, more = '') => errorResult(toolUseId, `Error: ${error.message}${more}`, error)
    // A run that failed does not wait for its child to stop, and may be resumed at once.
    if (this.#call?.signal.aborted) await unlessAborted(this.#call.ended, signal)
    if (this.#call || agent.isInvoking) return failed(new Error(`Agent '${name}' is already processing a request`))

    const [own, parent] = [scopeOf(agent), context.runScope ?? scopeOf(context.agent)]
    const scope = new ChildScope(parent, { id: toolUseId, name, signal, child: agent })
    let noteEnd = () => {}
    this.#call = { signal, ended: new Promise((resolve) => (noteEnd = resolve)) }
    own.parent = scope
    const stopWorking = own.followers.workFor(parent.followers)
    const stopNoting = agent.addHook(AfterToolCallEvent, (event) => {
      if (event.result.status === 'success') scope.noteRan(event.toolUse.name)
    })
    try {
      const result = yield* this.#underOwnLock(context, scope)
      scope.end()
      return toResult(toolUseId, result, scope.workSoFar)
    } catch (thrown) {
      if (thrown instanceof InterruptError) throw thrown
      scope.end()
      return failed(toError(thrown), scope.workSoFar)
    } finally {
      stopNoting()
      stopWorking()
      own.parent = this.#call = undefined
      noteEnd()
    }
  }

  /** An agent with a session of its own catches up first, or that would undo what is loaded into it. */
  async *#underOwnLock(context: ToolContext, scope: ChildScope): ChildRun {
    const { agent } = this
    const holding = agent.initialize().then(() => scopeOf(agent).journal?.hold())
    let isHeld = false
    try {
      await unlessAborted(holding, context.cancelSignal)
      isHeld = true
      return yield* this.#ask(context, scope)
    } finally {
      const released = holding.then((release) => release?.()).catch(() => {})
      if (isHeld) await unlessAborted(released, context.cancelSignal, () => {})
    }
  }

  async *#ask({ toolUse, invocationState, cancelSignal }: ToolContext, scope: ChildScope): ChildRun {
    const { agent } = this
    const own = scopeOf(agent)
    const keepsContext = !this.#baseline && !agent.sessionManager
    if (keepsContext && scope.context && scope.context !== this.#context) loadState(agent, scope.context)
    const start = this.#baseline ?? agent.takeSnapshot({ preset: 'session' })
    const pauseCaller = () => {
      const state = scope.capture?.(agent) ?? agent.takeSnapshot({ preset: 'session' }).data
      const paused = scope.pause(state, agent.pendingInterrupts)
      // The caller has the paused state now, so this agent is never left waiting.
      agent.loadSnapshot(start)
      return paused
    }

    const { state } = scope
    const options = { invocationState, cancelSignal }
    if (state) {
      loadState(agent, state)
      const answers = scope.takeAnswers(agent.pendingInterrupts).map(({ interruptResponse }) => interruptResponse)
      if (own.checkpoint.isPaused && answers.length === 0) throw pauseCaller()
      own.checkpoint.answer(answers)
      // At once, so that no write finds the answers in neither checkpoint.
      scope.keep()
    } else if (this.#baseline) agent.loadSnapshot(start)
    // Its session has the questions of an earlier call, which nobody can answer any more. New input closes that run.
    else if (agent.sessionManager && own.checkpoint.isPaused) own.checkpoint.isCut = true

    const events = state ? agent.resumeStream(options) : agent.stream(readInput(toolUse.input), options)
    let result: AgentResult | undefined
    try {
      result = yield* mapYields(events, (data) =>
        this.delegate ? (data as unknown as ToolStreamEvent) : new ToolStreamEvent({ data }),
      )
    } finally {
      if (keepsContext && result?.stopReason !== 'interrupt') this.#context = scope.keepContext()
    }
    if (result.stopReason === 'interrupt') throw pauseCaller()
    return result
  }
}

type ChildRun = AsyncGenerator<ToolStreamEvent, AgentResult, undefined>

/** @internal Gives an agent a state that was captured, or the data of a snapshot. */
export function loadState(agent: RunnableAgent, state: ScopeState): void {
  const { progress, steering = [], ...data } = copyJson(state) as Snapshot['data']
  const scope = scopeOf(agent)
  agent.loadSnapshot({ scope: 'agent', schemaVersion: SNAPSHOT_SCHEMA_VERSION, data } as Snapshot)
  if (progress) scope.checkpoint = RunCheckpoint.fromJSON(progress as CheckpointData)
  // An agent that has lived through it has a newer queue.
  if (!scope.steering.wasUsed) scope.steering.replace((steering as unknown as MessageData[]).map(Message.fromJSON))
}

function readInput(input: unknown): string {
  if (is.isObject(input) && typeof input.input === 'string') return input.input
  throw new TypeError('The input must be { "input": "what to ask the agent" }')
}

function toResult(toolUseId: string, result: AgentResult, work: string): ToolResultBlock {
  const { structuredOutput: output, stopReason } = result
  const block = output === undefined ? new TextBlock(String(result)) : new JsonBlock({ json: copyJson(output) })
  if (isWhole(result)) return new ToolResultBlock({ toolUseId, status: 'success', content: [block] })
  const warning = stopReason === 'cancelled' ? [] : [new TextBlock(`The agent stopped early: ${stopReason}.`)]
  const done = work ? [new TextBlock(work.trim())] : []
  return new ToolResultBlock({ toolUseId, status: 'error', content: [...warning, block, ...done] })
}
