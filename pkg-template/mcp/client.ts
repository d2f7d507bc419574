/// <reference lib="esnext.disposable" preserve="true" />
import type { Plugin } from '../agent/types.js'
import type { JSONValue } from '../content/index.js'
import { randomUuid } from '../content/uuid.js'
import { logger } from '../logging.js'
import * as is from '../options.js'
import type { ToolRegistry } from '../tools/registry.js'
import { callOnce } from './call.js'
import {
  checkConfig,
  listRules,
  type McpCallToolOptions,
  type McpClientConfig,
  type McpConnectionState,
  type McpListToolsOptions,
  OWNER,
} from './config.js'
import { Connection } from './connection.js'
import type { SdkClient, ServerCapabilities, ServerVersion, ToolListing } from './sdk.js'
import { McpTool, passes } from './tool.js'

const MAX_PAGES = 200

/**
 * The tools of an MCP server. Put it in an agent's `tools`; it connects when the agent first runs.
 *
 * ```ts
 * const agent = new Agent({ model, tools: [new McpClient({ url: '/mcp' })] })
 * ```
 */
export class McpClient {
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
    return this.#connection.client?.getInstructions()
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
    if (reconnect) await this.#connection.close()
    else if (this.#hasFailed) return
    try {
      await this.#connection.open()
      if (this.#hasFailed) this.#refreshSoon()
      this.#hasFailed = false
    } catch (error) {
      if (!this.continueOnError) throw error
      this.#hasFailed = true
      logger.warn(`client=<${this.clientName}>, error=<${error}> | going on without the MCP server (continueOnError)`)
    }
    if (reconnect) await this.#refreshed
  }

  /** Closes the connection. The next use opens another. */
  async disconnect(): Promise<void> {
    // A refresh that is still to start would connect again.
    this.#isRefreshDue = false
    await this.#connection.close()
    this.#hasFailed = false
  }

  /** The server's tools. Each of `options` takes the place of the client's own. */
  async listTools(options: McpListToolsOptions = {}): Promise<McpTool[]> {
    is.checkOptions(OWNER, options, listRules())
    await this.connect()
    if (this.#hasFailed) return []
    const { prefix = this.#config.prefix, toolFilters = this.#config.toolFilters } = options
    const listings = await this.#connection.ask(listEveryPage)
    const tools = listings
      .map((listing) => new McpTool(this, listing, prefix))
      .filter((tool) => passes(tool, toolFilters))
    if (options.prefix === undefined && !options.toolFilters) this.#toolNames = tools.map(({ name }) => name)
    return tools
  }

  /** Calls a tool, and gives the server's result as it came. A call is never sent a second time. */
  async callTool(tool: McpTool, args: JSONValue, { signal }: McpCallToolOptions = {}): Promise<JSONValue> {
    const input = args ?? {}
    if (!is.isObject(input)) throw new TypeError(`An MCP tool's input must be an object, but got ${is.describe(input)}`)
    if (this.#hasFailed) throw new Error('The MCP server could not be reached. To try again, call connect(true).')
    signal?.throwIfAborted()

    const { tasksConfig } = this.#config
    const { ttl = McpClient.DEFAULT_TTL, pollTimeout = McpClient.DEFAULT_POLL_TIMEOUT } = tasksConfig ?? {}
    const call = { name: tool.serverName ?? tool.name, arguments: input }
    const own = new AbortController()
    const abort = () => own.abort(signal?.reason)
    signal?.addEventListener('abort', abort)
    try {
      return await callOnce(this.#connection, call, own.signal, tasksConfig && { ttl, pollTimeout })
    } finally {
      signal?.removeEventListener('abort', abort)
    }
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
        toolRegistry.add(await this.listTools())
        for (const registry of this.#registries) if (!registry.deref()) this.#registries.delete(registry)
        this.#registries.add(new WeakRef(toolRegistry))
      },
    }
  }

  /** Refreshes run one at a time, and a burst of changes costs two at most. */
  #refreshSoon(): void {
    if (this.#isRefreshDue) return
    this.#isRefreshDue = true
    this.#refreshed = this.#refreshed
      .then(() => this.#refresh())
      .catch((error) => logger.warn(`client=<${this.clientName}>, error=<${error}> | MCP tools were not refreshed`))
  }

  async #refresh(): Promise<void> {
    if (!this.#isRefreshDue) return
    this.#isRefreshDue = false
    const oldNames = this.#toolNames
    const tools = await this.listTools()
    for (const registry of this.#registries) this.#replaceTools(registry.deref(), tools)
    this.#onToolsChanged?.(oldNames, tools)
  }

  /** A server's new tool never takes the place of one that the agent has from elsewhere. */
  #replaceTools(registry: ToolRegistry | undefined, tools: McpTool[]): void {
    if (!registry) return
    for (const tool of registry.list()) if (tool instanceof McpTool && tool.client === this) registry.remove(tool.name)
    for (const tool of tools) {
      try {
        registry.add(tool)
      } catch (error) {
        logger.warn(`client=<${this.clientName}>, error=<${error}> | an MCP tool was left out`)
      }
    }
  }
}

async function listEveryPage(client: SdkClient): Promise<ToolListing[]> {
  if (!client.getServerCapabilities()?.tools) return []
  const listings: ToolListing[] = []
  let cursor: string | undefined
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await client.listTools(cursor ? { cursor } : undefined)
    listings.push(...page.tools)
    cursor = page.nextCursor
    if (!cursor) return listings
  }
  throw new Error(`The MCP server's list of tools did not end within ${MAX_PAGES} pages, which is a fixed limit.`)
}
