import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { TextBlock } from '../content/blocks.js'
import { mark, marksOf } from '../content/marks.js'
import { type ContentBlock, Message } from '../content/message.js'
import { isPinned } from '../content/message-kinds.js'
import { ToolResultBlock } from '../content/tool-result.js'
import { estimateTokens } from '../models/model.js'
import { removable, replaceAll } from './messages.js'
import { type Method, textOf } from './methods.js'
import { RETRIEVAL_TOOL } from './retrieval.js'
import { isTarget, targetRule, toolOf } from './targets.js'
import type { ContextState, ContextStrategy, OffloadConditions, OffloadTarget } from './types.js'

const sizes = /* @__PURE__ */ new WeakMap<ContentBlock, number>()

function tokensOf(block: ContentBlock): number {
  if (!sizes.has(block)) sizes.set(block, estimateTokens([new Message({ role: 'user', content: [block] })], {}))
  return sizes.get(block) as number
}

/** Applies a method to what a target and some conditions choose. It replaces messages, and never changes one. */
export class OffloadStrategy extends Unproxied implements ContextStrategy {
  readonly name: string
  readonly #method: Method
  readonly #target: OffloadTarget
  readonly #conditions: OffloadConditions

  constructor(method: Method, target: OffloadTarget, conditions: OffloadConditions = {}) {
    super()
    const owner = `Offload.${method.name}`
    is.checkOptions(owner, { target }, { target: is.required(targetRule()) })
    const amount = is.nonNegative
    is.checkOptions(owner, conditions, { threshold: amount, utilization: amount, preserveRecent: amount })
    this.name = `offload:${method.name}`
    this.#method = method
    this.#target = target
    this.#conditions = conditions
  }

  async apply(context: ContextState): Promise<boolean> {
    const { utilization } = this.#conditions
    if (utilization === undefined) return this.#replaceBlocks(context)
    return (context.overflow || context.utilization >= utilization) && this.#replaceMessages(context)
  }

  /** The indices of the messages that match, but for the latest and the pinned. */
  #choose(messages: Message[]): number[] {
    const { preserveRecent: kept = 0 } = this.#conditions
    const matches = messages.flatMap((message, index) => {
      const isMatch = (block: ContentBlock) => isTarget(this.#target, block, message, messages[index - 1])
      return this.#target === '*' || message.content.some(isMatch) ? index : []
    })
    const count = Math.max(0, matches.length - Math.ceil(kept < 1 ? kept * matches.length : kept))
    return matches.slice(0, count).filter((index) => !isPinned(messages[index] as Message))
  }

  #isDue(block: ContentBlock, messages: Message[], index: number): boolean {
    const { threshold } = this.#conditions
    const isMatch = isTarget(this.#target, block, messages[index] as Message, messages[index - 1])
    return isMatch && (threshold === undefined || tokensOf(block) > threshold)
  }

  async #replaceMessages({ messages, agent, stash }: ContextState): Promise<boolean> {
    const isLarge = (index: number) => messages[index]?.content.some((block) => this.#isDue(block, messages, index))
    const chosen = this.#choose(messages).filter((index) => this.#conditions.threshold === undefined || isLarge(index))
    const indices = removable(messages, chosen)
    const going = indices.map((index) => messages[index] as Message)
    if (going.every((message) => marksOf(message).kind === 'summary')) return false
    const signal = agent.cancelSignal
    const note = await this.#method.forMessages(going, agent)
    if (!note) return false
    for (const message of going) if (!marksOf(message).offloaded) await stash?.storeMessage(message)
    // A cancelled run does not wait for this, and the next may have begun.
    if (signal.aborted) return false
    replaceAll(messages, indices, note)
    return true
  }

  async #replaceBlocks(context: ContextState): Promise<boolean> {
    const { messages } = context
    const signal = context.agent.cancelSignal
    let hasChanged = false
    for (const index of this.#choose(messages)) {
      for (const [at, block] of (messages[index] as Message).content.entries()) {
        // What the model has fetched would only be fetched again.
        const isFetched = this.#method.name !== 'drop' && toolOf(block, messages[index - 1]) === RETRIEVAL_TOOL
        if (isFetched || !this.#isDue(block, messages, index)) continue
        const smaller = await this.#withoutBlock(messages[index] as Message, at, context)
        if (signal.aborted) return hasChanged
        if (!smaller) continue
        messages[index] = smaller
        hasChanged = true
      }
    }
    return hasChanged
  }

  async #withoutBlock(message: Message, at: number, { agent, stash }: ContextState): Promise<Message | undefined> {
    const method = this.#method
    const { offloaded } = marksOf(message)
    const earlier = offloaded?.[at]
    if (earlier?.by.includes(method.name) || earlier?.by.includes('drop')) return undefined
    const block = message.content[at] as TextBlock | ToolResultBlock
    const items = block.type === 'textBlock' ? [block] : block.content
    const short = await method.forBlock(items, tokensOf(block), agent)
    if (short === undefined) return undefined

    const refs = earlier?.refs ?? (await stash?.keep(block, message, at)) ?? []
    const text = new TextBlock(refs.length > 0 ? `${short}\n\n[Kept whole under: ${refs.join(', ')}]` : short)
    const media = method.keepsMedia ? items.filter((item) => textOf(item) === undefined) : []
    const content = [...message.content]
    content[at] = block.type === 'textBlock' ? text : new ToolResultBlock({ ...block, content: [text, ...media] })
    const by = [...(earlier?.by ?? []), method.name]
    return mark(new Message({ ...message, content }), { offloaded: { ...offloaded, [at]: { by, refs } } })
  }
}
