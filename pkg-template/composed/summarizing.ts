import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import type { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { outline, pinner, removeAll } from '../conversation/history.js'
import {
  ConversationManager,
  type ConversationManagerOptions,
  type ConversationManagerReduceOptions,
  proactiveCompressionRule,
} from '../conversation/manager.js'
import { Model } from '../models/model.js'
import { rust } from '../runtime/wasm.js'
import { summariesPart } from '../wasm/parts/summaries.js'
import { summarize } from './summary.js'

export interface SummarizingConversationManagerConfig extends ConversationManagerOptions {
  /** Writes the summaries. The default is the model that the history is too long for. */
  model?: Model
  /** The share of the messages that one summary replaces, held between 0.1 and 0.8. The default is 0.3. */
  summaryRatio?: number
  /** How many of the latest messages are spared. The default is 10. */
  preserveRecentMessages?: number
  /** Replaces the instructions for writing a summary. */
  summarizationSystemPrompt?: string
  /** How many messages at the start are never replaced. The default is 0. */
  pinFirst?: number
}

/** Replaces the oldest messages with a summary that a model writes. If there is no summary, nothing is replaced. */
export class SummarizingConversationManager extends ConversationManager {
  readonly name = 'strands:summarizing-conversation-manager'
  readonly #config: SummarizingConversationManagerConfig
  readonly #pinOpening: (messages: Message[]) => void

  constructor(config?: SummarizingConversationManagerConfig) {
    is.checkOptions('SummarizingConversationManager', config, {
      model: is.instanceOf(Model, 'a Model'),
      summaryRatio: is.number,
      preserveRecentMessages: is.count,
      summarizationSystemPrompt: is.text,
      pinFirst: is.count,
      proactiveCompression: proactiveCompressionRule(),
    })
    super(config)
    this.#config = { ...config }
    this.#pinOpening = pinner(config?.pinFirst ?? 0)
  }

  async reduce({ agent, model, error }: ConversationManagerReduceOptions): Promise<boolean> {
    try {
      return await this.#reduce(agent, this.#config.model ?? model)
    } catch (failure) {
      if (!error) {
        logger.warn(`error=<${failure}> | no summary was written, so the history stays as it is`)
        return false
      }
      if (failure instanceof Error && failure !== error) failure.cause ??= error
      throw failure
    }
  }

  async #reduce(agent: LocalAgent, model: Model): Promise<boolean> {
    const { summaryRatio = 0.3, preserveRecentMessages = 10, summarizationSystemPrompt } = this.#config
    const before = [...agent.messages]
    // Any more than the history holds is as good, and this many fits a wasm integer.
    const spared = Math.min(preserveRecentMessages, before.length)
    if (spared < before.length) this.#pinOpening(agent.messages)
    const { summarized, cut } = rust(summariesPart).planSummary(outline(before), summaryRatio, spared)
    if (summarized.length === 0) {
      logger.warn(
        `preserve_recent=<${preserveRecentMessages}>, messages=<${before.length}> | nothing can be summarized`,
      )
      return false
    }

    const oldest = summarized.map((index) => before[index] as Message)
    const summary = await summarize(agent, model, oldest, summarizationSystemPrompt)
    const { messages } = agent
    // The page may have edited the history while the model wrote.
    if (!summary || before.slice(0, cut).some((message, index) => message !== messages[index])) return false
    messages.splice(cut, 0, summary)
    removeAll(messages, summarized)
    return true
  }
}
