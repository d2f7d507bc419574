import { Message, type SystemPrompt, systemPromptFromData } from '../content/index.js'
import { randomUuid } from '../content/uuid.js'
import { SlidingWindowConversationManager } from '../conversation/index.js'
import { ConcurrentInvocationError } from '../errors.js'
import {
  AfterInvocationEvent,
  type AgentStreamEvent,
  type HookableEvent,
  InitializedEvent,
  MessageAddedEvent,
} from '../hooks/events.js'
import {
  type HookableEventConstructor,
  type HookCallback,
  type HookCallbackOptions,
  type HookCleanup,
  HookRegistry,
} from '../hooks/registry.js'
import { registerInterventions } from '../interventions/index.js'
import { BedrockModel } from '../models/bedrock.js'
import type { Model } from '../models/model.js'
import { DefaultModelRetryStrategy } from '../retry/default-strategy.js'
import { type Tool, ToolRegistry } from '../tools/index.js'
import {
  type AgentConfig,
  checkAgentConfig,
  checkInvokeOptions,
  type ToolExecutor,
  type ToolExecutorStrategy,
  toExecutor,
} from './config.js'
import { type AgentInternals, RunHost } from './host.js'
import { toMessages } from './input.js'
import { type AgentMetrics, Meter } from './metrics.js'
import { Printer } from './printer.js'
import type { AgentResult } from './result.js'
import { type Run, streamRun } from './run.js'
import { StateStore } from './state-store.js'
import { createToolCaller, type ToolCallerProxy } from './tool-caller.js'
import type { InvokeArgs, InvokeOptions, LocalAgent, Plugin } from './types.js'

/**
 * A model, its tools and a conversation.
 *
 * ```ts
 * const agent = new Agent({ model, tools: [getTime] })
 * console.log(String(await agent.invoke('What time is it?')))
 * ```
 */
export class Agent implements LocalAgent {
  readonly name: string
  readonly id: string
  readonly description?: string
  /** Tells this agent's conversation from others. */
  readonly sessionId: string = randomUuid().slice(0, 8)
  /** The history. You may change it: it is read afresh before each model call. */
  messages: Message[]
  model: Model
  systemPrompt?: SystemPrompt | undefined
  /** Your own data, which the model never sees. */
  readonly appState: StateStore
  /** Data that the model provider keeps between calls. */
  readonly modelState: StateStore
  readonly toolRegistry: ToolRegistry

  readonly #hooks = new HookRegistry()
  readonly #internals: AgentInternals = { meter: new Meter(), controller: new AbortController(), turn: undefined }
  readonly #plugins: Plugin[]
  readonly #printer: Printer | undefined
  readonly #retries: boolean
  readonly #toolCaller = createToolCaller(this, (messages) => this.#append(messages))
  #toolExecutor: ToolExecutor
  #initialized: Promise<void> | undefined
  #isInvoking = false

  constructor(config: AgentConfig = {}) {
    checkAgentConfig(config)
    const { model, messages = [], retryStrategy = new DefaultModelRetryStrategy() } = config
    this.name = config.name ?? 'Strands Agent'
    this.id = config.id ?? 'agent'
    if (config.description !== undefined) this.description = config.description
    this.model = typeof model === 'object' ? model : new BedrockModel(model === undefined ? {} : { modelId: model })
    this.messages = messages.map((message) => (message instanceof Message ? message : Message.fromJSON(message)))
    if (config.systemPrompt !== undefined) this.systemPrompt = systemPromptFromData(config.systemPrompt)
    this.appState = new StateStore(config.appState)
    this.modelState = new StateStore(config.modelState)
    this.toolRegistry = new ToolRegistry(((config.tools ?? []) as unknown[]).flat(Number.POSITIVE_INFINITY) as Tool[])
    this.#toolExecutor = toExecutor(config.toolExecutor ?? 'concurrent')
    this.#printer = config.printer ? new Printer() : undefined

    const strategies = [retryStrategy ?? []].flat()
    this.#retries = strategies.length > 0
    this.#plugins = [historyKeeper(this.model, config), ...strategies, ...(config.plugins ?? [])]
    registerInterventions(config.interventions ?? [], this.#hooks)
  }

  get tools(): Tool[] {
    return this.toolRegistry.list()
  }

  /** Calls a tool with no model involved: `await agent.tool.getTime.invoke({})`. */
  get tool(): ToolCallerProxy {
    return this.#toolCaller
  }

  get toolExecutor(): ToolExecutor {
    return this.#toolExecutor
  }

  set toolExecutor(toolExecutor: ToolExecutor | ToolExecutorStrategy) {
    this.#toolExecutor = toExecutor(toolExecutor)
  }

  /** Covers the agent's whole life. */
  get metrics(): AgentMetrics {
    return this.#internals.meter.metrics
  }

  get isInvoking(): boolean {
    return this.#isInvoking
  }

  /** Aborts when the current invocation is cancelled. Each invocation has its own. */
  get cancelSignal(): AbortSignal {
    return this.#internals.controller.signal
  }

  /** Adds a hook for one class of event, and returns a function that removes it. */
  addHook<T extends HookableEvent>(
    eventType: HookableEventConstructor<T>,
    callback: HookCallback<T>,
    options?: HookCallbackOptions,
  ): HookCleanup {
    return this.#hooks.addCallback(eventType, callback, options)
  }

  /** Sets up the plugins, once. The first invocation calls it for you. */
  initialize(): Promise<void> {
    this.#initialized ??= this.#initialize()
    return this.#initialized
  }

  /** Ends the current invocation with the stop reason `cancelled`. A tool that is running is told, and waited for. */
  cancel(): void {
    if (this.#isInvoking) this.#internals.controller.abort()
  }

  /** Runs the agent on the input until the model is done. */
  async invoke(args: InvokeArgs, options?: InvokeOptions): Promise<AgentResult> {
    const events = this.stream(args, options)
    let step = await events.next()
    while (!step.done) step = await events.next()
    return step.value
  }

  /** As `invoke`, event by event. The run advances only while you pull, and stops if you leave the loop. */
  stream(args: InvokeArgs, options?: InvokeOptions): AsyncGenerator<AgentStreamEvent, AgentResult, undefined> {
    const end = () => {
      this.#isInvoking = false
    }
    return streamRun(() => this.#begin(args, options), end)
  }

  async #begin(args: InvokeArgs, options: InvokeOptions = {}): Promise<Run> {
    if (this.#isInvoking) {
      throw new ConcurrentInvocationError('The agent is already processing an invocation. Wait for it, or cancel it.')
    }
    checkInvokeOptions(options)
    const input = toMessages(args)
    const host = new RunHost(this, this.#internals, options.invocationState ?? {}, options.cancelSignal)
    this.#isInvoking = true
    try {
      await this.initialize()
    } catch (error) {
      host.close()
      this.#isInvoking = false
      throw error
    }
    const settings = { limits: options.limits, retriesRepairs: this.#retries }
    return { host, hooks: this.#hooks, printer: this.#printer, input, settings }
  }

  async #initialize(): Promise<void> {
    const names = new Set<string>()
    for (const plugin of this.#plugins) {
      if (names.has(plugin.name)) throw new Error(`plugin_name=<${plugin.name}> | plugin already registered`)
      names.add(plugin.name)
      this.toolRegistry.add(plugin.getTools?.() ?? [])
      await plugin.initAgent(this)
    }
    await this.#hooks.invokeCallbacks(new InitializedEvent({ agent: this }))
  }

  async #append(messages: Message[]): Promise<void> {
    // All at once, so that a hook which throws cannot leave a tool call without its result.
    this.messages.push(...messages)
    for (const message of messages) {
      await this.#hooks.invokeCallbacks(new MessageAddedEvent({ agent: this, message, invocationState: {} }))
    }
  }
}

/** The plugin that bounds the history. */
function historyKeeper(model: Model, { conversationManager }: AgentConfig): Plugin {
  if (!model.stateful) return conversationManager ?? new SlidingWindowConversationManager()
  if (conversationManager) {
    throw new TypeError('Agent: option "conversationManager" cannot go with a stateful model, which keeps the history')
  }
  return {
    name: 'strands:model',
    initAgent(agent) {
      agent.addHook(AfterInvocationEvent, () => {
        agent.messages.length = 0
      })
    },
  }
}
