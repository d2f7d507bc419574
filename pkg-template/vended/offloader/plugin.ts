import { cut } from '../../base/cut.js'
import { DefaultNotConfiguredError } from '../../base/errors.js'
import { logger } from '../../base/logging.js'
import * as is from '../../base/options.js'
import { Unproxied } from '../../base/unproxied.js'
import { TextBlock } from '../../content/blocks.js'
import { Message } from '../../content/message.js'
import { ToolResultBlock, type ToolResultContent } from '../../content/tool-result.js'
import type { LocalAgent, Plugin } from '../../contract/agent.js'
import { AfterToolCallEvent, BeforeModelCallEvent } from '../../contract/events.js'
import type { Tool } from '../../contract/tool.js'
import type { Sandbox } from '../../sandbox/sandbox.js'
import { retrievalSchema, searchLines } from '../../search/lines.js'
import { parentStorage } from '../../session/parent-storage.js'
import { namespace } from '../../storage/namespace.js'
import { type Storage, storageRule } from '../../storage/storage.js'
import { ZodTool } from '../../tools/zod-tool.js'
import { fromStored, storedText, textOf, toStored } from './blocks.js'
import { evictionRule, InMemoryStorage, type Storage as OffloaderStorage, onKeys } from './storage.js'

export interface ContextOffloaderConfig {
  /** The default is the agent's `storage`, or else the session's, or else memory. */
  storage?: Storage | OffloaderStorage
  /** A result with more is offloaded. The default is 2,500. */
  maxResultTokens?: number
  /** How much of its start stays in the history. The default is 1,000. */
  previewTokens?: number
  /** Whether the model gets `retrieve_offloaded_content`. The default is true. */
  includeRetrievalTool?: boolean
  /** Deletes what has not been used for so many of the agent's cycles. The default is 20, and `null` is never. */
  evictAfterCycles?: number | null
}

/** Where one agent's results are, and the cycle in which each reference was last used. */
interface Offloaded {
  readonly storage: OffloaderStorage
  readonly usedAt: Map<string, number>
}

const RETRIEVE = 'retrieve_offloaded_content'
const CHARACTERS_PER_TOKEN = 4

/** Moves a large result of a tool to a storage. The model keeps its start, and can search or read the rest. */
export class ContextOffloader extends Unproxied implements Plugin {
  readonly name = 'strands:context-offloader'
  readonly #config: ContextOffloaderConfig
  readonly #maxTokens: number
  readonly #previewTokens: number
  readonly #tool: Tool | undefined
  readonly #offloaded = new WeakMap<LocalAgent, Offloaded>()

  constructor(config: ContextOffloaderConfig = {}) {
    super()
    is.checkOptions('ContextOffloader', config, {
      storage: is.either(storageRule, is.withMethods('one with store and retrieve', 'store', 'retrieve')),
      maxResultTokens: is.positive,
      previewTokens: is.nonNegative,
      includeRetrievalTool: is.boolean,
      evictAfterCycles: evictionRule(),
    })
    this.#config = { ...config }
    this.#maxTokens = config.maxResultTokens ?? 2500
    this.#previewTokens = config.previewTokens ?? 1000
    if (this.#previewTokens >= this.#maxTokens) {
      throw new TypeError(
        `ContextOffloader: option "previewTokens" must be less than maxResultTokens, ${this.#maxTokens}, but is ${this.#previewTokens}`,
      )
    }
    this.#tool = config.includeRetrievalTool === false ? undefined : this.#retrievalTool()
  }

  getTools(): Tool[] {
    return this.#tool ? [this.#tool] : []
  }

  initAgent(agent: LocalAgent): void {
    agent.addHook(BeforeModelCallEvent, () => this.#evict(agent))
    agent.addHook(AfterToolCallEvent, async (event) => {
      if (event.result.status === 'error') return
      // A stand-in's result goes to a caller outside the conversation, who could not retrieve it.
      if (event.agent !== agent) return
      // A delegate's result is the answer, which a person reads.
      if (event.tool && (event.tool === this.#tool || event.tool.delegates)) return
      try {
        event.result = await this.#offload(agent, event.result)
      } catch (error) {
        logger.warn(
          `tool=<${event.toolUse.name}> error=<${error}> | the result could not be offloaded, and stays whole`,
        )
      }
    })
  }

  #of(agent: LocalAgent): Offloaded {
    const offloaded = this.#offloaded.get(agent) ?? { storage: storageFor(agent, this.#config), usedAt: new Map() }
    this.#offloaded.set(agent, offloaded)
    return offloaded
  }

  async #offload(agent: LocalAgent, result: ToolResultBlock): Promise<ToolResultBlock> {
    const tokens = await agent.model.countTokens([new Message({ role: 'user', content: [result] })])
    if (tokens <= this.#maxTokens) return result
    const { storage, usedAt } = this.#of(agent)
    const references: string[] = []
    const kept: ToolResultContent[] = []
    for (const [index, block] of result.content.entries()) {
      const stored = toStored(block)
      if (!stored) {
        kept.push(block)
        continue
      }
      const key = `${result.toolUseId.replace(/[^\w-]/g, '_')}_${index}`
      const reference = await storage.store(key, stored.content, stored.contentType)
      usedAt.set(reference, agent.metrics.cycleCount)
      references.push(`- ${reference} (${stored.contentType}, ${stored.content.length} bytes)`)
    }
    if (references.length === 0) return result
    const text = result.content.flatMap((block) => textOf(block) ?? []).join('\n')
    const preview = cut(text, this.#previewTokens * CHARACTERS_PER_TOKEN)
    const advice = this.#tool ? ` Use ${RETRIEVE} to search or read it.` : ''
    const note = `[This result has about ${tokens} tokens, so it was stored under these references.${advice}]`
    const lines = [note, ...references, ...(preview && ['', 'It begins:', preview])]
    return new ToolResultBlock({ ...result, content: [new TextBlock(lines.join('\n')), ...kept] })
  }

  async #evict(agent: LocalAgent): Promise<void> {
    const offloaded = this.#offloaded.get(agent)
    if (!offloaded) return
    const { storage, usedAt } = offloaded
    const { evictAfterCycles = InMemoryStorage.DEFAULT_EVICT_AFTER_TURNS } = this.#config
    const { evictAfter = evictAfterCycles } = storage
    for (const [reference, cycle] of usedAt) {
      if (evictAfter === null || agent.metrics.cycleCount - cycle <= evictAfter) continue
      usedAt.delete(reference)
      await storage.evict?.(reference).catch((error) => logger.warn(`error=<${error}> | a result was not evicted`))
    }
  }

  #retrievalTool(): Tool {
    return new ZodTool({
      name: RETRIEVE,
      description:
        'Reads a result that was stored because of its size. Give a pattern or a line_range to get only what you need. With neither, you get all of it.',
      inputSchema: retrievalSchema(),
      idempotent: true,
      callback: async ({ reference, ...query }, { agent }) => {
        const { storage, usedAt } = this.#of(agent)
        const stored = await storage.retrieve(reference)
        usedAt.set(reference, agent.metrics.cycleCount)
        if (Object.keys(query).length === 0) return fromStored(stored, reference)
        const text = storedText(stored)
        if (text === undefined)
          throw new Error(`It is ${stored.contentType}, and has no lines. Give only its reference`)
        return searchLines(text, query, this.#maxTokens * CHARACTERS_PER_TOKEN)
      },
    })
  }
}

function storageFor(agent: LocalAgent, config: ContextOffloaderConfig): OffloaderStorage {
  const given = config.storage ?? agent.storage
  if (given) {
    const storage = inSandbox(given, agent)
    return 'write' in storage ? onKeys(storage) : storage
  }
  // In the conversation's folder, so that it lasts as long as the history that refers to it.
  const conversation = agent.sessionManager?.conversationOf(agent)
  if (!conversation) return inMemoryOrParent(agent)
  return onKeys(namespace(conversation.storage, `${conversation.folder}offloader`))
}

/** A node or a tool with no session of its own still has to find its results when a durable run carries it on. */
function inMemoryOrParent(agent: LocalAgent): OffloaderStorage {
  const memory = new InMemoryStorage()
  const current = () => {
    const storage = parentStorage(agent, 'offloader')
    return storage ? onKeys(storage, true) : memory
  }
  return {
    store: (...entry) => current().store(...entry),
    retrieve: (reference) => memory.retrieve(reference).catch(() => current().retrieve(reference)),
    evict: (reference) => memory.evict(reference).then(() => current().evict?.(reference)),
  }
}

/** A storage of files may be able to keep them in the agent's sandbox, where its other tools can reach them. */
function inSandbox<T extends object>(storage: T & { forSandbox?(sandbox: Sandbox): T }, agent: LocalAgent): T {
  try {
    return storage.forSandbox?.(agent.sandbox) ?? storage
  } catch (error) {
    if (error instanceof DefaultNotConfiguredError) return storage
    throw error
  }
}
