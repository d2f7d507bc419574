// The way to one server: opened when it is needed, and again when the server has forgotten it.
import { toError } from '../errors.js'
import { logger } from '../logging.js'
import { redact } from '../redact.js'
import { rust } from '../runtime/wasm.js'
import type { McpClientConfig, ServerLog } from './config.js'
import { httpTransport } from './http.js'
import { loadSdk, type McpTransport, type Sdk, type SdkClient } from './sdk.js'

/** The waits before a harmless request is sent again: enough for a blip, and a wrong URL is still named in seconds. */
const WAITS_MS = [400, 1200]

const LOG_LEVELS: Record<string, 'debug' | 'info' | 'warn' | undefined> = {
  debug: 'debug',
  info: 'info',
  notice: 'info',
  warning: 'warn',
}

export class Connection {
  /** Made once, so that handlers which the user sets on it outlast a reconnection. */
  client: SdkClient | undefined
  readonly #config: McpClientConfig
  readonly #name: string
  readonly #onToolsChanged: () => void
  #authProvider: object | undefined
  #opening: Promise<SdkClient> | undefined
  #hasOpened = false

  constructor(config: McpClientConfig, name: string, onToolsChanged: () => void) {
    this.#config = config
    this.#name = name
    this.#onToolsChanged = onToolsChanged
    this.#authProvider = config.authProvider
  }

  get isOpen(): boolean {
    return !this.#opening && this.client?.transport !== undefined
  }

  /** Callers at the same moment share one attempt. `stale` is a transport that will not do. */
  async open(stale?: McpTransport): Promise<SdkClient> {
    if (this.client && this.isOpen && this.client.transport !== stale) return this.client
    this.#opening ??= this.#connect().finally(() => {
      this.#opening = undefined
    })
    return this.#opening
  }

  async close(): Promise<void> {
    await this.#opening?.catch(() => {})
    await this.client?.close()
  }

  /** Makes a request that does no harm if it is repeated, in a new session if the server has lost the old one. */
  async ask<T>(request: (client: SdkClient) => Promise<T>): Promise<T> {
    const client = await this.open()
    const { transport } = client
    try {
      return await this.#patiently(() => request(client))
    } catch (error) {
      const isLost = transport?.sessionId !== undefined && [400, 404].includes(statusOf(error) ?? 0)
      // Another request may have found out first, and closed this one's connection.
      const isReplaced = client.transport !== transport && this.#opening !== undefined
      if (!isLost && !isReplaced) throw this.explain(error)
    }
    return request(await this.open(transport)).catch((error) => Promise.reject(this.explain(error)))
  }

  /** An HTTP or network failure in words that name its likely cause, without the keys. Any other error stays as it is. */
  explain(thrown: unknown): Error {
    const [error, status, { url, headers }] = [toError(thrown), statusOf(thrown), this.#config]
    if (!url || (status === undefined && !isNetworkFailure(error))) return error
    const { href, origin, pathname } = this.#url
    const secrets = { headers, url: href }
    redact(error, secrets)
    const said = error.message.slice(0, 300)
    const what =
      status === undefined ? 'could not be reached' : status > 0 ? `answered HTTP ${status}` : 'answered oddly'
    return new Error(`The MCP server at ${redact(origin + pathname, secrets)} ${what} (${said}). ${remedy(status)}`, {
      cause: error,
    })
  }

  get #url(): URL {
    return new URL(this.#config.url ?? '', globalThis.location?.href)
  }

  async #connect(): Promise<SdkClient> {
    const sdk = await loadSdk()
    this.client ??= this.#createClient(sdk)
    const { client } = this
    await client.close()
    const { transport, auth } = this.#config
    if (auth) {
      const { scopes, ...credentials } = auth
      this.#authProvider ??= new sdk.ClientCredentialsProvider({ ...credentials, scope: scopes?.join(' ') })
    }
    const config = { ...this.#config, ...(this.#authProvider && { authProvider: this.#authProvider }) }
    try {
      // The SDK's HTTP transport can start only once.
      await this.#patiently(() => client.connect(transport ?? httpTransport(sdk, this.#url, config)))
    } catch (error) {
      await client.close()
      throw this.explain(error)
    }
    // A server that was away may have come back with other tools.
    if (this.#hasOpened) this.#onToolsChanged()
    this.#hasOpened = true
    return client
  }

  async #patiently<T>(request: () => Promise<T>): Promise<T> {
    for (const waitMs of this.#config.url ? WAITS_MS : []) {
      try {
        return await request()
      } catch (error) {
        if (!isNetworkFailure(error) && (statusOf(error) ?? 0) < 500) throw error
      }
      await new Promise((resolve) => setTimeout(resolve, waitMs))
    }
    return request()
  }

  #createClient(sdk: Sdk): SdkClient {
    const { applicationVersion: version = '0.0.1', elicitationCallback: elicit, logHandler = log } = this.#config
    const client = new sdk.Client(
      { name: this.#name, version },
      {
        capabilities: elicit ? { elicitation: { form: {}, url: {} } } : {},
        // The SDK's own validator calls `new Function`, which a page's Content Security Policy commonly forbids.
        jsonSchemaValidator: { getValidator: () => (data: unknown) => ({ valid: true, data }) },
      },
    )
    client.setNotificationHandler(sdk.ToolListChangedNotificationSchema, this.#onToolsChanged)
    client.setNotificationHandler(sdk.LoggingMessageNotificationSchema, ({ params }) => logHandler(params))
    if (elicit) client.setRequestHandler(sdk.ElicitRequestSchema, ({ params }, context) => elicit(context, params))
    return client
  }
}

function log({ level, logger: source, data }: ServerLog): void {
  logger[LOG_LEVELS[level] ?? 'error'](`logger=<${source ?? 'mcp'}>, data=<${JSON.stringify(data)}> | MCP server log`)
}

/** The HTTP status of one of the transport's errors; -1 for a success that is not MCP. */
export function statusOf(error: unknown): number | undefined {
  const isHttp = error instanceof Error && error.message.startsWith('Streamable HTTP error')
  return isHttp ? (error as { code?: number }).code : undefined
}

export function isNetworkFailure(error: unknown): boolean {
  return rust().classifyThrown(error, false, false).class !== 'other'
}

function remedy(status: number | undefined): string {
  if (status === undefined)
    return "Check the URL, that the server is up, and that its CORS rules and the page's CSP allow it."
  if (status === 401 || status === 403) return 'Check "headers", "auth" or "authProvider".'
  if (status === 400) return "In a page, check that the server's CORS rules expose the Mcp-Session-Id header."
  return status >= 500
    ? 'Try again later.'
    : 'Check that the URL is its Streamable HTTP endpoint, which often ends in /mcp.'
}
