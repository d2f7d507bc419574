import type { RunScope } from '../../state/scope.js'
import type * as wasm from '../../wasm/belay.js'

export class RunSignals implements wasm.Signals {
  readonly #scope: RunScope
  readonly #callersSignal: AbortSignal | undefined
  readonly #beginPass: () => void
  readonly #follow = RunSignals.#follower(new WeakRef<RunSignals>(this))

  /** Holds the run weakly, so that a signal which outlives an abandoned stream does not keep its agent. */
  static #follower(run: WeakRef<RunSignals>): () => void {
    return () => {
      const signals = run.deref()
      if (signals) signals.#scope.cancel(signals.#callersSignal?.reason)
    }
  }

  /** `beginPass` is called ahead of each fresh signal. */
  constructor(scope: RunScope, callersSignal: AbortSignal | undefined, beginPass: () => void) {
    this.#scope = scope
    this.#callersSignal = callersSignal
    this.#beginPass = beginPass
    callersSignal?.addEventListener('abort', this.#follow)
  }

  get signal(): AbortSignal {
    return this.#scope.signal
  }

  renew(): void {
    this.#beginPass()
    this.#scope.renewSignal()
    if (this.#callersSignal?.aborted) this.#follow()
  }

  /** The last thing that an invocation does: until then, the caller's signal may have a wait to end. */
  detach(): void {
    this.#callersSignal?.removeEventListener('abort', this.#follow)
    if (this.signal.aborted) this.#scope.renewSignal()
    this.#scope.grace.reset()
  }
}
