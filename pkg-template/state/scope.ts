import { Grace } from '../base/grace.js'
import { RunCheckpoint, type ScopeState } from './checkpoint.js'
import { Followers } from './follower.js'
import { Steering } from './steering.js'

/** Takes an agent's state, without reading what has not changed. */
export type Capture = (agent: { readonly runScope?: RunScope }) => ScopeState

/** Where a conversation is stored. Only a durable session's has `record` and `capture`. */
export interface Journal {
  /** Before each invocation, and before any state is read. */
  open(): Promise<void>
  /** The run goes no further until this resolves. Calls overlap when tools do. */
  record?(): Promise<void>
  readonly capture?: Capture
  /** After the last hook of each invocation that called `open`, whatever came of that. */
  close(): Promise<void>
  /** Takes the lock and catches up, as `open` does, until the function that it gives is called. */
  hold(): Promise<() => Promise<void>>
  /** After steering was added or withdrawn, in a run or not. */
  storeSteering(): Promise<void>
}

/** What a child's scope knows of the run that it serves. */
export interface ParentLink {
  readonly capture: Capture | undefined
  record(): Promise<void> | undefined
  noteRan(tool: string): void
}

/** What a run works within: how it is stopped, how far it has come, and where that is stored. Runs take it in turn. */
export class RunScope {
  readonly grace = new Grace()
  readonly followers = new Followers()
  readonly steering = new Steering()
  checkpoint = new RunCheckpoint()
  journal: Journal | undefined
  /** Set while the agent serves another as a tool. */
  parent: ParentLink | undefined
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

  /** Present if steps are stored, in this scope's own journal or in a parent's. */
  get capture(): Capture | undefined {
    return this.journal?.capture ?? this.parent?.capture
  }

  /**
   * Stores a step. The parent's copy is written first, since a child is carried on from that. A child's end is left
   * to the parent's next step, which has its result or its questions.
   */
  record(isEnd: boolean): Promise<void> | undefined {
    const own = () => this.journal?.record?.()
    return (isEnd ? undefined : this.parent?.record())?.then(own) ?? own()
  }
}

/** Hooks and plugins can be handed any object as their agent. */
export function scopeOf({ runScope }: { readonly runScope?: RunScope }): RunScope {
  if (!runScope) throw new TypeError("This needs one of Belay's own Agents")
  return runScope
}
