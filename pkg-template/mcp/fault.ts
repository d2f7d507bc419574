// What a failure of either version of the SDK means, and what to do about it.
import { toError } from '../base/errors.js'
import { rust } from '../runtime/wasm.js'
import { Silence } from './clock.js'
import { CONNECTION_CLOSED, isSessionless, type McpTransport, PACKAGES, SESSIONLESS_SINCE } from './sdk.js'

export type McpFault =
  | 'silent'
  | 'unreachable'
  /** The connection closed before the answer came. */
  | 'closed'
  | 'sessionEnded'
  | 'versionRefused'
  | 'serverFailed'
  | 'throttled'
  /** Any other HTTP status. */
  | 'refused'
  /** A success that is not MCP, or not whole. */
  | 'unreadable'
  /** A JSON-RPC error. */
  | 'answered'
  | 'other'

/** The fields of both versions' errors. */
type SdkError = Error & { code?: unknown; data?: { status?: number; text?: string; isClosed?: boolean } }

/** What stands in for a reply that will never come. Servers use this code too, so `data` tells it from theirs. */
export const CLOSED = { code: CONNECTION_CLOSED, message: 'Connection closed', data: { isClosed: true } }

const UNSUPPORTED_VERSION = -32022

/** Version 1's code for the wrong type of content, and version 2's for that and for a result of the wrong shape. */
const UNREADABLE: unknown[] = [-1, 'CLIENT_HTTP_UNEXPECTED_CONTENT', 'INVALID_RESULT']

/** `transport` is the one that the request went by, and `isOpen` whether the client still has it. */
export function faultOf(thrown: unknown, transport: McpTransport | undefined, isOpen = true): McpFault {
  if (thrown instanceof Silence) return 'silent'
  const error: SdkError = toError(thrown)
  const { name, code, data } = error
  if (data?.isClosed || code === 'CONNECTION_CLOSED' || (code === CONNECTION_CLOSED && !isOpen)) return 'closed'
  if (code === UNSUPPORTED_VERSION) return 'versionRefused'
  if (name === 'McpError' || name === 'ProtocolError') return 'answered'
  if (isUnreadable(error)) return 'unreadable'

  const status = statusOf(error)
  if (status === undefined)
    return rust().classifyThrown(error, false, false).class === 'other' ? 'other' : 'unreachable'
  if (status === 408 || status >= 500) return 'serverFailed'
  if (status === 429) return 'throttled'
  if (status === 400 && textOf(error).includes(String(UNSUPPORTED_VERSION))) return 'versionRefused'
  // The specification asks for a 404, and many servers follow the SDK's examples, which answer 400.
  const isGone = status === 404 || status === 410 || (status === 400 && /session|initiali[sz]/i.test(textOf(error)))
  return isGone && transport?.sessionId !== undefined ? 'sessionEnded' : 'refused'
}

/** The wrong type of content, JSON that does not parse, or a message that the SDK's schemas refuse. */
function isUnreadable({ name, code, cause }: SdkError): boolean {
  if (code === 'ERA_NEGOTIATION_FAILED') return cause instanceof Error && isUnreadable(cause)
  return UNREADABLE.includes(code) || /SyntaxError|ZodError/.test(name)
}

/** The HTTP status of one of the transport's errors. */
export function statusOf({ name, message, code, data, cause }: SdkError): number | undefined {
  if (name === 'SdkHttpError') return data?.status
  if (message.startsWith('Streamable HTTP error')) return code as number
  return code === 'ERA_NEGOTIATION_FAILED' && cause instanceof Error ? statusOf(cause) : undefined
}

/** The message, with the response's body if it lacks that. */
function textOf({ message, data }: SdkError): string {
  return data?.text && !message.includes(data.text) ? `${message}: ${data.text}` : message
}

export interface Circumstances {
  /** Absent with the user's own transport. */
  url: URL | undefined
  transport: McpTransport | undefined
  sdkVersion: number | undefined
}

const DEEDS: Partial<Record<McpFault, string>> = {
  unreachable: 'could not be reached',
  unreadable: 'answered oddly',
  versionRefused: 'refused the version of the protocol',
}

/** What the server did and what to do, to follow "The MCP server". Nothing, if the error says it best. */
export function describeFault(fault: McpFault, error: Error, circumstances: Circumstances): string | undefined {
  if (fault === 'answered' || fault === 'closed' || fault === 'other') return undefined
  if (error instanceof Silence) {
    const { ms, option } = error.limit
    return `did not answer within the ${option} of ${ms} ms. If it is only slow, raise that option.`
  }
  const deed = DEEDS[fault] ?? `answered HTTP ${statusOf(error)}`
  return `${deed} (${textOf(error).replace(/\s+/g, ' ').slice(0, 300)}). ${remedy(fault, error, circumstances)}`
}

function remedy(fault: McpFault, error: Error, { url, transport, sdkVersion }: Circumstances): string {
  const status = statusOf(error)
  const isPage = globalThis.location !== undefined
  const isCrossOrigin = isPage && url?.origin !== location.origin
  if (fault === 'unreachable') {
    return `Check the URL${isPage ? ", that the server is up, and that its CORS rules and the page's CSP allow it" : ', and that the server is up'}.`
  }
  if (fault === 'sessionEnded') {
    const next = url ? 'The next request opens a new one' : 'Only an McpClient with a "url" can open a new one'
    return `It has ended the session. ${next}.`
  }
  if (fault === 'versionRefused') {
    if (sdkVersion === 1) return `For the newer protocol, install "${PACKAGES[2]}" and set "sdkVersion" to 2.`
    // Version 2 falls back on the older protocol when its first request is blocked.
    if (isCrossOrigin && textOf(error).includes(SESSIONLESS_SINCE)) {
      return 'A request in the newer protocol did not get through. Check that its CORS rules allow the Mcp-Method, Mcp-Name and Mcp-Protocol-Version headers.'
    }
    return `Update "${PACKAGES[2]}".`
  }
  if (fault === 'serverFailed' || fault === 'throttled') return 'Try again later.'
  if (status === 401 || status === 403) {
    return url ? 'Check "headers", "auth" or "authProvider".' : "Check the transport's credentials."
  }
  // Until the handshake, the URL is in doubt. After it, the server refuses this request in particular.
  if (transport?.protocolVersion === undefined) {
    return 'Check that the URL is its Streamable HTTP endpoint, which often ends in /mcp.'
  }
  const lacksSession = status === 400 && transport.sessionId === undefined && !isSessionless(transport.protocolVersion)
  return lacksSession && isCrossOrigin
    ? "Check that the server's CORS rules expose the Mcp-Session-Id header."
    : 'Its log may say more.'
}
