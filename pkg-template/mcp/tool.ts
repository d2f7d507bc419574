import { anySignal } from '../base/abort.js'
import { decodeBase64 } from '../base/base64.js'
import { toError } from '../base/errors.js'
import { warnOnce } from '../base/logging.js'
import type { JSONValue } from '../content/json.js'
import type { ImageFormat } from '../content/media.js'
import { ToolResultBlock } from '../content/tool-result.js'
import type { ToolSpec } from '../content/tool-spec.js'
import { errorResult, Tool, type ToolContext, ToolStreamEvent, type ToolStreamGenerator } from '../contract/tool.js'
import type { ToolListing } from './sdk.js'

/** It gets the tool under the name that the agent would know it by. */
export type McpToolFilterCallback = (tool: McpTool) => boolean

/** A string is the server's name for a tool, and a `RegExp` has to match from the start of that name. */
export type McpToolMatcher = string | RegExp | McpToolFilterCallback

export interface McpToolFilters {
  /** If given, only tools that match one of these are offered. */
  allowed?: McpToolMatcher[]
  /** Tools that match one of these are not offered, even if they are allowed. */
  rejected?: McpToolMatcher[]
}

export interface McpCallToolOptions {
  /** Stops the wait, and tells the server to stop. */
  signal?: AbortSignal
  /** Takes the place of the client's own. */
  timeoutMs?: number
  onProgress?: (progress: McpProgress) => void
}

/** How far a call has come. It is the `data` of each `ToolStreamEvent` of an MCP tool. */
export interface McpProgress {
  progress: number
  total?: number
  message?: string
}

/** What a tool needs of its client. */
export interface Caller {
  callTool(tool: McpTool, args: JSONValue, options: McpCallToolOptions): Promise<JSONValue>
}

/** An item of a result's `content`, or the `resource` in one. */
interface Content {
  type?: string
  text?: string
  mimeType?: string
  data?: string
  blob?: string
  resource?: Content
}

interface CallResult {
  content?: Content[]
  structuredContent?: JSONValue
  isError?: boolean
}

/** The protocol's code for "the user has to visit a page first". */
const URL_ELICITATION_REQUIRED = -32042

const CANCELLED = 'Error: The call was cancelled, and its outcome is unknown.'

/** A tool of an MCP server, or of a page with WebMCP. */
export class McpTool extends Tool {
  readonly name: string
  readonly description: string
  readonly toolSpec: ToolSpec
  /** @internal What the server says of it, under the server's name for it. */
  readonly listing: ToolListing
  /** @internal */
  readonly client: Caller

  /** @internal */
  constructor(client: Caller, listing: ToolListing, agentName: string) {
    super()
    const { name, description, inputSchema, outputSchema, annotations = {} } = listing
    this.client = client
    this.listing = listing
    this.name = agentName
    this.description = description || `Tool which performs ${name}`
    this.toolSpec = {
      name: this.name,
      description: this.description,
      inputSchema,
      ...(outputSchema && { outputSchema }),
      ...(Object.keys(annotations).length > 0 && { annotations }),
    }
  }

  async *stream({ toolUse: { toolUseId, input }, cancelSignal }: ToolContext): ToolStreamGenerator {
    const abandoned = new AbortController()
    const signal = anySignal(abandoned.signal, cancelSignal)
    try {
      const call = (onProgress: OnProgress) => this.client.callTool(this, input, { signal, onProgress })
      const result = (yield* withProgress(call)) as CallResult
      const status = result.isError ? 'error' : 'success'
      return ToolResultBlock.fromJSON({ toolResult: { toolUseId, status, content: contentOf(result) } })
    } catch (thrown) {
      const error: Error & { code?: unknown; data?: unknown } = toError(thrown)
      // "Aborted" alone reads as if nothing had happened, and the model would make the call again.
      if (signal.aborted && thrown === signal.reason) return errorResult(toolUseId, CANCELLED, error)
      const pages = error.code === URL_ELICITATION_REQUIRED ? ` ${JSON.stringify(error.data)}` : ''
      return errorResult(toolUseId, `Error: ${error.message}${pages}`, error)
    } finally {
      abandoned.abort()
    }
  }

  /** @internal A server's tool never keeps out one of the app's own. */
  override givesWayTo(other: Tool): boolean {
    if (other instanceof McpTool) return false
    warnOfClash(this)
    return true
  }
}

export function warnOfClash({ name }: McpTool): void {
  warnOnce(
    `The MCP tool "${name}" was left out, since the agent has another of that name. Set a "prefix" to have both.`,
  )
}

type OnProgress = (progress: McpProgress) => void

/** Yields the progress that `call` reports, and returns its result. A slow reader does not hold up the call. */
async function* withProgress<T>(call: (onProgress: OnProgress) => Promise<T>): AsyncGenerator<ToolStreamEvent, T> {
  const reports: McpProgress[] = []
  let hasEnded = false
  let wake = () => {}
  const result = call((progress) => {
    reports.push(progress)
    wake()
  })
  const end = () => {
    hasEnded = true
    wake()
  }
  result.then(end, end)
  for (;;) {
    const data = reports.shift()
    if (data) yield new ToolStreamEvent({ data })
    else if (hasEnded) return result
    else {
      await new Promise<void>((resolve) => {
        wake = resolve
      })
    }
  }
}

function contentOf({ content = [], structuredContent, isError }: CallResult) {
  if (content.length > 0) return content.map(blockOf)
  if (structuredContent !== undefined) return [{ json: structuredContent }]
  return [
    { text: isError ? 'The tool failed with no output.' : 'Tool execution completed successfully with no output.' },
  ]
}

/** It must not throw: the tool has run, and a model that is told of an error would run it again. */
function blockOf(item: Content) {
  const { text, mimeType, data, blob = data } = item.resource ?? item
  if (typeof text === 'string') return { text }
  if (typeof blob !== 'string') return { json: item as JSONValue }
  const format = /^image\/(png|jpe?g|gif|webp)\b/.exec(String(mimeType).toLowerCase())?.[1] as ImageFormat | undefined
  const bytes = format && bytesOf(blob)
  if (bytes) return { image: { format, source: { bytes } } }
  // As base64 it would tell the model nothing, and could fill its context.
  warnOnce(`An MCP tool gave ${mimeType || 'binary'} content, which a tool result cannot hold, so it was left out.`)
  return { text: `(${mimeType || 'Binary'} content, which cannot be shown.)` }
}

function bytesOf(base64: string): Uint8Array | undefined {
  try {
    return decodeBase64(base64)
  } catch {
    return undefined
  }
}
