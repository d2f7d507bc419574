import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import type { Tool } from '../contract/tool.js'
import { parentStorage } from '../session/parent-storage.js'
import { InMemoryStorage } from '../storage/in-memory.js'
import { storageRule } from '../storage/storage.js'
import { agenticTools, reportUsage } from './agentic.js'
import { Pipeline } from './pipeline.js'
import { MODES, PRESETS } from './presets.js'
import { retrievalTool } from './retrieval.js'
import { keyOf, Stash } from './stash.js'
import type { ContextManagerConfig, ContextStrategy, StashConfig } from './types.js'

/** What the option `contextManager` takes. With `false`, nothing bounds the history but a `conversationManager`. */
export type ContextManagerStrategy = 'auto' | 'agentic' | ContextManagerConfig | ContextManager | false

/** Keeps one agent's history small enough with a list of strategies, in place of a conversation manager. */
export class ContextManager extends Unproxied implements Plugin {
  readonly name = 'strands:context-manager'
  readonly #strategies: ContextStrategy[]
  readonly #stashConfig: StashConfig | false
  #isAgentic = false
  #agent: LocalAgent | undefined
  #stash: Stash | undefined
  #stashIsDurable = false

  constructor(config: ContextManagerConfig = {}) {
    super()
    is.checkOptions('ContextManager', config, {
      strategies: is.listOf(is.either(is.withMethods('a strategy', 'apply'), is.oneOf(...Object.keys(PRESETS)))),
      stash: is.either(is.boolean, is.shape({ storage: storageRule, retrievalTool: is.boolean })),
    })
    const { strategies = MODES.auto(), stash = true } = config
    this.#strategies = strategies.map((strategy) => (typeof strategy === 'string' ? PRESETS[strategy]() : strategy))
    this.#stashConfig = stash === true ? {} : stash
  }

  /** The manager that a value of the option `contextManager` stands for. */
  static from(strategy: ContextManagerStrategy | undefined): ContextManager | undefined {
    if (!strategy) return undefined
    if (strategy instanceof ContextManager) return strategy
    if (typeof strategy !== 'string') return new ContextManager(strategy)
    is.checkOptions('ContextManager', { mode: strategy }, { mode: is.oneOf(...Object.keys(MODES)) })
    const manager = new ContextManager({ strategies: MODES[strategy]() })
    manager.#isAgentic = strategy === 'agentic'
    return manager
  }

  /** Absent until the agent has started, and with `stash: false`. */
  get stash(): Stash | undefined {
    return this.#stash
  }

  /** Whether the stash is anywhere but in memory. */
  get stashIsDurable(): boolean {
    return this.#stashIsDurable
  }

  getTools(): Tool[] {
    const retrieves = this.#stashConfig && this.#stashConfig.retrievalTool !== false
    return [...(this.#isAgentic ? agenticTools() : []), ...(retrieves ? [retrievalTool(() => this.#stash)] : [])]
  }

  async initAgent(agent: LocalAgent): Promise<void> {
    if (this.#agent && this.#agent !== agent) throw new Error('A ContextManager serves one agent. Make one for each.')
    this.#agent = agent
    if (this.#stashConfig) this.#openStash(agent, this.#stashConfig)
    for (const strategy of this.#strategies) strategy.init?.(agent, this.#stash)
    new Pipeline(this.#strategies, this.#stash).initAgent(agent)
    if (this.#isAgentic) reportUsage(agent)
  }

  /** In the session's folder, it outlives a reload and is deleted with the conversation. */
  #openStash(agent: LocalAgent, { storage: own }: StashConfig): void {
    const conversation = own ? undefined : agent.sessionManager?.conversationOf(agent)
    const storage = own ?? conversation?.storage ?? agent.storage ?? new InMemoryStorage()
    const ofSession = `context/${keyOf(agent.sessionId)}`
    this.#stashIsDurable = !(storage instanceof InMemoryStorage)
    this.#stash = conversation
      ? new Stash(storage, `${conversation.folder}context`)
      : new Stash(storage, `${ofSession}/${keyOf(agent.id)}`, ofSession, () =>
          own ? undefined : parentStorage(agent, 'context'),
        )
  }
}
