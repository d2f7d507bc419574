import type { LocalAgent } from '../agent/types.js'
import { type ContentBlock, Message, ToolResultBlock } from '../content/index.js'
import { AfterInvocationEvent } from '../hooks/events.js'
import { logger } from '../logging.js'
import * as is from '../options.js'
import { rust } from '../runtime/wasm.js'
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

interface Plan {
  oldestResults?: number
  surplus: number[]
}

/** Drops the oldest messages, and never parts a tool call from its result. This is the default manager. */
export class SlidingWindowConversationManager extends ConversationManager {
  readonly name = 'strands:sliding-window-conversation-manager'
  readonly #windowSize: number
  readonly #shouldTruncateResults: boolean
  readonly #pinFirst: number
  readonly #pinnedHistories = new WeakSet<Message[]>()

  constructor(config?: SlidingWindowConversationManagerConfig) {
    super()
    is.checkOptions('SlidingWindowConversationManager', config, {
      windowSize: config?.windowSize === Number.POSITIVE_INFINITY ? is.anything : is.count,
      shouldTruncateResults: is.boolean,
      pinFirst: is.count,
      proactiveCompression: proactiveCompressionRule(config?.proactiveCompression),
    })
    this.#windowSize = config?.windowSize ?? 40
    this.#shouldTruncateResults = config?.shouldTruncateResults ?? true
    this.#pinFirst = config?.pinFirst ?? 0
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

  #reduce(messages: Message[], mayShorten: boolean): boolean {
    this.#pinOnce(messages)
    // A window larger than the history is as good as any other, and this one fits a wasm integer.
    const windowSize = Math.min(this.#windowSize, messages.length)
    const plan: Plan = JSON.parse(rust().planReduction(JSON.stringify(messages.map(outline)), windowSize))
    if (mayShorten && plan.oldestResults !== undefined && shortenResults(messages, plan.oldestResults)) return true

    if (plan.surplus.length === 0) {
      logger.warn(`window_size=<${this.#windowSize}>, messages=<${messages.length}> | no message can safely be dropped`)
      return false
    }
    removeAll(messages, new Set(plan.surplus))
    return true
  }

  /** Only once, since after a cut the first messages may no longer be the conversation's opening. */
  #pinOnce(messages: Message[]): void {
    if (this.#pinnedHistories.has(messages)) return
    this.#pinnedHistories.add(messages)
    for (const message of messages.slice(0, this.#pinFirst)) {
      message.metadata = { ...message.metadata, custom: { ...message.metadata?.custom, pinned: true } }
    }
  }
}

function outline({ role, content, metadata }: Message) {
  const ids = (type: 'toolUseBlock' | 'toolResultBlock') =>
    content.flatMap((block) => (block.type === type ? [block.toolUseId] : []))
  return {
    role,
    pinned: metadata?.custom?.pinned === true,
    calls: ids('toolUseBlock'),
    results: ids('toolResultBlock'),
  }
}

/** Replaces the message rather than changing it, since events and results may still refer to it. */
function shortenResults(messages: Message[], index: number): boolean {
  const message = messages[index] as Message
  const content = message.content.map(shorten)
  if (content.every((block, position) => block === message.content[position])) return false
  messages[index] = new Message({ ...message, content })
  return true
}

function shorten(block: ContentBlock): ContentBlock {
  const shorter = block.type === 'toolResultBlock' && rust().shortenToolResult(JSON.stringify(block.content))
  return shorter ? new ToolResultBlock({ ...block, content: JSON.parse(shorter) }) : block
}

/** In place, because users hold on to `agent.messages`. */
function removeAll(messages: Message[], indices: Set<number>): void {
  let kept = 0
  for (const [index, message] of messages.entries()) if (!indices.has(index)) messages[kept++] = message
  messages.length = kept
}
