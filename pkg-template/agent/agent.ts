import type { BackgroundTasksConfig } from '../background/config.js'
import { ConcurrentInvocationError, DefaultNotConfiguredError, toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import { drain } from '../base/streams.js'
import { Unproxied } from '../base/unproxied.js'
import { randomUuid } from '../base/uuid.js'
import type { JSONValue } from '../content/json.js'
import {
  Message,
  type MessageData,
  type SystemPrompt,
  type SystemPromptData,
  systemPromptFromData,
} from '../content/message.js'
import type { ContextManager, ContextManagerStrategy } from '../context/manager.js'
import type { InvokeArgs, InvokeOptions, LifecycleObserver, LocalAgent, Plugin } from '../contract/agent.js'
import type { HookableEvent } from '../contract/event-base.js'
import {
  AfterInvocationEvent,
  type AgentStreamEvent,
  BeforeToolCallEvent,
  InitializedEvent,
  MessageAddedEvent,
} from '../contract/events.js'
import {
  type HookableEventConstructor,
  type HookCallback,
  type HookCallbackOptions,
  type HookCleanup,
  HookRegistry,
} from '../contract/hooks.js'
import { type AgentMetrics, Meter } from '../contract/metrics.js'
import type { AddMiddleware } from '../contract/middleware.js'
import type { AgentResult } from '../contract/result.js'
import type { StandardSchema } from '../contract/schema.js'
import { readSnapshot, takeSnapshot } from '../contract/snapshot.js'
import type { InvokeModelContext } from '../contract/stages.js'
import { dropWhatServerKeeps } from '../contract/stateful.js'
import type { Tool } from '../contract/tool.js'
import { ToolRegistry } from '../contract/tool-registry.js'
import type { ConversationManager } from '../conversation/manager.js'
import { SlidingWindowConversationManager } from '../conversation/sliding-window.js'
import { attachInterventions } from '../interventions/attach.js'
import type { InterventionHandler } from '../interventions/handler.js'
import type { McpClient } from '../mcp/client.js'
import type { MemoryManager } from '../memory/manager.js'
import type { MemoryManagerConfig } from '../memory/types.js'
import { BedrockModel } from '../models/bedrock-model.js'
import type { Model } from '../models/model.js'
import { DefaultModelRetryStrategy } from '../retry/default-strategy.js'
import type { RetryStrategy } from '../retry/strategy.js'
import type { ModelRouter } from '../routing/router.js'
import type { Sandbox } from '../sandbox/sandbox.js'
import type { SessionManager } from '../session/manager.js'
import type { CheckpointResumeContent } from '../state/cycle-checkpoint.js'
import type { Interrupt, InterruptResponseContentData } from '../state/interrupt.js'
import { type Journal, RunScope } from '../state/scope.js'
import type { Snapshot, TakeSnapshotOptions } from '../state/snapshot-format.js'
import { StateStore } from '../state/state-store.js'
import type { Storage } from '../storage/storage.js'
import type { AttributeValue } from '../telemetry/otel.js'
import { askIfNeeded } from '../tools/approval.js'
import { OutputTool } from '../tools/output-tool.js'
import { type AgentAsToolOptions, AgentTool } from './agent-tool.js'
import {
  checkAgentConfig,
  checkInvokeOptions,
  type ToolExecutor,
  type ToolExecutorStrategy,
  toExecutor,
} from './config.js'
import type { AgentParts } from './host/context.js'
import { RunHost } from './host.js'
import { CARRY_ON, checkEdits, readSteering } from './input.js'
import { type InstalledOption, managerFrom, pluginFor } from './installed.js'
import { MiddlewareRegistry } from './middleware-registry.js'
import { Printer } from './printer.js'
import { type Run, streamRun } from './run.js'
import { createToolCaller, type ToolCallerProxy } from './tool-caller.js'

/** Tools, agents and MCP clients, in lists that may nest. */
export type ToolList = (Tool | Agent | McpClient | ToolList)[]

export interface AgentConfig<Output = unknown> {
  /** The model, a `ModelRouter`, or the id of a model on Bedrock. The default is Bedrock's default model. */
  model?: Model | ModelRouter | string
  /** The history to start from. */
  messages?: Message[] | MessageData[]
  tools?: ToolList
  systemPrompt?: SystemPrompt | SystemPromptData
  /** Your own data, which the model never sees. */
  appState?: Record<string, JSONValue>
  /** Data that the model provider keeps between calls. */
  modelState?: Record<string, JSONValue>
  /** Prints text and tool calls to the console as they stream. The default is false. */
  printer?: boolean
  /** Keeps the history small enough. The default is a sliding window of 40 messages. */
  conversationManager?: ConversationManager
  /** Takes the place of `conversationManager`. A value with no `Offload` in it needs `import 'belay-agents/experimental'`. */
  contextManager?: ContextManagerStrategy
  /** Lets tools run while the model goes on. It needs `import 'belay-agents/background-tasks'`. */
  backgroundTasks?: boolean | BackgroundTasksConfig
  /** Stops before and after each tool turn, with `result.checkpoint`. It needs `import 'belay-agents/experimental'`. */
  checkpointing?: boolean
  plugins?: Plugin[]
  /** Replaces `DefaultModelRetryStrategy`. In a list, the last is asked first. `null` turns retrying off. */
  retryStrategy?: RetryStrategy | RetryStrategy[] | null
  /** Guards that can deny, guide or transform each step. They are asked in order. */
  interventions?: InterventionHandler[]
  /** Makes the model answer with data that fits this schema, which becomes `result.structuredOutput`. */
  structuredOutputSchema?: StandardSchema<unknown, Output>
  /** Saves the conversation, and restores it in `initialize()`. */
  sessionManager?: SessionManager
  /** Memories that outlast the conversation. A plain config needs one of Belay's own stores among its `stores`. */
  memoryManager?: MemoryManager | MemoryManagerConfig
  /** Where tools run commands and keep files. There is no default, and `false` is none. */
  sandbox?: Sandbox | false
  /** Where a `SessionManager` with no storage of its own saves. */
  storage?: Storage
  /** Added to each invocation's OpenTelemetry span. */
  traceAttributes?: Record<string, AttributeValue>
  /** The default is "Strands Agent". */
  name?: string
  description?: string
  /** The default is "agent". */
  id?: string
  /** Whether the tool calls of one reply run together, which is the default, or one after another. */
  toolExecutor?: ToolExecutor | ToolExecutorStrategy
}

type AgentStream<Output> = AsyncGenerator<AgentStreamEvent, AgentResult<Output>, undefined>

/**
 * A model, its tools and a conversation.
 *
 * ```ts
 * const agent = new Agent({ model, tools: [getTime] })
 * console.log(String(await agent.invoke('What time is it?')))
 * ```
 */
export class Agent<Output = unknown> extends Unproxied implements LocalAgent {
  readonly name: string
  readonly id: string
  readonly description?: string
  /** Tells this agent's conversation from others. */
  readonly sessionId: string
  readonly sessionManager?: SessionManager | undefined
  readonly memoryManager?: MemoryManager | undefined
  readonly contextManager?: ContextManager | undefined
  readonly storage?: Storage | undefined
  /** The history. You may change it: it is read afresh before each model call. */
  messages: Message[]
  model: Model
  systemPrompt?: SystemPrompt | undefined
  /** Your own data, which the model never sees. */
  readonly appState: StateStore
  /** Data that the model provider keeps between calls. */
  readonly modelState: StateStore
  readonly toolRegistry: ToolRegistry
  /** Wraps each model call or each tool call, and returns a function that removes the wrapper. */
  readonly addMiddleware: AddMiddleware = (stage: unknown, handler: unknown) =>
    this.#parts.middleware.add(stage, handler)

  /** @internal Changes each request. Unlike middleware, it copies nothing and keeps a native model on its direct path. */
  declare amendRequest?: (request: InvokeModelContext) => InvokeModelContext

  readonly #hooks = new HookRegistry()
  readonly #scope = new RunScope()
  readonly #parts: AgentParts
  readonly #retryStrategies: RetryStrategy[]
  readonly #plugins: Plugin[]
  readonly #printer: Printer | undefined
  readonly #sandbox: Sandbox | false | undefined
  readonly #observers: LifecycleObserver[]
  readonly #outputSchema: StandardSchema | undefined
  readonly #toolCaller = createToolCaller(this, (messages) => this.#append(messages))
  #toolExecutor: ToolExecutor
  #initialized: Promise<void> | undefined
  #readyPlugins = 0
  #isInvoking = false

  constructor(config: AgentConfig<Output> = {}) {
    super()
    checkAgentConfig(config)
    const { model, messages = [], retryStrategy = new DefaultModelRetryStrategy() } = config
    this.name = config.name ?? 'Strands Agent'
    this.id = config.id ?? 'agent'
    if (config.description !== undefined) this.description = config.description
    this.sessionManager = config.sessionManager
    this.sessionId = config.sessionManager?.sessionId ?? randomUuid().slice(0, 8)
    this.storage = config.storage
    this.#sandbox = config.sandbox
    this.memoryManager = toMemoryManager(config.memoryManager)
    const router = typeof model === 'object' && 'getRoutedModel' in model ? model : undefined
    const given = router?.defaultModel ?? (model as Model | string | undefined)
    this.model = typeof given === 'object' ? given : new BedrockModel(given === undefined ? {} : { modelId: given })
    this.messages = messages.map((message) => (message instanceof Message ? message : Message.fromJSON(message)))
    if (config.systemPrompt !== undefined) this.systemPrompt = systemPromptFromData(config.systemPrompt)
    this.appState = new StateStore(config.appState)
    this.modelState = new StateStore(config.modelState)
    const { tools, sources } = sortTools(config)
    this.toolRegistry = new ToolRegistry(tools)
    this.#outputSchema = config.structuredOutputSchema
    // Made only so that a schema with no JSON form is refused now.
    if (this.#outputSchema) new OutputTool(this.#outputSchema)
    this.#toolExecutor = toExecutor(config.toolExecutor ?? 'concurrent')
    this.#printer = config.printer ? new Printer() : undefined

    this.#retryStrategies = [retryStrategy ?? []].flat()
    const { traceAttributes } = config
    this.#parts = { meter: new Meter(), middleware: new MiddlewareRegistry(), router, traceAttributes }
    const { plugins = [], sessionManager = [], interventions = [] } = config
    const optional = (option: InstalledOption) => pluginFor(option, config, this.#parts, this.#hooks)
    this.contextManager = optional('contextManager') as ContextManager | undefined
    this.#plugins = [
      sources,
      config.sandbox ? sandboxTools(config.sandbox) : [],
      historyKeeper(this, config, this.#parts),
      optional('backgroundTasks') ?? [],
      optional('checkpointing') ?? [],
      this.#retryStrategies,
      router ?? [],
      plugins,
      this.memoryManager ?? [],
      sessionManager,
    ].flat()
    this.#observers = [...interventions, ...tools.filter((tool) => tool.observeAgent)]
    attachInterventions(interventions, this.#hooks)
    this.#hooks.addCallback(BeforeToolCallEvent, askIfNeeded, { order: Number.POSITIVE_INFINITY })
    router?.attachToAgent(this)
  }

  get tools(): Tool[] {
    return this.toolRegistry.list()
  }

  /** Calls a tool with no model involved: `await agent.tool.getTime.invoke({})`. */
  get tool(): ToolCallerProxy {
    return this.#toolCaller
  }

  /** Throws a `DefaultNotConfiguredError` if the agent was given none. */
  get sandbox(): Sandbox {
    if (this.#sandbox) return this.#sandbox
    throw new DefaultNotConfiguredError('The agent has no sandbox. Pass one as the option "sandbox"')
  }

  get toolExecutor(): ToolExecutor {
    return this.#toolExecutor
  }

  set toolExecutor(toolExecutor: ToolExecutor | ToolExecutorStrategy) {
    this.#toolExecutor = toExecutor(toolExecutor)
  }

  /** Covers the agent's whole life. */
  get metrics(): AgentMetrics {
    return this.#parts.meter.metrics
  }

  get isInvoking(): boolean {
    return this.#isInvoking
  }

  /** Whether the last run was cut off or failed before its end. `resume()` carries it on. */
  get unfinished(): boolean {
    return !this.#isInvoking && this.#scope.checkpoint.isUnfinished
  }

  /** The interrupts that wait for an answer. */
  get pendingInterrupts(): Interrupt[] {
    return this.#scope.checkpoint.open
  }

  /** Aborts when the current invocation is cancelled. Each invocation has its own. */
  get cancelSignal(): AbortSignal {
    return this.#scope.signal
  }

  /** @internal */
  get runScope(): RunScope {
    return this.#scope
  }

  /** @internal For an agent that works on this one's behalf to borrow. */
  get lent(): { retryStrategies: RetryStrategy[]; hooks: HookRegistry; middleware: MiddlewareRegistry } {
    return { retryStrategies: this.#retryStrategies, hooks: this.#hooks, middleware: this.#parts.middleware }
  }

  /** Adds a hook for one class of event, and returns a function that removes it. */
  addHook<T extends HookableEvent>(
    eventType: HookableEventConstructor<T>,
    callback: HookCallback<T>,
    options?: HookCallbackOptions,
  ): HookCleanup {
    return this.#hooks.addCallback(eventType, callback, options)
  }

  /** Sets up the plugins and restores a saved session. The first invocation calls it for you. */
  initialize(): Promise<void> {
    this.#initialized ??= this.#initialize().catch((error) => {
      this.#initialized = undefined
      throw error
    })
    return this.#initialized
  }

  /** Ends the current invocation with the stop reason `cancelled`. A tool that is running is told, and waited for. */
  cancel(): void {
    if (this.#isInvoking) this.#scope.cancel()
  }

  /**
   * Adds to what the model is sent at its next call, after any results. A run whose model has answered goes round again.
   * With no run, it waits for the next. The promise resolves once the session has stored it, if it can, and never rejects.
   */
  steer(input: Exclude<InvokeArgs, InterruptResponseContentData[] | CheckpointResumeContent>): Promise<void> {
    const scope = this.#scope
    scope.steering.add(readSteering(input, scope.checkpoint))
    if (!this.sessionManager && !scope.journal) return Promise.resolve()
    return this.initialize()
      .then(() => scope.journal?.storeSteering())
      .catch((error) => logger.warn(`error=<${error}> | steering waits in memory, and is not stored yet`))
  }

  /** Runs the agent on the input until the model is done. */
  invoke<T = Output>(args: InvokeArgs, options?: InvokeOptions<T>): Promise<AgentResult<T>> {
    return drain(this.stream(args, options))
  }

  /** As `invoke`, event by event. The run advances only while you pull, and stops if you leave the loop. */
  stream<T = Output>(args: InvokeArgs, options?: InvokeOptions<T>): AgentStream<T> {
    return streamRun(() => this.#begin(args, options)) as AgentStream<T>
  }

  /** Carries on an `unfinished` run. No finished tool runs again. */
  resume<T = Output>(options?: InvokeOptions<T>): Promise<AgentResult<T>> {
    return drain(this.resumeStream(options))
  }

  /** As `resume`, event by event. */
  resumeStream<T = Output>(options?: InvokeOptions<T>): AgentStream<T> {
    return streamRun(() => this.#begin(CARRY_ON, options)) as AgentStream<T>
  }

  /** A tool that lets another agent's model call this one. */
  asTool(options?: AgentAsToolOptions): Tool {
    return new AgentTool(this, options)
  }

  /** A copy of the chosen state, as JSON that Strands can load too. */
  takeSnapshot(options: TakeSnapshotOptions): Snapshot {
    return takeSnapshot(this, options)
  }

  /** Restores the fields that the snapshot has. If it cannot be read, this throws and changes nothing. */
  loadSnapshot(snapshot: Snapshot): void {
    readSnapshot(snapshot)(this)
  }

  async #begin(args: InvokeArgs | typeof CARRY_ON, options: InvokeOptions = {}): Promise<Run> {
    if (this.#isInvoking) {
      throw new ConcurrentInvocationError('The agent is already processing an invocation. Wait for it, or cancel it.')
    }
    checkInvokeOptions(options)
    const schema = options.structuredOutputSchema ?? this.#outputSchema
    const outputTool = schema && new OutputTool(schema)
    const host = new RunHost(this, this.#scope, this.#parts, options, outputTool)
    const { grace, followers } = this.#scope
    const isInTime = (work: Promise<unknown>) =>
      grace.wait(
        work.then(() => true),
        () => false,
      )
    let opened: Journal | undefined
    let isFollowed = false
    const end = async (failure: Error | undefined) => {
      host.close()
      if (outputTool) this.toolRegistry.remove(outputTool.name)
      try {
        try {
          if (isFollowed) await isInTime(followers.wait('end', failure) ?? Promise.resolve())
        } finally {
          if (opened) await isInTime(opened.close())
        }
      } catch (error) {
        if (!failure) {
          failure = toError(error)
          throw error
        }
        logger.warn(`error=<${error}> | the session could not be closed after a run that failed`)
      } finally {
        host.signals.detach()
        this.#isInvoking = false
        followers.tell('release', failure)
      }
    }

    this.#isInvoking = true
    this.#scope.steering.beginInvocation()
    followers.tell('start')
    grace.abandonLeftovers()
    try {
      let isReady = await isInTime(this.initialize())
      opened = isReady ? this.#scope.journal : undefined
      if (opened) isReady = await isInTime(opened.open())
      const begun = isReady && followers.wait('begin')
      isFollowed = !!begun
      if (begun) isReady = await isInTime(begun)
      const checked = isReady && checkEdits(args, this)
      if (checked) isReady = await isInTime(checked)
      const input = isReady ? host.takeInput(args) : undefined
      if (outputTool) this.toolRegistry.addOrReplace([outputTool])
      const retriesRepairs = this.#retryStrategies.length > 0
      const isDurable = !!this.#scope.capture
      const settings = { limits: options.limits, retriesRepairs, wantsOutput: !!outputTool, isDurable }
      return { host, hooks: this.#hooks, printer: this.#printer, input, settings, end }
    } catch (error) {
      await end(toError(error))
      throw error
    }
  }

  /** After a failure, such as an MCP server that was down, the next call goes on from the plugin that failed. */
  async #initialize(): Promise<void> {
    const names = this.#plugins.map(({ name }) => name)
    const repeated = names.find((name, index) => names.indexOf(name) !== index)
    if (repeated !== undefined) throw new Error(`plugin_name=<${repeated}> | plugin already registered`)
    for (const plugin of this.#plugins.slice(this.#readyPlugins)) {
      const tools = plugin.getTools?.() ?? []
      this.toolRegistry.add(tools)
      try {
        await plugin.initAgent(this)
      } catch (error) {
        for (const { name } of tools) this.toolRegistry.remove(name)
        throw error
      }
      this.#readyPlugins++
    }
    for (; this.#observers.length > 0; this.#observers.shift()) await this.#observers[0]?.observeAgent?.(this)
    await this.#hooks.invokeCallbacks(new InitializedEvent({ agent: this }))
  }

  async #append(messages: Message[]): Promise<void> {
    // All at once, so that a hook which throws cannot leave a tool call without its result.
    this.messages.push(...messages)
    this.#scope.followers.tell('append')
    for (const message of messages) {
      await this.#hooks.invokeCallbacks(new MessageAddedEvent({ agent: this, message, invocationState: {} }))
    }
  }
}

function sortTools(config: AgentConfig): { tools: Tool[]; sources: Plugin[] } {
  const items = ((config.tools ?? []) as unknown[]).flat(Number.POSITIVE_INFINITY)
  // By shape, as with the router, so that an app which has no MCP client bundles none.
  const isSource = (item: unknown): item is McpClient => typeof (item as McpClient)?.asPlugin === 'function'
  return {
    tools: items
      .filter((item) => !isSource(item))
      .map((item) => (item instanceof Agent ? item.asTool() : (item as Tool))),
    sources: items.filter(isSource).map((source) => source.asPlugin()),
  }
}

function sandboxTools(sandbox: Sandbox): Plugin {
  return {
    name: 'belay:sandbox',
    initAgent: ({ toolRegistry }) => toolRegistry.add(sandbox.getTools().filter(({ name }) => !toolRegistry.get(name))),
  }
}

/** A store supplies the class, so that an app with no memory bundles none. */
function toMemoryManager(given: AgentConfig['memoryManager']): MemoryManager | undefined {
  if (!given || 'initAgent' in given) return given
  const manager = managerFrom<MemoryManager>(given, 'stores')
  if (manager) return manager
  throw new TypeError(
    'Agent: option "memoryManager" has none of Belay\'s stores, so pass new MemoryManager({ stores })',
  )
}

/** The plugin that bounds the history. */
function historyKeeper({ model, contextManager }: Agent, config: AgentConfig, parts: AgentParts): Plugin | [] {
  const given = contextManager ?? config.conversationManager
  if (!model.stateful) return given ?? (config.contextManager === false ? [] : new SlidingWindowConversationManager())
  if (given) {
    const option = contextManager ? 'contextManager' : 'conversationManager'
    throw new TypeError(`Agent: option "${option}" cannot go with a stateful model, which keeps the history`)
  }
  return {
    name: 'strands:model',
    initAgent(agent) {
      agent.addHook(AfterInvocationEvent, () => {
        // The run goes on from a checkpoint with what its server has not had.
        if (!parts.stops?.reached) dropWhatServerKeeps(agent)
      })
    },
  }
}
