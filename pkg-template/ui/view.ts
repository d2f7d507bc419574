import { copyJson } from '../content/json.js'
import type { Message } from '../content/message.js'
import { isOutputCall } from '../tools/output-tool.js'
import type { Conversation } from './conversation.js'
import { asksChild, partsOf, partsOfEntry, reuse, reuseAll } from './parts.js'
import type { Reply, ReplyData } from './reply.js'
import { callKey, type Entry } from './transcript/changes.js'
import type { Node } from './transcript/transcript.js'
import type { Approval, ChatMessage, ChatPart, ChatUsage, Prices, QueuedInput } from './types.js'
import { priced } from './usage.js'

/** A message as it was last drawn, and what from. */
interface Drawn {
  message: ChatMessage
  entry?: Entry
  siblings?: readonly string[] | undefined
}

type Parts = Pick<ReplyData, 'id' | 'parts'> & { createdAt?: number | undefined }

const soFar = (reply: Reply): Parts => ({ ...reply, parts: reply.partsSoFar })

/** Input that is on screen, and that the transcript cannot take until this tab has the lock. */
export interface Unsent extends Omit<Entry, 'parent'> {
  /** The message that it is a new version of. */
  replaces?: string | undefined
}

/** Draws a conversation as a page sees it. What has not changed stays the same object. */
export class View {
  readonly #conversation: Conversation
  readonly #drawn = new Map<string, Drawn>()
  readonly #steps = new Map<string, readonly ChatMessage[]>()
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

  /** That of the last message, unless input has come after it. */
  output(unsent: readonly Unsent[]): unknown {
    const { reply, transcript } = this.#conversation
    const { id, output, status } = transcript.leaf.entry
    if (unsent.length > 0) return undefined
    const isKept = output && (reply ? reply.id === id : status === 'complete' || status === 'pending')
    return isKept ? ('value' in output ? output.value : output.json) : reply?.output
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
    const paused = reply ? undefined : this.#pausedEntry()?.entry
    const data = paused ? { ...paused, parts: partsOfEntry(paused, approvals) } : reply && soFar(reply)
    const drawn = data && this.#drawReply(data, approvals)
    return drawn?.parts.length ? drawn : undefined
  }

  /** Of a message that has been among `messages`, whether or not it still is. */
  roleOf(id: string): ChatMessage['role'] | undefined {
    const drawn = this.#drawn.get(id)
    return drawn?.siblings && drawn.message.role
  }

  /** For a reply that has ended, so that its message has the same parts. */
  keepParts(reply: Reply): void {
    if (this.#conversation.transcript.nodes.has(reply.id)) this.#drawReply(reply)
    else this.#drawn.delete(reply.id)
  }

  #drawReply({ id, createdAt, parts }: Parts, approvals?: readonly Approval[]): ChatMessage {
    const { nodes, leaf } = this.#conversation.transcript
    const node = nodes.get(id)
    const siblings = node?.parent?.children ?? [...leaf.children, id]
    const usage = node && this.#usageOf(node.entry)
    return this.#keep({ id, role: 'assistant', parts, status: 'pending', createdAt, usage, siblings }, approvals)
  }

  /** The messages of the child that serves a call. `approvals` is absent if the call is not going to go on. */
  drawSteps(key: string, approvals: readonly Approval[] | undefined): readonly ChatMessage[] | undefined {
    const { replies, transcript } = this.#conversation
    const [entries, reply] = [transcript.steps.get(key), approvals && replies.get(key)]
    if (!entries && !reply) return undefined
    const drawOpen = ({ id, createdAt, parts }: Parts) =>
      this.#keep(
        { id, role: 'assistant', parts, status: 'pending', createdAt, usage: undefined, siblings: [id] },
        approvals,
      )
    const steps = [...(entries?.values() ?? [])].flatMap((entry) => {
      if (entry.id === reply?.id) return []
      if (entry.status !== 'pending') return this.#draw(entry)
      if (!approvals) return this.#draw({ ...entry, status: 'stopped' })
      const calls = entry.message.content.filter((block) => block.type === 'toolUseBlock')
      const asked = calls.filter(({ toolUseId }) => approvals.some((each) => asksChild(each, toolUseId)))
      return drawOpen({ ...entry, parts: partsOfEntry(entry, asked) })
    })
    if (reply) steps.push(drawOpen(soFar(reply)))
    const drawn = steps.filter(({ parts }) => parts.length > 0)
    this.#steps.set(key, reuseAll(this.#steps.get(key), drawn))
    return this.#steps.get(key)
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

  #draw(entry: Entry, siblings?: readonly string[]): ChatMessage {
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
      siblings: siblings ?? [id],
    }
    return this.#keep(fresh, undefined, { entry, siblings })
  }

  #keep(fresh: ChatMessage, approvals?: readonly Approval[], from?: Omit<Drawn, 'message'>): ChatMessage {
    const known = this.#drawn.get(fresh.id)?.message
    const shown = fresh.parts.flatMap((part, at): ChatPart | [] => {
      if (part.type !== 'tool') return part
      if (isOutputCall(part)) return []
      // This call's id is taken out, since one of its child's may be the same.
      const asked = approvals
        ?.filter((each) => asksChild(each, part.toolUseId))
        .map((each) => ({ ...each, id: each.id.replace(`:${part.toolUseId}:`, ':') }))
      const steps = this.drawSteps(callKey(fresh, at), part.result ? undefined : asked)
      return steps ? { ...part, steps } : part
    })
    const parts = reuseAll(known?.parts, shown)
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
