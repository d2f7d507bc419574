import * as is from '../base/options.js'
import { endpointRule, headersRule } from '../models/connection.js'
import { listRules, type McpListToolsOptions } from './listing.js'
import type { McpTransport } from './sdk.js'

/** `failed` is only reached with `continueOnError`. */
export type McpConnectionState = 'disconnected' | 'connected' | 'failed'

/** For OAuth's client credentials grant. A page cannot keep the secret from its visitors. */
export interface McpClientCredentials {
  clientId: string
  clientSecret: string
  scopes?: string[]
}

export interface TasksConfig {
  /** How long each request about a task may take. The default is 60,000 ms. */
  ttl?: number
  /** How long the whole task may take. The default is 300,000 ms. */
  pollTimeout?: number
}

export interface ElicitationContext {
  /** Aborts if the server withdraws its question. */
  signal: AbortSignal
  requestId: string | number
}

/** A server's question to the user: a form to fill in, or a page to visit. */
export type ElicitationRequest = { message: string } & (
  | { mode?: 'form'; requestedSchema: { type: 'object'; properties: Record<string, object>; required?: string[] } }
  | { mode: 'url'; url: string; elicitationId: string }
)

export type ElicitationCallback = (
  context: ElicitationContext,
  params: ElicitationRequest,
) => Promise<{ action: 'accept' | 'decline' | 'cancel'; content?: Record<string, unknown> | undefined }>

export interface ServerLog {
  level: 'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency'
  logger?: string | undefined
  data: unknown
}

export interface McpClientOptions extends McpListToolsOptions {
  /** The name that the server is told. The default is `belay-agents`. */
  applicationName?: string
  /** The version that the server is told. The default is `0.0.1`. */
  applicationVersion?: string
  /** If the server cannot be reached, logs a warning and offers no tools, in place of failing. */
  continueOnError?: boolean
  /** How long a tool call may go with no answer and no progress. The default is 60,000 ms, and `Infinity` is allowed. */
  timeoutMs?: number
  /** How long the server may take over anything else, such as connecting or listing. The default is 10,000 ms. */
  connectTimeoutMs?: number
  /** Which SDK to use if the app has both. The default is 1, and then 2 for a server that refuses the older protocol. */
  sdkVersion?: 1 | 2
  /** Answers a server's questions to the user. Without it, the server is told that it cannot ask. */
  elicitationCallback?: ElicitationCallback
  /** Takes the server's log messages. By default they go to Belay's logger. */
  logHandler?: (params: ServerLog) => void
  /** Runs tools as MCP tasks where the server offers that. Only version 1 of the SDK can. */
  tasksConfig?: TasksConfig
  /** Accepted, and not needed: Belay sends no trace context to a server. */
  disableMcpInstrumentation?: boolean
}

export interface McpClientConfig extends McpClientOptions {
  /** A Streamable HTTP endpoint, absolute or relative to the page. Give this or `transport`. */
  url?: string | URL
  /** A transport of the MCP SDK, in place of `url`. */
  transport?: McpTransport
  /** Sent with each request to `url`, but for those that are `undefined`. */
  headers?: Record<string, string | undefined>
  /** Gets tokens for `url` with a client's id and secret. */
  auth?: McpClientCredentials
  /** The MCP SDK's `OAuthClientProvider`, in place of `auth`. */
  authProvider?: object
}

export const OWNER = 'McpClient'

export const timeoutRule: is.Rule = {
  expects: 'a positive number',
  accepts: (value) => typeof value === 'number' && value > 0,
}

export function checkConfig(config: McpClientConfig): void {
  const credentials = { clientId: is.text, clientSecret: is.text, scopes: is.listOf(is.text) }
  // A URL object is held to the same rule as its text.
  is.checkOptions(OWNER, config?.url instanceof URL ? { ...config, url: config.url.href } : config, {
    ...listRules(),
    url: is.either(endpointRule, is.instanceOf(URL, 'a URL')),
    transport: { expects: 'an MCP transport', accepts: (value) => is.isObject(value) && 'start' in value },
    headers: headersRule,
    auth: is.secret(is.shape(credentials, ['clientId', 'clientSecret'])),
    authProvider: is.object,
    applicationName: is.text,
    applicationVersion: is.text,
    continueOnError: is.boolean,
    timeoutMs: timeoutRule,
    connectTimeoutMs: timeoutRule,
    sdkVersion: is.oneOf(1, 2),
    elicitationCallback: is.function,
    logHandler: is.function,
    tasksConfig: is.shape({ ttl: is.positiveInteger, pollTimeout: is.positiveInteger }),
    disableMcpInstrumentation: is.boolean,
    command: is.refused('pass a "url", or in Node the MCP SDK\'s StdioClientTransport as "transport"'),
  })
  const { url, transport, headers, auth, authProvider } = config ?? {}
  if (!url === !transport) throw new TypeError(`${OWNER}: give exactly one of the options "url" and "transport"`)
  if (auth && authProvider) throw new TypeError(`${OWNER}: give only one of the options "auth" and "authProvider"`)
  if (transport && (headers || auth || authProvider)) {
    throw new TypeError(`${OWNER}: "headers", "auth" and "authProvider" need "url". Give them to the transport instead`)
  }
}
