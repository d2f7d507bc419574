// The official MCP SDK, an optional peer. Its types are written out as far as Belay uses them, since an app that lacks
// the package has to compile too.
import type { JSONSchema, JSONValue } from '../content/index.js'

/** Any of the SDK's client transports, or one of your own. */
export interface McpTransport {
  start(): Promise<void>
  send(message: never, options?: never): Promise<void>
  close(): Promise<void>
  sessionId?: string | undefined
}

/** What a server says of a tool. */
export interface ToolListing {
  name: string
  description?: string
  inputSchema: JSONSchema
  outputSchema?: JSONSchema
  annotations?: Record<string, JSONValue>
}

export interface ServerVersion {
  name: string
  version: string
  title?: string
}

export type ServerCapabilities = Record<string, Record<string, unknown> | undefined>

type Request = (params?: Record<string, unknown>, options?: object) => Promise<Record<string, unknown>>

/** Part of the SDK's `Client`. For the rest of it, cast to that class. */
export interface SdkClient {
  readonly transport: McpTransport | undefined
  readonly experimental: { tasks: { callToolStream(call: object, schema: undefined, options: object): TaskUpdates } }
  connect(transport: McpTransport): Promise<void>
  close(): Promise<void>
  ping(options?: object): Promise<unknown>
  getServerCapabilities(): ServerCapabilities | undefined
  getServerVersion(): ServerVersion | undefined
  getInstructions(): string | undefined
  listTools(params?: { cursor: string }): Promise<{ tools: ToolListing[]; nextCursor?: string }>
  callTool(call: object, schema?: undefined, options?: object): Promise<JSONValue>
  listResources: Request
  readResource: Request
  listPrompts: Request
  getPrompt: Request
  setRequestHandler(schema: unknown, handler: (request: { params: never }, context: never) => unknown): void
  setNotificationHandler(schema: unknown, handler: (notification: { params: never }) => unknown): void
}

type TaskUpdates = AsyncIterable<{ type: string; result?: JSONValue; error?: Error }>

export interface RpcMessage {
  jsonrpc: '2.0'
  id?: string | number
  method?: string
  params?: { id?: string | number }
  error?: { code: number; message: string }
}

export interface HttpTransport extends McpTransport {
  onmessage?: (message: RpcMessage) => void
  onerror?: (error: Error) => void
}

export interface Sdk {
  Client: new (identity: ServerVersion, options: object) => SdkClient
  StreamableHTTPClientTransport: new (url: URL, options: object) => HttpTransport
  ClientCredentialsProvider: new (options: object) => object
  ElicitRequestSchema: unknown
  LoggingMessageNotificationSchema: unknown
  ToolListChangedNotificationSchema: unknown
}

/** The SDK's code for a request whose connection closed. */
export const CONNECTION_CLOSED = -32000

export async function loadSdk(): Promise<Sdk> {
  // Bundlers take an `await import` that stands directly in a `try` as optional: they bundle the package if it is there,
  // and go on if it is not. Inside `Promise.all`, esbuild would not.
  try {
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js')
    const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js')
    const { ClientCredentialsProvider } = await import('@modelcontextprotocol/sdk/client/auth-extensions.js')
    const schemas = await import('@modelcontextprotocol/sdk/types.js')
    return { ...schemas, Client, StreamableHTTPClientTransport, ClientCredentialsProvider } as unknown as Sdk
  } catch (cause) {
    throw new Error('McpClient could not load "@modelcontextprotocol/sdk". Install it, and build again.', { cause })
  }
}
