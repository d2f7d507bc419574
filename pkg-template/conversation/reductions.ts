import type { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { AfterInvocationEvent, AfterModelCallEvent } from '../contract/events.js'
import { HookOrder } from '../contract/hooks.js'

/** What has been taken out of a history for the sake of one model call. It is put back unless the call gets a reply. */
export class Reductions {
  readonly #agent: LocalAgent
  #pending: { before: Message[]; after: Message[] } | undefined

  constructor(agent: LocalAgent) {
    this.#agent = agent
    const keepIfAnswered = ({ error }: AfterModelCallEvent) => {
      if (!error) this.#pending = undefined
    }
    agent.addHook(AfterModelCallEvent, keepIfAnswered, { order: HookOrder.SDK_FIRST })
    // Before the window is cut, and before the session is saved.
    agent.addHook(AfterInvocationEvent, () => this.undo(), { order: HookOrder.SDK_FIRST })
  }

  get arePending(): boolean {
    return this.#pending !== undefined
  }

  async make(reduce: () => boolean | Promise<boolean>): Promise<boolean> {
    const before = this.#unreduced()
    const signal = this.#agent.cancelSignal
    const didReduce = await reduce()
    if (didReduce) this.#pending = { before, after: [...this.#agent.messages] }
    // A cancelled run does not wait for a slow manager, and may have ended by now.
    if (didReduce && signal?.aborted) this.undo()
    return didReduce
  }

  undo(): void {
    if (!this.#pending) return
    const [whole, { messages }] = [this.#unreduced(), this.#agent]
    messages.length = 0
    for (const message of whole) messages.push(message)
    this.#pending = undefined
  }

  /** What was added since a reduction stays. After any other edit, the history is as the page wants it. */
  #unreduced(): Message[] {
    const { messages } = this.#agent
    const { before = [], after = [] } = this.#pending ?? {}
    const isIntact = after.every((message, index) => message === messages[index])
    return isIntact ? [...before, ...messages.slice(after.length)] : [...messages]
  }
}
