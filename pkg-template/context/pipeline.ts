import { logger } from '../base/logging.js'
import { definedFields } from '../content/json.js'
import { mark, marksOf } from '../content/marks.js'
import { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { BeforeModelCallEvent } from '../contract/events.js'
import { removeAll } from '../conversation/history.js'
import { ConversationManager, type ConversationManagerReduceOptions } from '../conversation/manager.js'
import { estimateTokens } from '../models/model.js'
import { removable } from './messages.js'
import type { Stash } from './stash.js'
import { OffloadStrategy } from './strategy.js'
import type { ContextState, ContextStrategy } from './types.js'

/** The share of the history that goes when no strategy has made it fit. */
const LAST_RESORT_SHARE = 0.2

/**
 * Runs strategies in order. As a conversation manager, it runs once for a model call and not for each attempt, and what
 * it took for a call that got no reply is put back.
 */
export class Pipeline extends ConversationManager {
  readonly name = 'strands:context-pipeline'
  readonly #strategies: ContextStrategy[]
  readonly #stash: Stash | undefined
  /** What the provider's last count adds to our estimate. */
  #correction = 0

  constructor(strategies: ContextStrategy[], stash: Stash | undefined) {
    // Each strategy has conditions of its own, so all are asked before every call.
    super({ proactiveCompression: { compressionThreshold: Number.MIN_VALUE } })
    this.#strategies = strategies
    this.#stash = stash
  }

  override initAgent(agent: LocalAgent): void {
    agent.addHook(BeforeModelCallEvent, ({ projectedInputTokens: tokens }) => {
      this.#correction = tokens === undefined ? 0 : tokens - estimate(agent)
    })
    super.initAgent(agent)
  }

  async reduce({ agent, model, error }: ConversationManagerReduceOptions): Promise<boolean> {
    const measure = () => model.estimateUtilization(Math.max(0, estimate(agent) + this.#correction))
    const { messages, cancelSignal } = agent
    const shared = { messages, agent, ...(error && { overflow: true }), ...(this.#stash && { stash: this.#stash }) }
    let utilization = measure()
    let hasChanged = false
    for (const strategy of this.#strategies) {
      const didAct = await tryStrategy(strategy, { ...shared, utilization })
      hasChanged ||= didAct
      if (cancelSignal.aborted) return hasChanged
      if (didAct) utilization = measure()
    }
    if (utilization < 1 && (hasChanged || !error)) return hasChanged
    const all = removable(messages, [...messages.keys()])
    const oldest = removable(messages, all.slice(0, Math.max(1, Math.floor((messages.length - 1) * LAST_RESORT_SHARE))))
    removeAll(messages, oldest)
    return hasChanged || oldest.length > 0
  }
}

function estimate(agent: LocalAgent): number {
  const toolSpecs = agent.toolRegistry.list().map((tool) => tool.toolSpec)
  return estimateTokens(agent.messages, { ...definedFields(agent, 'systemPrompt'), toolSpecs })
}

/** One that fails leaves the work to the next. It counts as having acted if it got some of the way. */
async function tryStrategy(strategy: ContextStrategy, context: ContextState): Promise<boolean> {
  const { messages } = context
  const before = [...messages]
  try {
    return await (strategy instanceof OffloadStrategy ? strategy.apply(context) : applyToCopies(strategy, context))
  } catch (error) {
    logger.warn(`strategy=<${strategy.name}> error=<${error}> | a context strategy failed, and is passed over`)
    return before.length !== messages.length || before.some((message, index) => message !== messages[index])
  }
}

/** An app's strategy may write into a message's `content`, which the transcript and the journal share. */
async function applyToCopies(strategy: ContextStrategy, context: ContextState): Promise<boolean> {
  const { messages } = context
  const known = new Set(messages.map(({ trackingId }) => trackingId))
  const originals = new Map<Message, Message>()
  for (const [index, message] of messages.entries()) {
    const copy = new Message({ ...message, content: [...message.content] })
    originals.set(copy, message)
    messages[index] = copy
  }
  try {
    return await strategy.apply(context)
  } finally {
    for (const [index, message] of messages.entries()) {
      const original = originals.get(message)
      if (original && isSame(original, message)) messages[index] = original
      // Unmarked, it would pass for a guardrail's redaction, which the transcript follows.
      else if (known.has(message.trackingId)) {
        mark(message, { offloaded: { ...marksOf(message).offloaded } })
      }
    }
  }
}

function isSame({ content, metadata }: Message, other: Message): boolean {
  const hasSameBlocks =
    content.length === other.content.length && content.every((block, at) => block === other.content[at])
  return hasSameBlocks && JSON.stringify(metadata) === JSON.stringify(other.metadata)
}
