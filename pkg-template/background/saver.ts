import type { LocalAgent } from '../contract/agent.js'
import { scopeOf } from '../state/scope.js'
import { toolCalls } from '../state/tool-turn.js'

/** Stores a task's steps, which come at any moment of a run or outside one. */
export class Saver {
  readonly #agent: LocalAgent
  #phase: 'idle' | 'running' | 'ending' = 'idle'
  #waiting: (() => void)[] = []

  constructor(agent: LocalAgent) {
    this.#agent = agent
    const wake = () => {
      for (const resolve of this.#waiting.splice(0)) resolve()
    }
    const enter = (phase: 'idle' | 'running' | 'ending') => async () => {
      this.#phase = phase
      wake()
    }
    scopeOf(agent).followers.add({ begin: enter('running'), end: enter('ending'), release: enter('idle'), show: wake })
  }

  get isDurable(): boolean {
    return !!scopeOf(this.#agent).capture
  }

  /** Keeps other tabs from the conversation, where they would take a running task for one that was cut off. */
  async hold(): Promise<(() => Promise<void>) | undefined> {
    return this.isDurable ? scopeOf(this.#agent).journal?.hold() : undefined
  }

  async save(): Promise<void> {
    if (!this.isDurable) return
    const agent = this.#agent
    while (!this.#isSettled()) await new Promise<void>((resolve) => this.#waiting.push(resolve))
    if (this.#phase === 'running') return scopeOf(agent).record(false)
    const conversation = agent.sessionManager?.conversationOf(agent)
    if (!(await conversation?.isDeleted())) await conversation?.save()
  }

  /** Not while the journal opens or closes, nor between a reply's joining the history and its results'. */
  #isSettled(): boolean {
    const last = this.#agent.messages.at(-1)
    if (this.#phase === 'running') return !last || toolCalls(last).length === 0
    return !(this.#agent as { isInvoking?: boolean }).isInvoking
  }
}
