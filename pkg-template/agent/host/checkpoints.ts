import { CancelledError } from '../../base/errors.js'
import type { Message } from '../../content/message.js'
import { describeWork } from '../../state/child-scope.js'
import type { CallState, ToolTurn } from '../../state/tool-turn.js'
import type * as wasm from '../../wasm/belay.js'
import { InputDrafts } from '../input-drafts.js'

import type { RunContext } from './context.js'

export class RunCheckpoints implements wasm.Checkpoints {
  readonly drafts = new InputDrafts()
  readonly #run: RunContext

  constructor(run: RunContext) {
    this.#run = run
  }

  get turn(): ToolTurn | undefined {
    return this.#run.scope.checkpoint.turn
  }

  get isPaused(): boolean {
    return this.#run.scope.checkpoint.isPaused
  }

  get isSteered(): boolean {
    return this.#run.scope.steering.waiting.length > 0
  }

  takeSteering(onlyEarlier: boolean): Message | undefined {
    return (!onlyEarlier && this.#run.parts.background?.takeMessage()) || this.#run.scope.steering.take(onlyEarlier)
  }

  stopsAt(isAfterTools: boolean): boolean {
    return !!this.#run.parts.stops?.stopsAt(isAfterTools)
  }

  hold(turn: wasm.TurnToHold | undefined): void {
    // Rust gives a result with each call that is done, which its record's type cannot say.
    this.#run.scope.checkpoint.hold(turn as ToolTurn | undefined)
    if (!turn) this.drafts.clear()
  }

  holdCall(index: number, call: wasm.CallToHold): void {
    this.#run.scope.checkpoint.holdCall(index, call as CallState)
  }

  workSoFar(toolUseId: string): string {
    return describeWork(this.#run.scope.checkpoint.children.get(toolUseId))
  }

  takeRaised(): wasm.Interrupt[] {
    return this.#run.scope.checkpoint.takeRaised()
  }

  record(isEnd: boolean): Promise<void> | undefined {
    const { checkpoint, followers, grace } = this.#run.scope
    checkpoint.isCut = !isEnd
    // Going on without the write is safe only because a cancelled run starts nothing.
    const journalled = this.#run.scope.record(isEnd)?.catch((error) => {
      if (!(error instanceof CancelledError)) throw error
    })
    const stored = followers.size > 0 ? Promise.all([journalled, followers.wait('record')]).then(() => {}) : journalled
    return stored && grace.wait(stored, () => {})
  }
}
