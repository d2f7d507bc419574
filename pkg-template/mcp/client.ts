/// <reference lib="esnext.disposable" preserve="true" />

import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { randomUuid } from '../base/uuid.js'
import type { JSONValue } from '../content/json.js'
import type { Plugin } from '../contract/agent.js'
import type { ToolRegistry } from '../contract/tool-registry.js'
import { callOnce } from './call.js'
import { checkConfig, type McpClientConfig, type McpConnectionState, OWNER, timeoutRule } from './config.js'
import { Connection, Disconnected } from './connection.js'
import { listRules, type McpListToolsOptions, replaceTools, toolsOf } from './listing.js'
import { listEveryPage } from './pages.js'
import type { SdkClient, ServerCapabilities, ServerVersion } from './sdk.js'
import type { McpCallToolOptions, McpTool } from './tool.js'

/**
 * The tools of an MCP server. Put it in an agent's `tools`; it connects when the agent first runs.
 *
 * ```ts
 * const agent = new Agent({ model, tools: [new McpClient({ url: '/mcp' })] })
 * ```
 */
export class McpClient extends Unproxied {
  static readonly DEFAULT_TTL = 60_000
  static readonly DEFAULT_POLL_TIMEOUT = 300_000

  readonly #config: McpClientConfig
  readonly #connection: Connection
  /** The agents that have its tools. Held weakly, since one client may serve many short-lived agents. */
  readonly #registries = new Set<WeakRef<ToolRegistry>>()
  #hasFailed = false
  #toolNames: string[] = []
  #onToolsChanged: ((oldTools: string[], newTools: McpTool[]) => void) | undefined
  #refreshed = Promise.resolve()
  #isRefreshDue = false

  /** Not supported, since it reads files and starts programs. Make a client for each server. */
  static async loadServers(..._arguments: unknown[]): Promise<McpClient[]> {
    throw new TypeError(`${OWNER}.loadServers is not supported. Make a new McpClient({ url }) for each server`)
  }

  constructor(args: McpClientConfig) {
    super()
    checkConfig(args)
    this.#config = { ...args }
    this.#connection = new Connection(this.#config, this.clientName, () => this.#refreshSoon())
  }

  /** The MCP SDK's own client, for resources and prompts. The SDK is loaded on demand, so `await connect()` first. */
  get client(): SdkClient {
    if (!this.#connection.client) throw new Error(`${OWNER}: "client" is not there until you await connect()`)
    return this.#connection.client
  }

  get serverCapabilities(): ServerCapabilities | undefined {
    return this.#connection.client?.getServerCapabilities()
  }

  get serverVersion(): ServerVersion | undefined {
    return this.#connection.client?.getServerVersion()
  }

  /** What the server says of how to use it. It does not reach the model unless you put it in the system prompt. */
  get serverInstructions(): string | undefined {
    return this.#connection.secrets.redactKnown(this.#connection.client?.getInstructions())
  }

  get connectionState(): McpConnectionState {
    return this.#hasFailed ? 'failed' : this.#connection.isOpen ? 'connected' : 'disconnected'
  }

  get clientName(): string {
    return this.#config.applicationName ?? 'belay-agents'
  }

  get continueOnError(): boolean {
    return this.#config.continueOnError ?? false
  }

  /** Told when the server's tools change. Agents follow such changes whether or not this is set. */
  set onToolsChanged(callback: ((oldTools: string[], newTools: McpTool[]) => void) | undefined) {
    this.#onToolsChanged = callback
  }

  /** Connects now, and not at first use. With `reconnect`, starts a new session, also after a failure. */
  async connect(reconnect = false): Promise<void> {
    if (this.#hasFailed && !reconnect) return
    try {
      await this.#connection.open(reconnect)
      if (this.#hasFailed) this.#refreshSoon()
      this.#hasFailed = false
    } catch (error) {
      // Whoever disconnects in the meantime has had the last word, as when a component unmounts.
      if (!(error instanceof Disconnected)) this.#giveUp(error)
    }
    if (reconnect) await this.#refreshed
  }

  /** Closes the connection, and ends what is under way. The next use opens another. */
  async disconnect(): Promise<void> {
    // A refresh that is still to start would connect again.
    this.#isRefreshDue = false
    this.#hasFailed = false
    await this.#connection.close()
  }

  /** The server's tools. Each of `options` takes the place of the client's own. */
  async listTools(options: McpListToolsOptions = {}): Promise<McpTool[]> {
    is.checkOptions(OWNER, options, listRules())
    if (this.#hasFailed) return []
    try {
      return await this.#list(options)
    } catch (error) {
      if (error instanceof Disconnected && this.continueOnError) return []
      this.#giveUp(error)
      return []
    }
  }

  /** Calls a tool, and gives the server's result as it came, but for secrets. A call is never sent a second time. */
  async callTool(tool: McpTool, args: JSONValue, options: McpCallToolOptions = {}): Promise<JSONValue> {
    const { signal, onProgress, timeoutMs = this.#config.timeoutMs } = options
    is.checkOptions(OWNER, { timeoutMs, onProgress }, { timeoutMs: timeoutRule, onProgress: is.function })
    const input = args ?? {}
    if (!is.isObject(input)) throw new TypeError(`An MCP tool's input must be an object, but got ${is.describe(input)}`)
    if (this.#hasFailed) throw new Error('The MCP server could not be reached. To try again, call connect(true).')

    const { tasksConfig } = this.#config
    const { ttl = McpClient.DEFAULT_TTL, pollTimeout = McpClient.DEFAULT_POLL_TIMEOUT } = tasksConfig ?? {}
    return callOnce(this.#connection, {
      listing: tool.listing ?? { name: tool.name, inputSchema: {} },
      input,
      signal,
      onProgress,
      limit: { ms: timeoutMs ?? ttl, option: 'timeoutMs' },
      tasks: tasksConfig && { ttl, pollTimeout },
    })
  }

  /** Disconnects, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.disconnect()
  }

  /** @internal How an agent takes the tools. */
  asPlugin(): Plugin {
    return {
      name: `belay:mcp:${randomUuid()}`,
      initAgent: async ({ toolRegistry }) => {
        replaceTools(toolRegistry, this, await this.listTools())
        for (const registry of this.#registries) if (!registry.deref()) this.#registries.delete(registry)
        this.#registries.add(new WeakRef(toolRegistry))
      },
    }
  }

  #giveUp(error: unknown): void {
    if (!this.continueOnError) throw error
    this.#hasFailed = true
    logger.warn(`client=<${this.clientName}>, error=<${error}> | going on without the MCP server (continueOnError)`)
  }

  async #list(options: McpListToolsOptions = {}): Promise<McpTool[]> {
    const { prefix = this.#config.prefix, toolFilters = this.#config.toolFilters } = options
    const { secrets } = this.#connection
    const listings = await this.#connection.ask(listEveryPage)
    const redacted = listings.map(({ name, ...rest }) => ({ name, ...secrets.redactKnown(rest) }))
    const tools = toolsOf(this, redacted, { prefix, toolFilters })
    if (options.prefix === undefined && !options.toolFilters) this.#toolNames = tools.map(({ name }) => name)
    return tools
  }

  /** Refreshes run one at a time, and a burst of changes costs two at most. */
  #refreshSoon(): void {
    if (this.#isRefreshDue) return
    this.#isRefreshDue = true
    this.#refreshed = this.#refreshed
      .then(() => this.#refresh())
      .catch((error) => {
        if (error instanceof Disconnected) return
        logger.warn(`client=<${this.clientName}>, error=<${error}> | MCP tools were not refreshed`)
      })
  }

  async #refresh(): Promise<void> {
    if (!this.#isRefreshDue) return
    this.#isRefreshDue = false
    const oldNames = this.#toolNames
    const tools = await this.#list()
    for (const held of this.#registries) {
      const registry = held.deref()
      if (registry) replaceTools(registry, this, tools)
    }
    this.#onToolsChanged?.(oldNames, tools)
  }
}
