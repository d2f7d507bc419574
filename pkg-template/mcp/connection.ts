// The way to one server: opened when it is needed, and again when the server has forgotten it.
import { anySignal, unlessAborted } from '../base/abort.js'
import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import { Clock, type Limit, type SendOptions } from './clock.js'
import { type ElicitationCallback, type McpClientConfig, OWNER, type ServerLog } from './config.js'
import { describeFault, faultOf, type McpFault, statusOf } from './fault.js'
import { httpTransport } from './http.js'
import { waitToResend } from './resend.js'
import { isSessionless, loadSdk, type McpTransport, type Sdk, type SdkClient } from './sdk.js'
import { Secrets } from './secrets.js'

/** Sends one request, under a clock of its own. */
export type Send = <T>(request: (options: SendOptions) => Promise<T>) => Promise<T>

/** Why the requests that were under way at `close()` fail. */
export class Disconnected extends Error {}

const CONNECT_TIMEOUT_MS = 10_000

const LOG_LEVELS: Record<string, 'debug' | 'info' | 'warn' | undefined> = {
  debug: 'debug',
  info: 'info',
  notice: 'info',
  warning: 'warn',
}

export class Connection {
  /** Kept, so that handlers which the user sets on it outlast a reconnection. */
  client: SdkClient | undefined
  readonly secrets: Secrets
  /** The clocks of the tool calls that are under way. */
  readonly calls = new Set<Clock>()
  readonly #config: McpClientConfig
  readonly #name: string
  readonly #onToolsChanged: () => void
  readonly #limit: Limit
  #sdk: Sdk | undefined
  #authProvider: object | undefined
  #opening: Promise<SdkClient> | undefined
  #closed = new AbortController()
  #hasOpened = false
  /** The transport of a session that the server has ended. */
  #stale: McpTransport | undefined
  /** The transport by which a server of the newer protocol is announcing its changes. */
  #listening: McpTransport | undefined

  constructor(config: McpClientConfig, name: string, onToolsChanged: () => void) {
    this.#config = config
    this.#name = name
    this.#onToolsChanged = onToolsChanged
    this.#authProvider = config.authProvider
    this.#limit = { ms: config.connectTimeoutMs ?? CONNECT_TIMEOUT_MS, option: 'connectTimeoutMs' }
    this.secrets = new Secrets(config)
  }

  get isOpen(): boolean {
    return !this.#opening && this.client?.transport !== undefined
  }

  /** Callers at the same moment share one attempt. */
  async open(reconnect = false): Promise<SdkClient> {
    if (this.client && this.isOpen && !reconnect && this.client.transport !== this.#stale) return this.client
    if (this.#opening) return this.#opening
    const opening = this.#connect(this.#closed.signal).finally(() => {
      if (this.#opening === opening) this.#opening = undefined
    })
    this.#opening = opening
    return opening
  }

  /** Has the next request open a new session, unless that is done already. The user's own transport cannot. */
  retire(transport: McpTransport | undefined): void {
    if (this.#config.url && transport === this.client?.transport) this.#stale = transport
  }

  /** Ends all that is under way, without waiting for the server. */
  async close(): Promise<void> {
    this.#closed.abort(new Disconnected('The MCP client was disconnected.'))
    this.#closed = new AbortController()
    this.#opening = undefined
    await new Clock(this.#limit).run(async () => this.client?.close())
  }

  /** Makes requests that do no harm if they are repeated, in a new session if the server has lost the old one. */
  async ask<T>(
    requests: (client: SdkClient, send: Send) => Promise<T>,
    cancel?: AbortSignal,
    limit = this.#limit,
  ): Promise<T> {
    const signal = anySignal(this.#closed.signal, cancel)
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted()
      const client = await unlessAborted(this.open(), signal)
      const { transport } = client
      try {
        return await requests(client, (request) => new Clock(limit).run(request, signal))
      } catch (error) {
        signal.throwIfAborted()
        const fault = faultOf(error, transport, client.transport === transport)
        // However a server words it, a 400 to a request that it took before means that the handshake no longer holds.
        const isStale = fault === 'sessionEnded' || fault === 'versionRefused' || statusOf(toError(error)) === 400
        if (isStale) this.retire(transport)
        // Another request may have found out first, and closed this one's connection.
        const isLost = isStale || (fault !== 'silent' && client.transport !== transport)
        if (await this.#mayResend(isLost ? 'sessionEnded' : fault, attempt, signal)) continue
        throw this.explain(error, fault, transport)
      }
    }
  }

  /** The failure without its secrets, and in words that name its likely cause where the SDK's do not. */
  explain(thrown: unknown, fault: McpFault, transport: McpTransport | undefined): Error {
    const cause = this.secrets.redact(toError(thrown))
    const url = this.#url
    const description = describeFault(fault, cause, { url, transport, sdkVersion: this.#sdk?.version })
    if (!description) return cause
    const place = url ? ` at ${this.secrets.redact(url.origin + url.pathname)}` : ''
    return new Error(`The MCP server${place} ${description}`, { cause })
  }

  /** In the newer protocol, changes come only to one who listens. Nothing waits for this, since a proxy may hold it up. */
  listen(client: SdkClient, mayHaveMissed: boolean): void {
    const { transport } = client
    const announces = isSessionless(client.getNegotiatedProtocolVersion?.())
    if (this.#listening === transport || !announces || !client.getServerCapabilities()?.tools?.listChanged) return
    this.#listening = transport
    client
      .listen?.({ toolsListChanged: true })
      .then(({ closed }) => {
        if (mayHaveMissed) this.#onToolsChanged()
        return closed
      })
      .catch(() => {})
      .then(() => {
        if (this.#listening === transport) this.#listening = undefined
      })
  }

  get #url(): URL | undefined {
    const { url } = this.#config
    const page = globalThis.location?.href
    if (!url) return undefined
    if (URL.canParse(url, page)) return new URL(url, page)
    // The platform's own error would hold the whole URL, and any key in it.
    throw new TypeError(`${OWNER}: option "url" is relative, but there is no page for it to be relative to`)
  }

  async #connect(signal: AbortSignal): Promise<SdkClient> {
    const { sdkVersion, url } = this.#config
    for (let attempt = 1; ; attempt++) {
      this.#sdk ??= await unlessAborted(loadSdk(sdkVersion), signal)
      signal.throwIfAborted()
      const sdk = this.#sdk
      this.client ??= this.#createClient(sdk)
      const { client } = this
      const transport = this.#createTransport(sdk)
      try {
        await this.#shakeHands(client, transport, signal)
        // A server that was away may have come back with other tools.
        if (this.#hasOpened) this.#onToolsChanged()
        this.#hasOpened = true
        this.listen(client, false)
        return client
      } catch (error) {
        signal.throwIfAborted()
        const fault = faultOf(error, transport)
        const isRefused = fault === 'versionRefused'
        const mayUpgrade = isRefused && url && !sdkVersion && sdk.version === 1
        const newer =
          mayUpgrade &&
          (await unlessAborted(
            loadSdk(2).catch(() => undefined),
            signal,
          ))
        if (newer) {
          this.#sdk = newer
          this.client = undefined
          this.#authProvider = this.#config.authProvider
          attempt = 0
          continue
        }
        // In a page, version 2 takes a blip for a server of the older protocol.
        if (await this.#mayResend(isRefused && sdk.version === 2 ? 'unreachable' : fault, attempt, signal)) continue
        throw this.explain(error, fault, transport)
      }
    }
  }

  async #shakeHands(client: SdkClient, transport: McpTransport, signal: AbortSignal): Promise<void> {
    let isPending = true
    async function connect({ signal, timeout }: SendOptions) {
      try {
        await client.close()
        signal.throwIfAborted()
        await client.connect(transport, { signal, timeout })
        if (signal.aborted && client.transport === transport) await client.close()
      } finally {
        isPending = false
      }
    }
    try {
      await new Clock(this.#limit).run(connect, signal)
    } catch (error) {
      // Version 2 holds no transport until the server has said which protocol it speaks.
      if (isPending || client.transport === transport) transport.close().catch(() => {})
      // A handshake that ends late closes its client, which by then must not be the next one's.
      if (isPending && !this.#hasOpened && this.client === client) this.client = undefined
      throw error
    }
  }

  /** The user's own transport cannot start a second time. */
  async #mayResend(fault: McpFault, attempt: number, signal: AbortSignal): Promise<boolean> {
    return !!this.#config.url && waitToResend(fault, attempt, signal)
  }

  #createTransport(sdk: Sdk): McpTransport {
    const { transport, headers, auth } = this.#config
    if (transport) return transport
    if (auth) {
      const credentials = { clientId: auth.clientId.trim(), clientSecret: auth.clientSecret.trim() }
      this.#authProvider ??= new sdk.ClientCredentialsProvider({ ...credentials, scope: auth.scopes?.join(' ') })
    }
    // The SDK's HTTP transport can start only once.
    return httpTransport(sdk, this.#url as URL, { headers, authProvider: this.#authProvider }, this.secrets)
  }

  #createClient(sdk: Sdk): SdkClient {
    const { applicationVersion: version = '0.0.1', elicitationCallback: elicit, logHandler = log } = this.#config
    const client = new sdk.Client(
      { name: this.#name, version },
      {
        capabilities: elicit ? { elicitation: { form: {}, url: {} } } : {},
        // The SDK's own validator calls `new Function`, which a page's Content Security Policy commonly forbids.
        jsonSchemaValidator: { getValidator: () => (data: unknown) => ({ valid: true, data }) },
        // For version 2. A program of the older protocol may ignore the question of which one it speaks.
        versionNegotiation: { mode: 'auto', probe: 'pid' in (this.#config.transport ?? {}) ? { timeoutMs: 5000 } : {} },
      },
    )
    client.setNotificationHandler(sdk.toolsChanged, this.#onToolsChanged)
    client.setNotificationHandler(sdk.log, ({ params }) => logHandler(this.secrets.redact(params)))
    if (elicit) client.setRequestHandler(sdk.elicit, ({ params }, context) => this.#askUser(elicit, context, params))
    return client
  }

  /** The time that a person takes to answer is not the server's silence. */
  async #askUser(elicit: ElicitationCallback, context: QuestionContext, params: Parameters<ElicitationCallback>[1]) {
    const clocks = [...this.calls]
    for (const clock of clocks) clock.pause()
    try {
      const { mcpReq } = context
      return await elicit(mcpReq ? { signal: mcpReq.signal, requestId: mcpReq.id } : context, params)
    } finally {
      for (const clock of clocks) clock.resume()
    }
  }
}

/** Version 2 of the SDK has these in `mcpReq`. */
type QuestionContext = Parameters<ElicitationCallback>[0] & { mcpReq?: { signal: AbortSignal; id: string | number } }

function log({ level, logger: source, data }: ServerLog): void {
  logger[LOG_LEVELS[level] ?? 'error'](`logger=<${source ?? 'mcp'}>, data=<${JSON.stringify(data)}> | MCP server log`)
}
