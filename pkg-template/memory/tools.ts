import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import type { JSONSchema, JSONValue } from '../content/json.js'
import type { Tool } from '../contract/tool.js'
import { FunctionTool } from '../tools/function-tool.js'
import { readInput } from '../tools/own-input.js'
import type {
  MemoryAddOptions,
  MemoryAddToolConfig,
  MemoryEntry,
  MemorySearchOptions,
  MemoryStore,
  MemoryToolConfig,
} from './types.js'

interface Memories {
  search(query: string, options: MemorySearchOptions): Promise<MemoryEntry[]>
  add(content: string, options: MemoryAddOptions): Promise<void>
}

const SEARCH =
  'Looks up what was noted in earlier conversations, such as facts about the user, preferences and decisions.'
const ADD = 'Notes facts that will matter in later conversations. Write each so that it makes sense alone.'

export function searchTool(memories: Memories, stores: MemoryStore[], config: MemoryToolConfig): Tool {
  const { name = 'search_memory', description = SEARCH } = config
  return new FunctionTool({
    name,
    description: description + listOf(stores),
    inputSchema: schemaOf('query', {
      query: { type: 'string', description: 'Words that the notes are likely to have.' },
      maxSearchResults: { type: 'number', description: 'The most results from each store.' },
    }),
    idempotent: true,
    async callback(input) {
      const rules = { query: is.required(is.string), maxSearchResults: is.positiveInteger }
      const { query, ...options } = readWithStores<MemorySearchOptions & { query: string }>(name, input, rules)
      const found = await memories.search(query, { ...options, stores: chosen(stores, options.stores) })
      return found.map(({ content, storeName, metadata }) => ({
        content,
        storeName,
        ...(metadata && { metadata }),
      })) as JSONValue
    },
  })
}

export function addTool(memories: Memories, stores: MemoryStore[], config: MemoryAddToolConfig): Tool {
  const { name = 'add_memory', description = ADD, waitForWrites = true } = config
  return new FunctionTool({
    name,
    description: description + listOf(stores),
    inputSchema: schemaOf('entries', {
      entries: { minItems: 1, type: 'array', items: { type: 'string' }, description: 'One fact in each.' },
    }),
    async callback(input): Promise<JSONValue> {
      const rules = { entries: is.required(is.listOf(is.text)) }
      const { entries, stores: asked } = readWithStores<{ entries: string[]; stores?: string[] }>(name, input, rules)
      if (entries.length === 0) throw new TypeError(`${name}: "entries" must have at least one entry`)
      const options = { stores: chosen(stores, asked) }
      const writes = Promise.allSettled(entries.map((entry) => memories.add(entry, options)))
      if (!waitForWrites) return { accepted: entries.length }
      const failures = (await writes).flatMap((write, index) =>
        write.status === 'rejected' ? `Entry ${index + 1}: ${write.reason.message}` : [],
      )
      if (failures.length > 0) throw new Error(failures.join('\n'))
      return { stored: entries.length }
    },
  })
}

function schemaOf(required: string, properties: Record<string, JSONSchema>): JSONSchema {
  const stores: JSONSchema = { type: 'array', items: { type: 'string' }, description: 'Names. Leave it out for all.' }
  return { type: 'object', properties: { ...properties, stores }, required: [required], additionalProperties: false }
}

function listOf(stores: MemoryStore[]): string {
  const lines = stores.map(({ name, description }) => `\n- ${name}${description ? `: ${description}` : ''}`)
  return `\n\nThe stores:${lines.join('')}`
}

function readWithStores<T>(tool: string, input: unknown, own: Record<string, is.Rule>): T {
  return readInput(tool, input, { ...own, stores: is.listOf(is.string) })
}

function chosen(stores: MemoryStore[], asked: string[] = []): string[] {
  const offered = stores.map(({ name }) => name)
  if (asked.length === 0) return offered
  const known = asked.filter((name) => offered.includes(name))
  if (known.length === 0) throw new Error(`There is no such store. The stores are: ${offered.join(', ')}`)
  if (known.length < asked.length) logger.warn('the model named a memory store that its tool does not have')
  return known
}
