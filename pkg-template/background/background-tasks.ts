import type { AgentParts, Background } from '../agent/host/context.js'
import { CARRY_ON, type Input } from '../agent/input.js'
import type { ToolRun } from '../agent/tool-run.js'
import { isObject } from '../base/options.js'
import { randomUuid } from '../base/uuid.js'
import { TextBlock, ToolUseBlock } from '../content/blocks.js'
import { Message } from '../content/message.js'
import { ToolResultBlock } from '../content/tool-result.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { InvocationState, LocalAgent, Plugin } from '../contract/agent.js'
import {
  AfterInvocationEvent,
  AfterModelCallEvent,
  AfterToolCallEvent,
  type AgentStreamEvent,
  BeforeInvocationEvent,
  BeforeToolCallEvent,
} from '../contract/events.js'
import type { HookRegistry } from '../contract/hooks.js'
import { InvokeModelStage } from '../contract/stages.js'
import { errorResult, type Tool, type ToolUse } from '../contract/tool.js'
import { type RunScope, scopeOf } from '../state/scope.js'
import { OutputTool } from '../tools/output-tool.js'
import { type BackgroundTasksConfig, type Mode, readModes } from './config.js'
import { MANAGE_TOOL, ManageTool } from './manage-tool.js'
import { TaskRunner } from './runner.js'
import { hasEnded, isActive, report, type Task } from './task.js'

/** The key that a model adds to a call's input. */
const FLAG = '_background_execution'

/** The option `backgroundTasks`: turns calls into tasks, and brings their outcomes and questions back into the run. */
export class BackgroundTasks implements Plugin, Background {
  readonly name = 'strands:background-tasks'
  carriesOn = false
  readonly #config: BackgroundTasksConfig
  readonly #modes: Map<string, Mode>
  readonly #parts: AgentParts
  readonly #hooks: HookRegistry
  /** What the model chose, by the id of the call. */
  readonly #flags = new Map<string, unknown>()
  readonly #receipts = new WeakSet<ToolResultBlock>()
  /** The tasks that this invocation has started. */
  readonly #started = new Set<string>()
  #agent!: LocalAgent
  #runner!: TaskRunner
  /** The task whose call is in the history, and whose result comes next. */
  #delivering: Task | undefined
  #passSignal: AbortSignal | undefined
  #hasAnswered = false
  /** The pass has ended, and is stored as cut off because its tasks have not. */
  #isHeldOpen = false

  constructor(config: BackgroundTasksConfig, parts: AgentParts, hooks: HookRegistry) {
    this.#modes = readModes(config)
    this.#config = config
    this.#parts = parts
    this.#hooks = hooks
  }

  get #scope(): RunScope {
    return scopeOf(this.#agent)
  }

  get #waits(): boolean {
    return this.#config.waitForCompletion !== false
  }

  getTools(): Tool[] {
    return [new ManageTool(() => this.#runner)]
  }

  initAgent(agent: LocalAgent): void {
    this.#agent = agent
    this.#runner = new TaskRunner({ agent, parts: this.#parts, hooks: this.#hooks }, this.#config)
    this.#parts.background = this
    this.#scope.followers.add({ record: async () => this.#holdOpen(), release: () => this.#started.clear() })
    const [first, last] = [{ order: Number.NEGATIVE_INFINITY }, { order: Number.POSITIVE_INFINITY }]
    agent.addMiddleware(InvokeModelStage.Input, (request) => ({
      ...request,
      toolSpecs: request.toolSpecs.map((spec) => this.#offerChoice(spec)),
    }))
    agent.addHook(BeforeToolCallEvent, (event) => this.#takeFlag(event), first)
    agent.addHook(BeforeInvocationEvent, (event) => this.#beginPass(event), last)
    agent.addHook(AfterModelCallEvent, ({ stopData }) => {
      this.#hasAnswered = !!stopData && stopData.stopReason !== 'toolUse'
    })
    agent.addHook(AfterToolCallEvent, ({ tool, result }) => {
      if (tool instanceof OutputTool) this.#hasAnswered = result.status === 'success'
    })
    agent.addHook(AfterInvocationEvent, (event) => this.#endPass(event), last)
  }

  divert(tool: Tool | undefined, toolUse: ToolUse, invocationState: InvocationState): ToolRun | undefined {
    const flag = this.#flags.get(toolUse.toolUseId)
    this.#flags.delete(toolUse.toolUseId)
    const mode = this.#modeOf(tool)
    if (mode === 'agentic' && typeof (flag ?? false) !== 'boolean') {
      return endsWith(errorResult(toolUse.toolUseId, `Not run: "${FLAG}" has to be true or false.`))
    }
    if (!tool || !(mode === 'always' || (mode === 'agentic' && flag))) return undefined
    const taskId = this.#dispatch(tool, toolUse, invocationState)
    const text = `Started in the background, as task ${taskId}. Go on without it: its outcome will reach you by itself.`
    const receipt = new ToolResultBlock({ ...toolUse, status: 'success', content: [new TextBlock(text)] })
    this.#receipts.add(receipt)
    return endsWith(receipt)
  }

  hides(event: AgentStreamEvent): boolean {
    return event.type === 'afterToolCallEvent' && this.#receipts.has(event.result)
  }

  takeMessage(): Message | undefined {
    const { tasks } = this.#runner
    const task = this.#delivering
    this.#delivering = task ? undefined : tasks.all.find(hasEnded)
    if (!task) return this.#delivering && callFor(this.#delivering, this.#delivering.taskId)
    const content = report(tasks.get(task.taskId) ?? task)
    tasks.remove(task.taskId)
    return new Message({
      role: 'user',
      content: [new ToolResultBlock({ toolUseId: task.taskId, status: 'success', content })],
    })
  }

  #modeOf(tool: Tool | undefined): Mode {
    // The results of these end the run, or are wanted at once.
    if (!tool || tool.delegates || tool instanceof OutputTool || tool.name === MANAGE_TOOL) return 'never'
    return this.#modes.get(tool.name) ?? this.#modes.get('*') ?? 'never'
  }

  #offerChoice(spec: ToolSpec): ToolSpec {
    if (this.#modeOf(this.#agent.toolRegistry.get(spec.name)) !== 'agentic') return spec
    const flag = { type: 'boolean', description: 'True to go on at once, and be given the result later.' } as const
    const properties = { ...spec.inputSchema?.properties, [FLAG]: flag }
    return { ...spec, inputSchema: { type: 'object', ...spec.inputSchema, properties } }
  }

  /** Before any guard, so that guards, schemas and the person who approves see the input that the tool will get. */
  #takeFlag({ toolUse, askedId }: BeforeToolCallEvent): void {
    this.#flags.delete(askedId)
    if (!isObject(toolUse.input) || !(FLAG in toolUse.input)) return
    const { [FLAG]: flag, ...input } = toolUse.input
    this.#flags.set(askedId, flag)
    toolUse.input = input
  }

  #dispatch(tool: Tool, { toolUseId, input }: ToolUse, invocationState: InvocationState): string {
    const { tasks } = this.#runner
    const { turn } = this.#scope.checkpoint
    const reply = turn?.message.trackingId
    // A reload may have come between storing the task and storing the call's receipt.
    const isStored = (task: Task) => task.toolUseId === toolUseId && task.belay?.reply === reply
    const stored = tasks.all.find((task) => isStored(task) && !this.#started.has(task.taskId))
    if (stored) return stored.taskId
    const [taskId, now] = [randomUuid(), new Date().toISOString()]
    const belay = { version: 1, input, reply, idempotent: !!tool.idempotent } as const
    tasks.add({ taskId, toolUseId, toolName: tool.name, status: 'queued', createdAt: now, lastUpdatedAt: now, belay })
    this.#started.add(taskId)
    this.#runner.start(taskId, tool, invocationState)
    return taskId
  }

  async #beginPass({ cancel, invocationState }: BeforeInvocationEvent): Promise<void> {
    const { signal, checkpoint } = this.#scope
    this.#passSignal = signal
    this.#hasAnswered = this.#isHeldOpen = false
    if (cancel || signal.aborted) return
    this.#stopOnCancel(signal)
    this.#runner.recover(invocationState)
    // The run was cut off while it waited for tasks, so the model has nothing to answer yet.
    if (this.carriesOn && !checkpoint.turn && this.#agent.messages.at(-1)?.role === 'assistant') await this.#awaitNews()
  }

  /** In the same write as the answer, so that no reload finds a finished run whose tasks nobody collects. */
  #holdOpen(): void {
    const { checkpoint, signal } = this.#scope
    const isEnding = this.#hasAnswered && !checkpoint.isCut && !checkpoint.turn && !signal.aborted
    // A stateful model's history is emptied only after a pass that has ended.
    const mustWait = this.#waits && this.#runner.tasks.all.length > 0 && !this.#agent.model.stateful
    if (isEnding && mustWait) checkpoint.isCut = this.#isHeldOpen = true
  }

  async #endPass(event: AfterInvocationEvent): Promise<void> {
    const scope = this.#scope
    const { checkpoint, signal } = scope
    const { tasks } = this.#runner
    if (this.#isHeldOpen) checkpoint.isCut = this.#isHeldOpen = false
    const hasEndedWell = this.#hasAnswered && !this.#passSignal?.aborted && !checkpoint.isCut && !checkpoint.turn
    if (!hasEndedWell || event.resume !== undefined) return
    // Its questions' call has ended with no answers: a guard or a cancel has refused it.
    for (const { taskId, belay } of tasks.all) if (belay?.askedBy) this.#runner.cancel(taskId)
    if (!tasks.all.some((task) => this.#waits || task.status === 'input_required')) return

    this.#stopOnCancel(signal)
    // So that a reload finds the run unfinished.
    checkpoint.isCut = true
    await scope.record(false)
    await this.#awaitNews()
    if (signal.aborted) checkpoint.isCut = false
    else event.resume = (checkpoint.turn ? CARRY_ON : []) satisfies Input as never
  }

  /** Waits until there is something to go on with. If that is a task's questions, it holds a turn that asks them. */
  async #awaitNews(): Promise<void> {
    const { signal, steering, checkpoint } = this.#scope
    const { tasks } = this.#runner
    const isQuiet = () => tasks.all.length > 0 && tasks.all.every(isActive) && !steering.waiting[0] && !signal.aborted
    let wake = () => {}
    const listener = () => wake()
    for (const source of [tasks, steering]) source.listeners.add(listener)
    signal.addEventListener('abort', listener)
    while (isQuiet()) await new Promise<void>((resolve) => (wake = resolve))
    for (const source of [tasks, steering]) source.listeners.delete(listener)
    signal.removeEventListener('abort', listener)

    const asking = tasks.all.find(({ status }) => status === 'input_required')
    if (!asking || signal.aborted) return
    if (!asking.belay) return this.#runner.cancel(asking.taskId)
    const askedBy = randomUuid()
    tasks.update(asking.taskId, { belay: { ...asking.belay, askedBy } })
    checkpoint.hold({ message: callFor(asking, askedBy), calls: [{ state: 'waiting' }] })
  }

  /** A failure also aborts the signal, but the tasks go on, for `resume()` to collect. */
  #stopOnCancel(signal: AbortSignal): void {
    signal.addEventListener('abort', () => {
      if (!this.#scope.grace.hasStarted) return
      for (const { taskId } of this.#runner.tasks.all)
        if (this.#waits || this.#started.has(taskId)) this.#runner.cancel(taskId)
    })
  }
}

function callFor({ taskId }: Task, toolUseId: string): Message {
  const call = new ToolUseBlock({ name: MANAGE_TOOL, toolUseId, input: { mode: 'get', taskId } })
  return new Message({ role: 'assistant', content: [call] })
}

// biome-ignore lint/correctness/useYield: it has no progress to report
async function* endsWith(result: ToolResultBlock): ToolRun {
  return result
}
