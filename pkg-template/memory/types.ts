import type { JSONValue } from '../content/json.js'
import type { ContentBlockData, MessageData } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import type { Tool } from '../contract/tool.js'
import type { Model } from '../models/model.js'
import type { InjectionConfig } from './injection.js'
import type { ExtractionTrigger } from './triggers.js'

export interface MemoryEntry {
  content: string
  /** The manager fills this in. */
  storeName?: string
  metadata?: Record<string, JSONValue>
}

export interface SearchOptions {
  /** For each store. */
  maxSearchResults?: number
}

export interface AddMessagesContext {
  /** One for each message. They rise, start at 0 for each agent, and stay the same if the messages are given again. */
  readonly sequenceNumbers?: readonly number[]
}

export interface MemoryStoreConfig {
  /** Unique among a manager's stores. The model sees it. */
  readonly name: string
  /** Tells the model what the store holds. */
  readonly description?: string
  /** Used when a search gives none. */
  readonly maxSearchResults?: number
  /** Whether a manager may add to it. */
  readonly writable?: boolean
  /** Draws memories from conversations. `true` does so after every fifth invocation. The default is false. */
  readonly extraction?: boolean | ExtractionConfig
}

/** Where memories are kept. A writable one needs `add` or `addMessages`. */
export interface MemoryStore extends MemoryStoreConfig {
  readonly writable: boolean
  /** Best first. */
  search(query: string, options?: SearchOptions): Promise<MemoryEntry[]>
  add?(content: string, metadata?: Record<string, JSONValue>): Promise<unknown>
  /** For a service that draws its own memories from messages. */
  addMessages?(messages: MessageData[], context?: AddMessagesContext): Promise<unknown>
  /** Called when an agent starts. If it fails, it is called again before the store is next used. */
  initialize?(): Promise<void>
  /** Tools that the agent gets beside the manager's own. */
  getTools?(): Tool[]
}

export interface MemorySearchOptions extends SearchOptions {
  /** By name. The default is all of them. */
  stores?: string[]
}

export interface MemoryAddOptions {
  metadata?: Record<string, JSONValue>
  /** By name. The default is all that are writable. */
  stores?: string[]
}

export interface MemoryToolConfig {
  name?: string
  description?: string
}

export interface MemoryAddToolConfig extends MemoryToolConfig {
  /** The stores that the model may add to. The default is all that are writable. */
  stores?: (string | MemoryStore)[]
  /** With false, the tool answers at once and a failure is only logged. The default is true. */
  waitForWrites?: boolean
}

export interface MemoryInjectionConfig extends InjectionConfig {
  /** The default is 5. */
  maxEntries?: number
  /** What to search for. The default is the user's new text or, after a tool, the last reply's. */
  query?: (context: { messages: MessageData[] }) => string | undefined
  /** The default is a `<memory>` element, with its content escaped. */
  format?: (context: { entries: MemoryEntry[] }) => string
}

export interface MemoryManagerConfig {
  stores: MemoryStore[]
  /** The `search_memory` tool. The default is true. */
  searchToolConfig?: MemoryToolConfig | boolean
  /** The `add_memory` tool. The default is false. */
  addToolConfig?: MemoryAddToolConfig | boolean
  /** Adds the memories that match to a request, and never to the history. The default is true. */
  injection?: boolean | MemoryInjectionConfig
}

type KeysOfEach<Union> = Union extends unknown ? keyof Union : never

export type MemoryContentBlockType = KeysOfEach<ContentBlockData>

export interface MemoryMessageFilter {
  exclude: MemoryContentBlockType[]
}

export interface ExtractionResult {
  content: string
  metadata?: Record<string, JSONValue>
}

export interface ExtractorContext {
  /** The agent's model. */
  defaultModel?: Model
  /** @internal Lends its retry strategies, and is charged for the call. */
  agent?: LocalAgent
}

/** Turns messages into memories. */
export interface Extractor {
  extract(messages: MessageData[], context?: ExtractorContext): Promise<ExtractionResult[]>
}

export interface ExtractionConfig {
  /** The default is every fifth invocation. */
  trigger?: ExtractionTrigger | ExtractionTrigger[]
  /** The default is none for a store that has `addMessages`, and a `ModelExtractor` for any other. */
  extractor?: Extractor
  /** The default leaves out tool calls and their results. */
  filter?: MemoryMessageFilter
}
