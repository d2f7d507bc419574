import type { Agent } from '../agent/agent.js'
import type { JSONValue } from '../content/json.js'
import { Message, type MessageData } from '../content/message.js'
import { ToolResultBlock, type ToolResultBlockData } from '../content/tool-result.js'
import type { InvokeArgs } from '../contract/agent.js'
import { callIds } from '../state/checkpoint.js'
import type { Approval } from './types.js'

/** The id of an interrupt that one call raised starts with one of these, the call's id and a colon. */
const CALL_SCOPES = ['hook:beforeToolCall', 'tool', 'middleware:executeTool']

/** The open interrupts, and the answers that the agent has not been given yet because it is busy. */
export class Approvals {
  #open: readonly Approval[] = []
  readonly #answers = new Map<string, JSONValue>()

  /** Those that a person still has to answer. */
  get open(): readonly Approval[] {
    return this.#open
  }

  read(agent: Agent): void {
    const known = new Map(this.#open.map((approval) => [approval.id, approval]))
    const open = agent.pendingInterrupts
      .filter(({ id }) => !this.#answers.has(id))
      .map(({ id, name, reason }) => known.get(id) ?? { id, name, reason, toolUseId: callOf(id, agent) })
    if (open.length !== known.size || open.some((approval, n) => approval !== this.#open[n])) this.#open = open
  }

  /** False if it is not open, as after a double click. */
  answer(id: string, response: JSONValue): boolean {
    if (!this.#open.some((approval) => approval.id === id)) return false
    this.#open = this.#open.filter((approval) => approval.id !== id)
    this.#answers.set(id, response)
    return true
  }

  /** The input that gives the agent the answers which it still wants, if there are any. */
  takeAnswers({ pendingInterrupts }: Agent): InvokeArgs | undefined {
    const wanted = [...this.#answers].filter(([answered]) => pendingInterrupts.some(({ id }) => id === answered))
    this.dropAnswers()
    if (wanted.length === 0) return undefined
    return wanted.map(([interruptId, response]) => ({ interruptResponse: { interruptId, response } }))
  }

  dropAnswers(): void {
    this.#answers.clear()
  }
}

export interface PausedTurn {
  message: Message
  /** Those of the calls that have finished. */
  results: ToolResultBlock[]
}

interface StoredTurn {
  assistantMessageData: MessageData
  completedToolResults: Record<string, { toolResult: ToolResultBlockData }>
}

/** The reply that the open interrupts hold up. It is not in the history, so after a reload only a snapshot has it. */
export function pausedTurn(agent: Agent): PausedTurn {
  const { interrupts } = agent.takeSnapshot({ include: ['interrupts'] }).data
  const { pendingToolExecution: turn } = interrupts as unknown as { pendingToolExecution: StoredTurn }
  const results = Object.values(turn.completedToolResults).map(ToolResultBlock.fromJSON)
  return { message: Message.fromJSON(turn.assistantMessageData), results }
}

/** Ids may hold colons themselves, so the longest that fits is the one. */
function callOf(interruptId: string, agent: Agent): string | undefined {
  return callIds(pausedTurn(agent).message)
    .filter((callId) => CALL_SCOPES.some((scope) => interruptId.startsWith(`${scope}:${callId}:`)))
    .sort((first, second) => second.length - first.length)[0]
}
