// Reads a server's list of tools, a page at a time.

import { warnOnce } from '../base/logging.js'
import type { Send } from './connection.js'
import { faultOf } from './fault.js'
import { usable } from './listing.js'
import { ANYTHING, type SdkClient, type ToolListing } from './sdk.js'

const MAX_PAGES = 200
const METHOD_NOT_FOUND = -32601

interface Page {
  tools?: unknown
  nextCursor?: unknown
}

/** Every page's tools, each once. */
export async function listEveryPage(client: SdkClient, send: Send): Promise<ToolListing[]> {
  if (!client.getServerCapabilities()?.tools) return []
  const listings = new Map<string, ToolListing>()
  const cursors = new Set<unknown>()
  let cursor: unknown
  do {
    cursors.add(cursor)
    const { tools, nextCursor } = await readPage(client, send, cursor)
    for (const listing of Array.isArray(tools) ? tools.flatMap(usable) : []) {
      if (!listings.has(listing.name)) listings.set(listing.name, listing)
    }
    cursor = nextCursor || undefined
  } while (!cursors.has(cursor) && cursors.size < MAX_PAGES)
  if (cursor !== undefined && listings.size === 0) {
    throw new Error(`An MCP server's list has no tool, and no end within ${MAX_PAGES} pages.`)
  }
  if (!cursors.has(cursor)) warnOnce(`Only the first ${MAX_PAGES} pages of an MCP server's tools were read.`)
  return [...listings.values()]
}

async function readPage(client: SdkClient, send: Send, cursor: unknown): Promise<Page> {
  // The SDK's own schema refuses a whole page for one odd tool.
  const request = { method: 'tools/list', ...(cursor !== undefined && { params: { cursor } }) }
  // In the newer protocol the SDK checks a page before any schema is asked, unless told that the caller will.
  const checkAgain = client.acceptResultType?.(request.method, 'complete')
  try {
    return await send((options) => client.request(request, ANYTHING, options))
  } catch (error) {
    if ((error as { code?: unknown })?.code === METHOD_NOT_FOUND) return {}
    if (cursor === undefined || faultOf(error, client.transport, !!client.transport) !== 'answered') throw error
    warnOnce('An MCP server refused a later page of its tools, so only the earlier pages were read.')
    return {}
  } finally {
    checkAgain?.()
  }
}
