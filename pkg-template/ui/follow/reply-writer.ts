import { randomUuid } from '../../base/uuid.js'
import type { Message } from '../../content/message.js'
import type { LocalAgent } from '../../contract/agent.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import type { ModelStreamEvent } from '../../models/stream-events.js'
import { progressOf } from '../../tools/output.js'
import { outputToolOf } from '../../tools/output-tool.js'
import type { Conversation } from '../conversation.js'
import { outcomeOf, partsOf } from '../parts.js'
import type { Reply, ReplyChange, ReplyData } from '../reply.js'
import type { Entry } from '../transcript/changes.js'
import type { ToolPart } from '../types.js'

/** Turns one agent's events into changes of its reply in progress. */
export class ReplyWriter {
  /** The reply's message, once it has all arrived. */
  message: Message | undefined
  readonly #agent: LocalAgent
  readonly #conversation: Conversation
  readonly #within: string | undefined
  /** Whether the next delta belongs to the last part. */
  #isBlockOpen = false
  /** Where the reply's parts have each call, by its id. */
  readonly #calls = new Map<string, number>()

  /** `within` is the key of the call that a child agent serves. */
  constructor(agent: LocalAgent, conversation: Conversation, within?: string) {
    this.#agent = agent
    this.#conversation = conversation
    this.#within = within
  }

  get current(): Reply | undefined {
    return this.#conversation.replies.get(this.#within)
  }

  /** Begun now, if there is none. */
  get reply(): Reply {
    if (!this.current) this.open({ id: randomUuid(), createdAt: Date.now(), parts: [] })
    return this.current as Reply
  }

  /** What the reply's entry keeps of its tools' progress. */
  get progress(): Entry['progress'] {
    const { parts } = this.reply
    const reported = parts.flatMap((part, at) => ('progress' in part ? [[at, part.progress]] : []))
    return reported[0] && Object.fromEntries(reported)
  }

  open(reply: ReplyData): void {
    this.#make({ reply: { ...reply, box: outputToolOf(this.#agent)?.box } })
  }

  end(): void {
    if (this.current) this.#make({ reply: null })
    this.message = undefined
    this.#isBlockOpen = false
    this.#calls.clear()
  }

  show(event: AgentStreamEvent): void {
    if (event.type === 'modelStreamUpdateEvent') this.#stream(event.event)
    else if (event.type === 'modelMessageEvent' || event.type === 'beforeToolsEvent') this.#complete(event.message)
    else if (event.type === 'beforeToolCallEvent') {
      if (!event.cancel) this.#changeCall(event.toolUse.toolUseId, { status: 'running' })
    } else if (event.type === 'toolStreamUpdateEvent') {
      const progress = progressOf(event)
      if (progress !== undefined) this.#changeCall(event.toolUseId, { progress })
    } else if (event.type === 'toolResultEvent' && this.message) {
      this.#changeCall(event.result.toolUseId, outcomeOf({ message: this.message, createdAt: 0 }, event.result))
    }
  }

  /** The place of a call that is under way. Calls that share an id run in turn, so it is the first with no result. */
  find(toolUseId: string): number | undefined {
    const parts = this.current?.parts ?? []
    for (let at = this.#calls.get(toolUseId) ?? parts.length; at < parts.length; at++) {
      const part = parts[at]
      if (part?.type === 'tool' && part.toolUseId === toolUseId && !part.result) return at
    }
    return undefined
  }

  #stream(event: ModelStreamEvent): void {
    const delta = event.type === 'modelContentBlockDeltaEvent' ? event.delta : undefined
    if (delta?.type === 'textDelta') this.#write('text', delta.text)
    else if (delta?.type === 'reasoningContentDelta') this.#write('reasoning', delta.text)
    else if (event.type === 'modelContentBlockStopEvent') this.#isBlockOpen = false
    else if (delta?.type.startsWith('toolUse') || (event.type === 'modelContentBlockStartEvent' && event.start)) {
      this.#make({ at: this.reply.parts.length, piece: event })
    }
  }

  #write(type: 'text' | 'reasoning', text: string | undefined): void {
    if (!text) return
    const { parts } = this.reply
    const continues = this.#isBlockOpen && parts.at(-1)?.type === type
    this.#make(continues ? { at: parts.length - 1, text } : { at: parts.length, part: { type, text } })
    this.#isBlockOpen = true
  }

  /** The whole message overrules what was streamed: a guardrail, a hook or a person may have changed it. */
  #complete(message: Message): void {
    const { id, createdAt, parts: shown } = this.reply
    this.message = message
    this.#calls.clear()
    const parts = partsOf(message.content).map((part, at) => {
      if (part.type !== 'tool') return part
      const { toolUseId, name, input } = part
      if (!this.#calls.has(toolUseId)) this.#calls.set(toolUseId, at)
      const known = shown[at]
      return known?.type === 'tool' ? { ...known, toolUseId, name, input } : part
    })
    this.open({ id, createdAt, parts })
  }

  #changeCall(toolUseId: string, call: Partial<ToolPart>): void {
    const at = this.find(toolUseId)
    if (at !== undefined) this.#make({ at, call })
  }

  #make(change: ReplyChange): void {
    this.#conversation.make({ ...change, within: this.#within })
  }
}
