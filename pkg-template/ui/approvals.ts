import type { Agent } from '../agent/agent.js'
import { isSameJson } from '../content/json.js'
import type { InvokeArgs } from '../contract/agent.js'
import { raiserOf } from '../state/asked-call.js'
import type { Interrupt, InterruptResponse } from '../state/interrupt.js'
import type { Approval } from './types.js'

export type Answer = Omit<InterruptResponse, 'interruptId'>

/** The open interrupts, and the answers that the agent has not been given yet because it is busy. */
export class Approvals {
  #open: readonly Approval[] = []
  readonly #answers = new Map<string, { approval: Approval; answer: Answer }>()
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
      .filter((interrupt) => !asksTheSame(this.#answers.get(interrupt.id)?.approval, interrupt))
      .map((interrupt) => {
        const { id, name, reason, toolName, input } = interrupt
        const approval = known.get(id)
        if (approval && asksTheSame(approval, interrupt)) return approval
        this.#answers.delete(id)
        const toolUseId = raiserOf(interrupt, agent.runScope.checkpoint)?.toolUseId
        return { id, name, reason, toolUseId, toolName, input }
      })
    if (open.length !== known.size || open.some((approval, n) => approval !== this.#open[n])) this.#open = open
  }

  /** Which reply the open ones are about. */
  get replyId(): string | undefined {
    return this.#replyId
  }

  /** False if it is not open, as after a double click. */
  answer(id: string, answer: Answer): boolean {
    const approval = this.#open.find((each) => each.id === id)
    if (!approval) return false
    this.#open = this.#open.filter((each) => each !== approval)
    this.#answers.set(id, { approval, answer })
    return true
  }

  /** The input that gives the agent the answers which it still wants, if there are any. */
  takeAnswers(agent: Agent): InvokeArgs | undefined {
    this.read(agent)
    const { pendingInterrupts } = agent
    const wanted = [...this.#answers].filter(([answered]) => pendingInterrupts.some(({ id }) => id === answered))
    this.dropAnswers()
    if (wanted.length === 0) return undefined
    return wanted.map(([interruptId, { answer }]) => ({ interruptResponse: { interruptId, ...answer } }))
  }

  dropAnswers(): void {
    this.#answers.clear()
  }
}

/** After an edit a call's other questions are asked again, under the same ids. An earlier yes was to other input. */
function asksTheSame(approval: Approval | undefined, { input = null }: Interrupt): boolean {
  return !!approval && isSameJson(approval.input ?? null, input)
}
