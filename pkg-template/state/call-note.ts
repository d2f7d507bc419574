import type { ScopeState } from './checkpoint.js'
import type { RunScope } from './scope.js'

/**
 * What a `resumable` tool keeps with one call until that has its result. It lies where a child agent's state would, and
 * so is stored with each step and each pause. After a cut the tool is called again, and tells from it what became of the call.
 */
export class CallNote<Note extends ScopeState> {
  readonly #scope: RunScope
  readonly #toolUseId: string

  constructor(scope: RunScope, toolUseId: string) {
    this.#scope = scope
    this.#toolUseId = toolUseId
  }

  get value(): Note | undefined {
    return this.#scope.checkpoint.children.get(this.#toolUseId)?.state as Note | undefined
  }

  /** It is stored with the next step. `running` names the tool, if a call that is closed unfinished may have acted. */
  set(state: Note, running?: string[]): void {
    this.#scope.checkpoint.children.set(this.#toolUseId, { ran: [], running, state })
  }

  /** Resolves once a durable run has stored it. */
  async store(): Promise<void> {
    await this.#scope.grace.wait(this.#scope.record(false), () => {})
  }
}
