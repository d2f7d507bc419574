import { copyJson } from '../content/json.js'
import type { Message } from '../content/message.js'
import type { Conversation } from './conversation.js'
import { partsOf, partsOfEntry, reuse, reuseAll } from './parts.js'
import type { Reply } from './reply.js'
import type { Entry } from './transcript/changes.js'
import type { Node } from './transcript/transcript.js'
import type { Approval, ChatMessage, ChatPart, ChatUsage, Prices, QueuedInput } from './types.js'
import { priced } from './usage.js'

/** A message as it was last drawn, and what from. */
interface Drawn {
  message: ChatMessage
  entry?: Entry
  siblings?: readonly string[]
}

/** Input that is on screen, and that the transcript cannot take until this tab has the lock. */
export interface Unsent extends Omit<Entry, 'parent'> {
  /** The message that it is a new version of. */
  replaces?: string | undefined
}

/** Draws a conversation as a page sees it. What has not changed stays the same object. */
export class View {
  readonly #conversation: Conversation
  readonly #drawn = new Map<string, Drawn>()
  readonly #waitingParts = new WeakMap<Message, ChatPart[]>()
  #prices: Prices | undefined
  #sources: unknown[] = []
  #messages: readonly ChatMessage[] = []
  #queued: readonly QueuedInput[] = []
  #usage: ChatUsage | undefined

  constructor(conversation: Conversation) {
    this.#conversation = conversation
  }

  /** Says whether they differ from the last. */
  setPrices(prices: Prices | undefined): boolean {
    if (JSON.stringify(prices) === JSON.stringify(this.#prices)) return false
    this.#prices = prices && (copyJson(prices) as Prices)
    this.#sources = []
    for (const drawn of this.#drawn.values()) delete drawn.entry
    return true
  }

  get usage(): ChatUsage {
    this.#usage = reuse(this.#usage, priced([...this.#conversation.transcript.spent], this.#prices))
    return this.#usage
  }

  /** `reply` is given if it has to come before the unsent input. */
  messages(unsent: readonly Unsent[], reply?: ChatMessage): readonly ChatMessage[] {
    const { transcript, version } = this.#conversation
    const replyId = this.#conversation.reply?.id ?? this.#pausedEntry()?.entry.id
    const sources = [version, replyId, reply, ...unsent]
    if (reuse(this.#sources, sources) === this.#sources) return this.#messages
    this.#sources = sources

    const replaced = transcript.nodes.get(unsent.find(({ status }) => status === 'pending')?.replaces as string)
    const messages: ChatMessage[] = []
    for (const node of transcript.path) {
      if (node === replaced) break
      if (!node.parent || node.entry.id === replyId) continue
      const message = this.#draw(node.entry, node.parent.children)
      // A model may have nothing to add to its tools' results.
      if (message.parts.length > 0 || message.status !== 'complete' || message.siblings.length > 1)
        messages.push(message)
    }
    if (reply && !replaced) messages.push(reply)
    for (const input of unsent) {
      const versions = transcript.nodes.get(input.replaces as string)?.parent?.children ?? []
      messages.push(this.#draw(input as Entry, [...versions, input.id]))
    }
    this.#messages = reuseAll(this.#messages, messages)
    return this.#messages
  }

  reply(approvals: readonly Approval[]): ChatMessage | undefined {
    const { reply } = this.#conversation
    if (reply) return reply.parts.length > 0 ? this.#drawReply(reply) : undefined
    const paused = this.#pausedEntry()
    if (!paused) return undefined
    const { id, createdAt } = paused.entry
    return this.#drawReply({ id, createdAt, parts: partsOfEntry(paused.entry, approvals) })
  }

  /** For a reply that has ended, so that its message has the same parts. */
  keepParts(reply: Reply): void {
    if (this.#conversation.transcript.nodes.has(reply.id)) this.#drawReply(reply)
    else this.#drawn.delete(reply.id)
  }

  #drawReply({ id, createdAt, parts }: Pick<Reply, 'id' | 'createdAt' | 'parts'>): ChatMessage {
    const { nodes, leaf } = this.#conversation.transcript
    const node = nodes.get(id)
    const siblings = node?.parent?.children ?? [...leaf.children, id]
    const usage = node && this.#usageOf(node.entry)
    return this.#keep({ id, role: 'assistant', parts, status: 'pending', createdAt, usage, siblings })
  }

  queued(waiting: { kind: QueuedInput['kind']; message: Message }[]): readonly QueuedInput[] {
    const queued = waiting.map(({ kind, message }) => {
      const parts = this.#waitingParts.get(message) ?? partsOf(message.content)
      this.#waitingParts.set(message, parts)
      return { id: message.trackingId, kind, parts }
    })
    this.#queued = reuseAll(this.#queued, queued)
    return this.#queued
  }

  #pausedEntry(): Node | undefined {
    const { leaf } = this.#conversation.transcript
    return leaf.entry.status === 'pending' && leaf.entry.message.role === 'assistant' ? leaf : undefined
  }

  #draw(entry: Entry, siblings: readonly string[]): ChatMessage {
    const { id, status, createdAt } = entry
    const known = this.#drawn.get(id)
    if (known?.entry === entry && known.siblings === siblings) return known.message
    const fresh = {
      id,
      role: entry.message.role,
      parts: partsOfEntry(entry),
      status,
      createdAt,
      usage: this.#usageOf(entry),
      siblings,
    }
    return this.#keep(fresh, { entry, siblings })
  }

  #keep(fresh: ChatMessage, from?: Omit<Drawn, 'message'>): ChatMessage {
    const known = this.#drawn.get(fresh.id)?.message
    const parts = reuseAll(known?.parts, fresh.parts)
    const usage = fresh.usage && reuse(known?.usage, fresh.usage)
    const message = reuse(known, { ...fresh, parts, usage, siblings: reuse(known?.siblings, fresh.siblings) })
    this.#drawn.set(fresh.id, { message, ...from })
    return message
  }

  #usageOf({ message, shown = message, model = '' }: Entry): ChatUsage | undefined {
    const usage = shown.metadata?.usage
    return usage && priced([[model, usage]], this.#prices)
  }
}
