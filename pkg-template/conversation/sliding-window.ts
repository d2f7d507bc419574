import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import { mark } from '../content/marks.js'
import { type ContentBlock, Message } from '../content/message.js'
import { hasResults, isPinned } from '../content/message-kinds.js'
import { ToolResultBlock } from '../content/tool-result.js'
import { WrittenHistory } from '../content/written-history.js'
import type { LocalAgent } from '../contract/agent.js'
import { AfterInvocationEvent } from '../contract/events.js'
import { rust } from '../runtime/wasm.js'
import { outline, pinner, removeAll } from './history.js'
import {
  ConversationManager,
  type ConversationManagerOptions,
  type ConversationManagerReduceOptions,
  proactiveCompressionRule,
} from './manager.js'

export interface SlidingWindowConversationManagerConfig extends ConversationManagerOptions {
  /** How many messages to keep after each invocation. The default is 40. */
  windowSize?: number
  /** Whether an overflow first shortens the oldest tool result, before any message is dropped. The default is true. */
  shouldTruncateResults?: boolean
  /** How many messages at the start are never dropped or shortened. The default is 0. */
  pinFirst?: number
}

/** Drops the oldest messages, and never parts a tool call from its result. This is the default manager. */
export class SlidingWindowConversationManager extends ConversationManager {
  readonly name = 'strands:sliding-window-conversation-manager'
  readonly #windowSize: number
  readonly #shouldTruncateResults: boolean
  readonly #pinOpening: (messages: Message[]) => void

  constructor(config?: SlidingWindowConversationManagerConfig) {
    is.checkOptions('SlidingWindowConversationManager', config, {
      windowSize: config?.windowSize === Number.POSITIVE_INFINITY ? is.anything : is.count,
      shouldTruncateResults: is.boolean,
      pinFirst: is.count,
      proactiveCompression: proactiveCompressionRule(),
    })
    super(config)
    this.#windowSize = config?.windowSize ?? 40
    this.#shouldTruncateResults = config?.shouldTruncateResults ?? true
    this.#pinOpening = pinner(config?.pinFirst ?? 0)
  }

  override initAgent(agent: LocalAgent): void {
    super.initAgent(agent)
    agent.addHook(AfterInvocationEvent, () => {
      if (agent.messages.length > this.#windowSize) this.#reduce(agent.messages, false)
    })
  }

  reduce({ agent, error }: ConversationManagerReduceOptions): boolean {
    return this.#reduce(agent.messages, error !== undefined && this.#shouldTruncateResults)
  }

  /** @internal */
  protected override get _onlyRemoves(): boolean {
    return this.reduce === stockReduce
  }

  /** @internal */
  protected override _shorten(messages: Message[], index: number): boolean {
    this.#pinOpening(messages)
    const message = messages[index] as Message
    if (message.role !== 'user' || isPinned(message)) return false
    if (!hasResults(message)) {
      const isShorter = replaceBlocks(messages, index, shortenText)
      // Unmarked, it would pass for a guardrail's redaction, which the transcript follows.
      if (isShorter) mark(messages[index] as Message, { offloaded: {} })
      return isShorter
    }
    return (
      this.#shouldTruncateResults && !isPinned(messages[index - 1]) && replaceBlocks(messages, index, shortenResult)
    )
  }

  #reduce(messages: Message[], mayShorten: boolean): boolean {
    this.#pinOpening(messages)
    // A window larger than the history is as good as any other, and this one fits a wasm integer.
    const windowSize = Math.min(this.#windowSize, messages.length)
    const plan = rust().planReduction(outline(messages), windowSize)
    const oldest = plan.oldestResults
    if (mayShorten && oldest !== undefined && replaceBlocks(messages, oldest, shortenResult)) return true

    if (plan.surplus.length === 0) {
      logger.warn(`window_size=<${this.#windowSize}>, messages=<${messages.length}> | no message can safely be dropped`)
      return false
    }
    removeAll(messages, plan.surplus)
    return true
  }
}

const stockReduce = /* @__PURE__ */ (() => SlidingWindowConversationManager.prototype.reduce)()

/** Replaces the message rather than changing it, since events and results may still refer to it. */
function replaceBlocks(messages: Message[], index: number, shorten: (block: ContentBlock) => ContentBlock): boolean {
  const message = messages[index] as Message
  const content = message.content.map(shorten)
  if (content.every((block, position) => block === message.content[position])) return false
  messages[index] = new Message({ ...message, content })
  return true
}

function shortenText(block: ContentBlock): ContentBlock {
  const shorter = block.type === 'textBlock' && rust().shortenToolResult(JSON.stringify([block]))
  return shorter ? new TextBlock(JSON.parse(shorter)[0].text) : block
}

function shortenResult(block: ContentBlock): ContentBlock {
  const shorter = block.type === 'toolResultBlock' && rust().shortenToolResult(new WrittenHistory(block.content).json)
  return shorter ? new ToolResultBlock({ ...block, content: JSON.parse(shorter) }) : block
}
