import { Grace } from '../base/grace.js'
import { forParent } from './asked-call.js'
import { RunCheckpoint } from './checkpoint.js'
import { Followers } from './follower.js'
import { type Interrupt, InterruptError, type InterruptResponseContentData } from './interrupt.js'
import type { Snapshot } from './snapshot-format.js'

/** Where a durable run is written ahead. */
export interface Journal {
  /** Before each invocation, and before any state is read. */
  open(): Promise<void>
  /** The run goes no further until this resolves. Calls overlap when tools do. */
  record(): Promise<void>
  /** After the last hook of each invocation that called `open`, whatever came of that. */
  close(): Promise<void>
}

/** What a run works within: how it is stopped, how far it has come, and where that is stored. Runs take it in turn. */
export class RunScope {
  readonly grace = new Grace()
  readonly followers = new Followers()
  checkpoint = new RunCheckpoint()
  journal: Journal | undefined
  /** How many are shown tools' input as it arrives. Providers are asked to stream it only if someone is. */
  watchers = 0
  /** Set while the session's last save has not succeeded. */
  saveAgain: (() => Promise<void>) | undefined
  #controller = new AbortController()

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  /** Stops the work, and from now on waits only briefly for code that is not ours. */
  cancel(reason?: unknown): void {
    this.grace.start()
    this.abort(reason)
  }

  abort(reason?: unknown): void {
    this.#controller.abort(reason)
  }

  renewSignal(): void {
    this.#controller = new AbortController()
  }

  /** For a run that this one starts. `id` is the same when this one is carried on, as a tool call's is. */
  child(id: string): ChildScope {
    return new ChildScope(this.checkpoint, id)
  }
}

/** A child run's place in its parent's checkpoint. What is kept there is in the parent's snapshots and journal. */
export class ChildScope {
  readonly #parent: RunCheckpoint
  readonly #id: string

  constructor(parent: RunCheckpoint, id: string) {
    this.#parent = parent
    this.#id = id
  }

  /** Keeps the child's state, and gives what to throw so that the parent asks its questions. */
  pause(state: Snapshot, asked: Interrupt[]): InterruptError {
    this.#parent.children.set(this.#id, state)
    return new InterruptError(asked.map((each) => forParent(each, this.#idInParent(each.id))))
  }

  /** Hands a paused child's state to `load`, once: to start from it again would repeat the tools that follow. */
  restore(load: (state: Snapshot) => void): boolean {
    const state = this.#parent.children.get(this.#id)
    if (state) load(state)
    return this.#parent.children.delete(this.#id)
  }

  /** An answer serves once, since the child's model may use the same call id, and so the same interrupt id, again. */
  takeAnswers(asked: Interrupt[]): InterruptResponseContentData[] {
    const { interrupts } = this.#parent
    return asked.flatMap(({ id }) => {
      const { response, belay } = interrupts.get(this.#idInParent(id)) ?? {}
      if (response === undefined) return []
      interrupts.delete(this.#idInParent(id))
      return { interruptResponse: { interruptId: id, response, ...belay?.answer } }
    })
  }

  #idInParent(interruptId: string): string {
    return `tool:${this.#id}:${interruptId}`
  }
}

/** Hooks and plugins can be handed any object as their agent. */
export function scopeOf({ runScope }: { readonly runScope?: RunScope }): RunScope {
  if (!runScope) throw new TypeError("This needs one of Belay's own Agents")
  return runScope
}
