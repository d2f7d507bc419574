import type { WrittenHistory } from '../../content/written-history.js'
import { instance, rust } from '../../runtime/wasm.js'
import type { ForeignRestorer } from '../../wasm/belay.js'
import { vercelPart } from '../../wasm/parts/vercel.js'
import { checked } from '../failure.js'
import type { ModelStreamEvent } from '../stream-events.js'

/** Holds the Rust object that undoes, in a reply's events, what was done to the call's schemas. */
export class Restorer {
  readonly #owner = instance()
  readonly #handle: ForeignRestorer

  constructor(settings: string, history: WrittenHistory) {
    this.#handle = checked(() => new (rust(vercelPart).ForeignRestorer)(settings, history))
  }

  restore(event: ModelStreamEvent): ModelStreamEvent[] {
    if (this.#owner.failure) throw this.#owner.failure
    return JSON.parse(checked(() => this.#handle.restore(JSON.stringify(event))))
  }

  dispose(): void {
    if (!this.#owner.failure) this.#handle.free()
  }
}
