// A server's or a page's list of tools, made into one that an agent can take. One odd entry costs no other tool.

import { warnOnce } from '../base/logging.js'
import * as is from '../base/options.js'
import type { JSONSchema } from '../content/json.js'
import type { ToolRegistry } from '../contract/tool-registry.js'
import type { ToolListing } from './sdk.js'
import { type Caller, McpTool, type McpToolFilters, type McpToolMatcher, warnOfClash } from './tool.js'

export interface McpListToolsOptions {
  /** The agent knows each tool as `prefix_name`. */
  prefix?: string | undefined
  toolFilters?: McpToolFilters | undefined
}

const MAX_NAME_LENGTH = 64

/** The entry with its flaws mended, or nothing if it cannot be a tool. */
export function usable(entry: unknown): ToolListing[] {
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

/** The tools that pass the filters, under names that models allow. */
export function toolsOf(
  caller: Caller,
  listings: ToolListing[],
  { prefix, toolFilters }: McpListToolsOptions,
): McpTool[] {
  const names = agentNames(
    listings.map(({ name }) => name),
    prefix,
  )
  return listings
    .map((listing) => new McpTool(caller, listing, names.get(listing.name) ?? listing.name))
    .filter((tool) => passes(tool, toolFilters))
}

/** Puts `tools` in place of the caller's earlier ones. None takes the place of a tool that the agent has from elsewhere. */
export function replaceTools(registry: ToolRegistry, caller: Caller, tools: McpTool[]): void {
  for (const tool of registry.list()) if (tool instanceof McpTool && tool.client === caller) registry.remove(tool.name)
  for (const tool of tools) {
    try {
      registry.add(tool)
    } catch {
      warnOfClash(tool)
    }
  }
}

export function listRules(): Record<string, is.Rule> {
  const matchers = is.listOf(is.either(is.text, is.instanceOf(RegExp, 'a RegExp'), is.function))
  return { prefix: is.string, toolFilters: is.shape({ allowed: matchers, rejected: matchers }) }
}

function passes(tool: McpTool, { allowed, rejected }: McpToolFilters = {}): boolean {
  const matches = (matcher: McpToolMatcher) => {
    if (typeof matcher === 'function') return matcher(tool)
    return typeof matcher === 'string' ? matcher === tool.listing.name : tool.listing.name.search(matcher) === 0
  }
  return (allowed?.some(matches) ?? true) && !rejected?.some(matches)
}

/**
 * The agent's name for each of the server's. MCP allows dots and 128 characters, and models do not, so two names can
 * become one. Which keeps it does not depend on the list's order: a stored call has to mean the same tool after a reload.
 */
function agentNames(serverNames: string[], prefix: string | undefined): Map<string, string> {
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
