// Both versions of the official MCP SDK, each an optional peer. Their types are written out as far as Belay uses them,
// since an app that lacks the packages has to compile too.
import type { JSONSchema, JSONValue } from '../content/json.js'

/** Any of the SDK's client transports, or one of your own. */
export interface McpTransport {
  start(): Promise<void>
  send(message: never, options?: never): Promise<void>
  close(): Promise<void>
  sessionId?: string | undefined
  /** @internal Known once the handshake is done. */
  readonly protocolVersion?: string | undefined
}

/** What a server says of a tool. */
export interface ToolListing {
  name: string
  description?: string
  inputSchema: JSONSchema
  outputSchema?: JSONSchema
  annotations?: Record<string, JSONValue>
  execution?: { taskSupport?: string }
}

export interface ServerVersion {
  name: string
  version: string
  title?: string
}

export type ServerCapabilities = Record<string, Record<string, unknown> | undefined>

type SdkMethod = (params?: Record<string, unknown>, options?: object) => Promise<Record<string, unknown>>

/** Part of the SDK's `Client`. For the rest of it, cast to that class. */
export interface SdkClient {
  readonly transport: McpTransport | undefined
  /** Only in version 1. */
  readonly experimental: { tasks: { callToolStream(call: object, schema: undefined, options: object): TaskUpdates } }
  connect(transport: McpTransport, options?: object): Promise<void>
  close(): Promise<void>
  ping(options?: object): Promise<unknown>
  getServerCapabilities(): ServerCapabilities | undefined
  getServerVersion(): ServerVersion | undefined
  getInstructions(): string | undefined
  listTools(params?: { cursor: string }): Promise<{ tools: ToolListing[]; nextCursor?: string }>
  /** Version 1 takes the options third, and version 2 second. */
  callTool(call: object, second?: object, third?: object): Promise<JSONValue>
  request(request: object, schema: object, options?: object): Promise<Record<string, unknown>>
  listResources: SdkMethod
  readResource: SdkMethod
  listPrompts: SdkMethod
  getPrompt: SdkMethod
  setRequestHandler(schema: unknown, handler: (request: { params: never }, context: never) => unknown): void
  setNotificationHandler(schema: unknown, handler: (notification: { params: never }) => unknown): void
  // Only in version 2.
  getNegotiatedProtocolVersion?(): string | undefined
  discover?(options?: object): Promise<unknown>
  listen?(filter: object): Promise<{ closed: Promise<unknown> }>
  acceptResultType?(method: string, resultType: string): () => void
}

type TaskUpdates = AsyncIterable<{ type: string; task?: { status: string }; result?: JSONValue; error?: Error }>

export interface RpcMessage {
  jsonrpc: '2.0'
  id?: string | number
  method?: string
  params?: { requestId?: string | number }
  error?: { code: number; message: string }
}

export interface HttpTransport extends McpTransport {
  onmessage?: (message: RpcMessage) => void
  onerror?: (error: Error) => void
}

export interface Sdk {
  version: 1 | 2
  Client: new (identity: ServerVersion, options: object) => SdkClient
  StreamableHTTPClientTransport: new (url: URL, options: object) => HttpTransport
  ClientCredentialsProvider: new (options: object) => object
  // What each handler is set under: a schema in version 1, and a method's name in version 2.
  elicit: unknown
  log: unknown
  toolsChanged: unknown
}

/** Version 1's code for a request whose connection closed. */
export const CONNECTION_CLOSED = -32000

/** @internal A schema that takes anything, in the form of each version of the SDK. */
export const ANYTHING = {
  safeParse: (data: unknown) => ({ success: true, data }),
  '~standard': { version: 1, vendor: 'belay', validate: (value: unknown) => ({ value }) },
}

export const PACKAGES = { 1: '@modelcontextprotocol/sdk', 2: '@modelcontextprotocol/client' }

/** The first version of the protocol with no handshake and no sessions. Only version 2 of the SDK speaks it. */
export const SESSIONLESS_SINCE = '2026-07-28'

export function isSessionless(protocolVersion = ''): boolean {
  return protocolVersion >= SESSIONLESS_SINCE
}

/** With no version named, version 1 comes first: an app that uses it may get the other with some dependency. */
export async function loadSdk(version?: 1 | 2): Promise<Sdk> {
  const first = await (version === 2 ? loadVersion2() : loadVersion1())
  const loaded = 'cause' in first && !version ? await loadVersion2() : first
  if (!('cause' in loaded)) return loaded
  const advice = version ? 'Install it' : `Install it or its version 2, "${PACKAGES[2]}"`
  const cause = 'cause' in first && first !== loaded ? new AggregateError([first.cause, loaded.cause]) : loaded.cause
  throw new Error(`McpClient could not load "${PACKAGES[version ?? 1]}". ${advice}, and build again.`, { cause })
}

// Bundlers take an `await import` that stands directly in a `try` as optional: they bundle the package if it is there,
// and go on if it is not. Inside `Promise.all`, esbuild would not.

async function loadVersion1(): Promise<Sdk | { cause: unknown }> {
  try {
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js')
    const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js')
    const { ClientCredentialsProvider } = await import('@modelcontextprotocol/sdk/client/auth-extensions.js')
    const schemas = await import('@modelcontextprotocol/sdk/types.js')
    return {
      version: 1,
      Client,
      StreamableHTTPClientTransport,
      ClientCredentialsProvider,
      elicit: schemas.ElicitRequestSchema,
      log: schemas.LoggingMessageNotificationSchema,
      toolsChanged: schemas.ToolListChangedNotificationSchema,
    } as unknown as Sdk
  } catch (cause) {
    return { cause }
  }
}

async function loadVersion2(): Promise<Sdk | { cause: unknown }> {
  try {
    const { Client, StreamableHTTPClientTransport, ClientCredentialsProvider } = await import(
      '@modelcontextprotocol/client'
    )
    return {
      version: 2,
      Client,
      StreamableHTTPClientTransport,
      ClientCredentialsProvider,
      elicit: 'elicitation/create',
      log: 'notifications/message',
      toolsChanged: 'notifications/tools/list_changed',
    } as unknown as Sdk
  } catch (cause) {
    return { cause }
  }
}
