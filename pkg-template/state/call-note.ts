import type { ScopeState } from './checkpoint.js'
import type { RunScope } from './scope.js'
import { callIds } from './tool-turn.js'

/**
 * What a `resumable` tool keeps with one call until that has its result. It lies where a child agent's state would, and
 * so is stored with each step and each pause. After a cut the tool is called again, and tells from it what became of the call.
 */
export class CallNote<Note extends ScopeState> {
  /** Absent for a call that is no step of a run, such as a direct one. That holds no lock, so it must write nothing. */
  readonly #scope: RunScope | undefined
  readonly #toolUseId: string

  constructor(scope: RunScope, toolUseId: string) {
    const { turn } = scope.checkpoint
    this.#scope = turn && callIds(turn.message).includes(toolUseId) ? scope : undefined
    this.#toolUseId = toolUseId
  }

  get value(): Note | undefined {
    return this.#scope?.checkpoint.children.get(this.#toolUseId)?.state?.note as Note | undefined
  }

  /** It is stored with the next step. */
  set(note: Note): void {
    this.#scope?.checkpoint.children.set(this.#toolUseId, { ran: [], state: { note } })
  }

  /** Resolves once a durable run has stored it, or has been cancelled. */
  async store(): Promise<void> {
    await this.#scope?.grace.wait(this.#scope.record(false), () => {})
  }
}
