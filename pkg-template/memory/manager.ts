import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import type { Tool } from '../contract/tool.js'
import { checkManagerConfig } from './config.js'
import { Extraction } from './extraction.js'
import { injectText } from './injection.js'
import { inTime } from './patience.js'
import { defaultFormat, defaultQuery } from './recall.js'
import { addTool, searchTool } from './tools.js'
import type { MemoryAddOptions, MemoryEntry, MemoryManagerConfig, MemorySearchOptions, MemoryStore } from './types.js'

const DEFAULT_RESULTS = 3

/**
 * Gives agents memories that outlast a conversation. One manager can serve many agents.
 *
 * ```ts
 * const agent = new Agent({ model, memoryManager: new MemoryManager({ stores: [store] }) })
 * ```
 */
export class MemoryManager extends Unproxied implements Plugin {
  readonly name = 'strands:memory-manager'
  readonly #stores: MemoryStore[]
  readonly #injection: MemoryManagerConfig['injection']
  readonly #tools: Tool[] = []
  readonly #initialized = new Map<MemoryStore, Promise<void>>()
  readonly #busy = new Set<Extraction>()

  constructor(config: MemoryManagerConfig) {
    super()
    checkManagerConfig(config)
    const { stores, injection = true, searchToolConfig = true, addToolConfig } = config
    this.#stores = [...stores]
    this.#injection = injection
    if (searchToolConfig) this.#tools.push(searchTool(this, this.#stores, optionsOf(searchToolConfig)))
    if (addToolConfig) {
      const options = optionsOf(addToolConfig)
      const names = options.stores?.map((store) => (typeof store === 'string' ? store : store.name))
      this.#tools.push(addTool(this, this.#writable(names), options))
    }
  }

  async initAgent(agent: LocalAgent): Promise<void> {
    await this.#each(this.#stores, 'start', (store) => inTime(this.#ready(store)))
    for (const store of this.#stores.filter(({ extraction }) => extraction)) {
      new Extraction(agent, store, () => this.#ready(store), this.#busy).start()
    }
    if (!this.#injection) return
    const { trigger, maxEntries = 5, query = defaultQuery, format = defaultFormat } = optionsOf(this.#injection)
    injectText(agent, trigger, async ({ messages }) => {
      const asked = query({ messages })
      const found = asked?.trim() ? await this.search(asked, { maxSearchResults: maxEntries }) : []
      return found.length > 0 ? format({ entries: found.slice(0, maxEntries) }) : undefined
    })
  }

  getTools(): Tool[] {
    return [...this.#tools, ...this.#stores.flatMap((store) => store.getTools?.() ?? [])]
  }

  /** Each store's results in turn. A store that fails, or takes 10 s, is logged and left out. */
  async search(query: string, options: MemorySearchOptions = {}): Promise<MemoryEntry[]> {
    is.checkOptions('MemoryManager.search', options, { maxSearchResults: is.count, stores: is.listOf(is.string) })
    const results = await this.#each(this.#named(options.stores), 'search', async (store) => {
      const maxSearchResults = options.maxSearchResults ?? store.maxSearchResults ?? DEFAULT_RESULTS
      const found = await inTime(this.#ready(store).then(() => store.search(query, { maxSearchResults })))
      return found.map((entry) => ({ ...entry, storeName: store.name }))
    })
    return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
  }

  /** Adds to each writable store. If any fails, the rest still have it, and this rejects with an `AggregateError`. */
  async add(content: string, options: MemoryAddOptions = {}): Promise<void> {
    is.checkOptions('MemoryManager.add', options, { metadata: is.object, stores: is.listOf(is.string) })
    const stores = this.#writable(options.stores)
    const results = await this.#each(stores, 'add', async (store) => {
      await this.#ready(store)
      await store.add?.(content, options.metadata)
    })
    const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []))
    const failed = stores.filter((_, index) => results[index]?.status === 'rejected').map(({ name }) => name)
    if (errors.length > 0) throw new AggregateError(errors, `MemoryManager: could not add to ${failed.join(', ')}`)
  }

  /** Extracts from every message that waits, whatever the triggers say, and resolves when that has ended, well or not. */
  async flush(): Promise<void> {
    await Promise.all([...this.#busy].map((extraction) => extraction.flush()))
  }

  #ready(store: MemoryStore): Promise<void> {
    const ready = this.#initialized.get(store) ?? (async () => store.initialize?.())()
    this.#initialized.set(store, ready)
    ready.catch(() => this.#initialized.delete(store))
    return ready
  }

  #each<T>(stores: MemoryStore[], action: string, work: (store: MemoryStore) => Promise<T>) {
    const logged = (store: MemoryStore) =>
      work(store).catch((error) => {
        logger.warn(`store=<${store.name}>, error=<${error}> | a memory store failed to ${action}`)
        throw error
      })
    return Promise.allSettled(stores.map(logged))
  }

  #named(names: string[] | undefined): MemoryStore[] {
    if (!names) return this.#stores
    return [...new Set(names)].map((name) => {
      const store = this.#stores.find((each) => each.name === name)
      if (!store) throw new TypeError(`MemoryManager: there is no store named ${is.describe(name)}`)
      return store
    })
  }

  #writable(names: string[] | undefined): MemoryStore[] {
    const canAdd = (store: MemoryStore) => store.writable && store.add
    const stores = this.#named(names)
    const refusing = names && stores.find((store) => !canAdd(store))
    if (refusing) throw new TypeError(`MemoryManager: the store "${refusing.name}" is not writable, or has no "add"`)
    if (!stores.some(canAdd)) throw new TypeError('MemoryManager: there is no writable store with an "add" method')
    return stores.filter(canAdd)
  }
}

function optionsOf<T extends object>(setting: T | true): Partial<T> {
  return setting === true ? {} : setting
}
