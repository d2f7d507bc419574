import type { Agent } from '../agent/agent.js'
import type { JSONValue } from '../content/json.js'
import type { InvokeArgs } from '../contract/agent.js'
import { callIds, type ToolTurn } from '../state/tool-turn.js'
import type { Approval } from './types.js'

/** The id of an interrupt that one call raised starts with one of these, the call's id and a colon. */
const CALL_SCOPES = ['hook:beforeToolCall', 'tool', 'middleware:executeTool']

/** The open interrupts, and the answers that the agent has not been given yet because it is busy. */
export class Approvals {
  #open: readonly Approval[] = []
  readonly #answers = new Map<string, JSONValue>()
  /** The reply that they are about. A later one may ask under the same ids, and must not get these answers. */
  #replyId: string | undefined

  /** Those that a person still has to answer. */
  get open(): readonly Approval[] {
    return this.#open
  }

  get hasAnswers(): boolean {
    return this.#answers.size > 0
  }

  read(agent: Agent): void {
    const replyId = agent.runScope.checkpoint.turn?.message.trackingId
    if (replyId !== this.#replyId) {
      this.#open = this.#open.length > 0 ? [] : this.#open
      this.dropAnswers()
    }
    this.#replyId = replyId
    const known = new Map(this.#open.map((approval) => [approval.id, approval]))
    const open = agent.pendingInterrupts
      .filter(({ id }) => !this.#answers.has(id))
      .map(({ id, name, reason }) => known.get(id) ?? { id, name, reason, toolUseId: callOf(id, agent) })
    if (open.length !== known.size || open.some((approval, n) => approval !== this.#open[n])) this.#open = open
  }

  /** Which reply the open ones are about. */
  get replyId(): string | undefined {
    return this.#replyId
  }

  /** False if it is not open, as after a double click. */
  answer(id: string, response: JSONValue): boolean {
    if (!this.#open.some((approval) => approval.id === id)) return false
    this.#open = this.#open.filter((approval) => approval.id !== id)
    this.#answers.set(id, response)
    return true
  }

  /** The input that gives the agent the answers which it still wants, if there are any. */
  takeAnswers(agent: Agent): InvokeArgs | undefined {
    this.read(agent)
    const { pendingInterrupts } = agent
    const wanted = [...this.#answers].filter(([answered]) => pendingInterrupts.some(({ id }) => id === answered))
    this.dropAnswers()
    if (wanted.length === 0) return undefined
    return wanted.map(([interruptId, response]) => ({ interruptResponse: { interruptId, response } }))
  }

  dropAnswers(): void {
    this.#answers.clear()
  }
}

/** An interrupt is open only while a turn is held. */
function heldTurn(agent: Agent): ToolTurn {
  return agent.runScope.checkpoint.turn as ToolTurn
}

/** Ids may hold colons themselves, so the longest that fits is the one. */
function callOf(interruptId: string, agent: Agent): string | undefined {
  return callIds(heldTurn(agent).message)
    .filter((callId) => CALL_SCOPES.some((scope) => interruptId.startsWith(`${scope}:${callId}:`)))
    .sort((first, second) => second.length - first.length)[0]
}
