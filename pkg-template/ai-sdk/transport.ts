import type { ChatTransport, UIMessage, UIMessageChunk } from 'ai'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { agentOf } from '../mount/provider.js'
import { toStore } from '../mount/stores.js'
import type { AgentSource } from '../mount/types.js'
import type { AgentStore, ChatMessage, ChatState } from '../ui/types.js'
import { callsStillAsked, historyOf, inputOf } from './from-kit.js'
import { type Run, streamOf } from './run-stream.js'
import { approvalIdOf, type Turn, textOf, toKitMessages, turnsOf } from './to-kit.js'

export interface AgentChatTransportOptions {
  /** An agent, or a store such as that of an agent in a worker. It is one conversation. */
  agent: AgentSource
}

type Request<Method extends 'sendMessages' | 'reconnectToStream'> = Parameters<ChatTransport<UIMessage>[Method]>[0]
type Chunks = ReadableStream<UIMessageChunk>

const lastTurn = (state: ChatState) => turnsOf(state).at(-1)
const promptedTurns = (state: ChatState) => turnsOf(state).filter(({ prompt }) => prompt)

/** Has the AI SDK's `useChat` run an agent in the page. */
export class AgentChatTransport<Message extends UIMessage = UIMessage>
  extends Unproxied
  implements ChatTransport<Message>
{
  /** A stream that is resumed starts again at its message's first step. */
  readonly resumeStreamIsReplay = true
  readonly #store: AgentStore
  /** The store's id for each prompt that the kit has named. A guardrail may have changed its text. */
  readonly #promptIds = new Map<string, string>()
  /** The prompts that the store has refused, and that the kit shows all the same. */
  readonly #refused = new Set<string>()
  /** Whether the kit was given messages in mid-run. */
  #isBehind = false
  #reconnections = 0
  #stopped: Promise<void> | undefined

  constructor(options: AgentChatTransportOptions) {
    super()
    is.checkOptions('AgentChatTransport', options ?? {}, { agent: is.required(is.object) })
    this.#store = toStore(options.agent)
  }

  /** The stored conversation, for `useChat`'s `messages`. It rejects if that cannot be read. */
  async loadMessages(): Promise<Message[]> {
    const state = await this.#until(({ status }) => status.type !== 'loading')
    if (state.status.type === 'failed' && state.messages.length === 0) throw state.status.error
    this.#isBehind = state.busy
    return toKitMessages(state) as Message[]
  }

  async sendMessages({ trigger, messages, messageId, abortSignal }: Request<'sendMessages'>): Promise<Chunks> {
    await this.#ready()
    const answered = messages.find(({ id }) => id === messageId) ?? messages.at(-1)
    const isAnswer = trigger === 'submit-message' && answered?.role === 'assistant'
    const start = isAnswer
      ? () => this.#answer(answered)
      : await this.#rewind(messages, trigger === 'regenerate-message')
    abortSignal?.throwIfAborted()
    return this.#stream(start(), abortSignal)
  }

  /** Carries on a run that was cut off or has failed, or follows one that is going on. */
  async reconnectToStream({ abortSignal }: Request<'reconnectToStream'>): Promise<Chunks | null> {
    this.#reconnections++
    const { status, busy } = await this.#ready()
    const isCut = status.type === 'unfinished' || status.type === 'failed'
    if (abortSignal?.aborted || !(isCut || busy || this.#isBehind)) return null
    return this.#stream({ ended: this.#carryOn(), turnIn: lastTurn }, abortSignal)
  }

  #stream(run: Run, signal: AbortSignal | undefined): Chunks {
    this.#isBehind = false
    const stop = () => {
      const before = this.#reconnections
      // The kit also aborts a resumed stream just before it asks for another, which is no stop.
      this.#stopped = Promise.resolve().then(() => (before === this.#reconnections ? this.#store.stop() : undefined))
    }
    signal?.addEventListener('abort', stop)
    return streamOf(this.#store, { ...run, ended: run.ended.finally(() => signal?.removeEventListener('abort', stop)) })
  }

  async #carryOn(): Promise<void> {
    const { status } = this.#store.getSnapshot()
    if (status.type === 'failed') await this.#store.retry()
    else if (status.type === 'unfinished') await this.#store.resume()
    // The tab that had the run may have closed.
    else if ((await this.#until(({ busy }) => !busy)).status.type === 'unfinished') await this.#store.resume()
  }

  /** Gives the store the answers in the kit's message. */
  #answer(continued: UIMessage): Run {
    const store = this.#store
    const state = store.getSnapshot()
    const current = toKitMessages(state)
    if (current.slice(0, -1).some(({ id }) => id === continued.id)) {
      throw new Error('AgentChatTransport: the conversation has gone on elsewhere. Take it from loadMessages()')
    }
    const calls = callsStillAsked(continued, current.at(-1))
    const given = state.approvals.flatMap((open) => {
      const answers = calls.flatMap(({ approval, toolCallId }) =>
        approval && approval.id === approvalIdOf(open, toolCallId) ? approval : [],
      )
      const no = answers.find(({ approved }) => approved === false)
      if (no) return store.deny(open.id, { reason: no.reason })
      return answers.length > 0 && answers.every(({ approved }) => approved) ? store.approve(open.id) : []
    })
    return { ended: given.length > 0 ? Promise.all(given) : this.#carryOn(), turnIn: lastTurn, continued }
  }

  /** Finds where the kit's last prompt goes in the conversation, and gives the function that runs it there. */
  async #rewind(messages: UIMessage[], isRegenerating: boolean): Promise<() => Run> {
    const store = this.#store
    const prompt = messages.at(-1)
    if (prompt?.role !== 'user') throw new TypeError("AgentChatTransport: the last message must be the user's")
    const earlier = messages.slice(0, -1).filter(({ id }) => !this.#refused.has(id))
    const prompts = earlier.filter(({ role }) => role === 'user')
    const at = prompts.length
    const known = promptedTurns(store.getSnapshot())
    // Until the store has taken it.
    this.#refused.add(prompt.id)
    const input = await inputOf(prompt)
    if (!prompts.every((each, n) => this.#isSame(each, known[n]?.prompt))) await this.#adopt(earlier)

    return () => {
      const turns = promptedTurns(store.getSnapshot())
      const old = turns[at]
      const isRepeat = isRegenerating && old && this.#isSame(prompt, old.prompt)
      if (isRepeat && (old === turns.at(-1) || old.replies.length > 0)) {
        this.#refused.delete(prompt.id)
        return this.#regenerate(old, at, old === turns.at(-1))
      }
      const turnIn = (state: ChatState) => {
        const turn = promptedTurns(state)[at]
        if (!turn?.prompt || turn.prompt.id === old?.prompt?.id) return undefined
        this.#refused.delete(prompt.id)
        this.#promptIds.set(prompt.id, turn.prompt.id)
        return turn
      }
      const sent = old?.prompt ? store.edit(old.prompt.id, input) : store.send(input)
      return { ended: sent.then(() => turnIn(store.getSnapshot())), turnIn }
    }
  }

  /** Only the last reply is asked for again. The steps before it are replayed, and so their tools do not run. */
  #regenerate({ replies }: Turn, at: number, isLast: boolean): Run {
    const last = replies.at(-1)
    const hasRunTools = last?.parts.some((part) => part.type === 'tool' && part.result)
    const { status } = this.#store.getSnapshot()
    const isCut = isLast && (status.type === 'failed' || status.type === 'unfinished')
    const replaced = hasRunTools || (isCut && last?.parts.some(({ type }) => type === 'tool')) ? undefined : last
    const turnIn = (state: ChatState) => {
      const turn = promptedTurns(state)[at]
      return turn && { ...turn, replies: turn.replies.filter(({ id }) => id !== replaced?.id) }
    }
    // A reply that has both finished calls and open ones is kept, and its questions are asked again.
    const isKept = isCut || (isLast && hasRunTools && status.type === 'paused')
    return { ended: isKept ? this.#carryOn() : this.#store.regenerate(isLast ? undefined : last?.id), turnIn }
  }

  #isSame({ id, parts }: UIMessage, stored: ChatMessage | undefined): boolean {
    return !!stored && ((this.#promptIds.get(id) ?? id) === stored.id || textOf(parts) === textOf(stored.parts))
  }

  /** For a history that the agent never had, as when the app stores its own or has deleted from the middle. */
  async #adopt(messages: UIMessage[]): Promise<void> {
    const agent = agentOf(this.#store)
    if (!agent || this.#store.getSnapshot().busy) {
      throw new Error("AgentChatTransport: the chat's messages are not the agent's. Take them from loadMessages()")
    }
    const history = (await historyOf(messages)).map((message) => message.toJSON())
    const data = { messages: history, modelState: {}, interrupts: { activated: false } }
    agent.loadSnapshot({ ...agent.takeSnapshot({ include: ['state'] }), data: data as never })
  }

  async #ready(): Promise<ChatState> {
    await this.#stopped
    return this.#until(({ status }) => status.type !== 'loading')
  }

  #until(holds: (state: ChatState) => boolean): Promise<ChatState> {
    const store = this.#store
    return new Promise((resolve) => {
      const check = () => {
        if (!holds(store.getSnapshot())) return
        unsubscribe()
        resolve(store.getSnapshot())
      }
      const unsubscribe = store.subscribe(check)
      check()
    })
  }
}
