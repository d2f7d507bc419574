// A server's list of tools, made into one that an agent can take. One odd entry costs no other tool.

import { warnOnce } from '../base/logging.js'
import * as is from '../base/options.js'
import type { JSONSchema } from '../content/json.js'
import type { Send } from './connection.js'
import { faultOf } from './fault.js'
import type { SdkClient, ToolListing } from './sdk.js'

const MAX_PAGES = 200
const MAX_NAME_LENGTH = 64
const METHOD_NOT_FOUND = -32601

/** A schema that takes anything, in the form of each version of the SDK. Theirs refuse a whole page for one odd tool. */
const ANYTHING = {
  safeParse: (data: unknown) => ({ success: true, data }),
  '~standard': { version: 1, vendor: 'belay', validate: (value: unknown) => ({ value }) },
}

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

function usable(entry: unknown): ToolListing[] {
  const { name, description, inputSchema, outputSchema, annotations, execution } = is.isObject(entry) ? entry : {}
  const schema = tidy(inputSchema)
  const hasName = typeof name === 'string' && name !== ''
  if (!hasName || ![schema.type ?? 'object'].flat().includes('object')) {
    warnOnce(`An MCP tool was left out, since ${hasName ? `the input of "${name}" is no object` : 'it has no name'}.`)
    return []
  }
  const listing = {
    name,
    inputSchema: schema,
    ...(is.text.accepts(description) && { description }),
    ...(is.isObject(outputSchema) && { outputSchema }),
    ...(is.isObject(annotations) && { annotations }),
    ...(is.isObject(execution) && { execution }),
  }
  return [listing as ToolListing]
}

/** Go writes `null` for a missing keyword, and PHP `[]` for an empty object. Providers refuse both. */
function tidy(schema: unknown): JSONSchema {
  const keywords = Object.entries(is.isObject(schema) ? schema : {})
    .filter(([, value]) => value !== null)
    .map(([keyword, value]) => [keyword, keyword === 'properties' && Array.isArray(value) ? {} : value])
  return keywords.length > 0 ? Object.fromEntries(keywords) : { type: 'object' }
}

/**
 * The agent's name for each of the server's. MCP allows dots and 128 characters, and models do not, so two names can
 * become one. Which keeps it does not depend on the list's order: a stored call has to mean the same tool after a reload.
 */
export function agentNames(serverNames: string[], prefix: string | undefined): Map<string, string> {
  const isChanged = (name: string) => Number(cleaned(name) !== name)
  const names = new Map<string, string>()
  const taken = new Set<string>()
  for (const serverName of [...serverNames].sort().sort((a, b) => isChanged(a) - isChanged(b))) {
    const plain = cleaned(prefix ? `${prefix}_${serverName}` : serverName)
    let name = plain
    // The registry takes `-` and `_` for the same.
    while (taken.has(name.replaceAll('-', '_'))) {
      const suffix = `_${hash(name + serverName)}`
      name = plain.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix
    }
    taken.add(name.replaceAll('-', '_'))
    names.set(serverName, name)
  }
  return names
}

function cleaned(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH)
}

function hash(text: string): string {
  let sum = 0
  for (let at = 0; at < text.length; at++) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) >>> 0
  return sum.toString(36)
}
