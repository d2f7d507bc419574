import type { Usage } from '../content/usage.js'

/**
 * Keeps up with every run of an agent, whoever started it. Unlike a hook, it needs no `initialize()`, changes nothing
 * in an event, and is told of the moments that only the journal knows.
 */
export interface Follower<Event = never> {
  /** An invocation was asked for, and the agent is busy from now on. */
  start?(): void
  /** An invocation has the lock and has caught up. Its input is taken after this. */
  begin?(): Promise<void>
  /** One of the agent's own events, after its hooks. */
  show?(event: Event): void
  /** An event of an agent that works for this one, at any depth. */
  showHelper?(event: Event): void
  /** An event of an agent that this one has delegated to, as it comes in this one's stream. */
  showDelegate?(event: Event): void
  /** An attempt has ended, well or not, of this agent or of one that works for it. */
  spend?(usage: Usage, modelId: string | undefined): void
  /** As `spend`, for work in the background, which may end when there is no invocation. */
  spendApart?(usage: Usage, modelId: string | undefined): void
  /** The run has made a step, and waits for this beside the journal's write. */
  record?(): Promise<void>
  /** After the last hook of an invocation that reached `begin`, while the lock is still held. */
  end?(error: Error | undefined): Promise<void>
  /** The invocation is over, however far it came, and the agent is free. */
  release?(error: Error | undefined): void
  /** The store has acted with no invocation, as to show another branch, and now has this status. */
  rest?(status: string): void
  /** A snapshot was loaded into the agent. */
  reload?(): void
  /** A direct call of a tool has added to the history. */
  append?(): void
}

type Moment = keyof Follower
type Told<M extends Moment> = Parameters<NonNullable<Follower<object>[M]>>

export class Followers extends Set<Follower> {
  tell<M extends Moment>(moment: M, ...told: Told<M>): void {
    for (const follower of this) (follower[moment] as ((...told: unknown[]) => void) | undefined)?.(...told)
  }

  /** Gives no promise if there is no follower, so that a run without one loses no time. */
  wait<M extends 'begin' | 'record' | 'end'>(moment: M, ...told: Told<M>): Promise<unknown> | undefined {
    if (this.size === 0) return undefined
    return Promise.all([...this].map((follower) => follower[moment]?.(told[0])))
  }

  /** Lets the followers of `employer` see what this agent does for it. Gives a function that ends that. */
  workFor(employer: Followers): () => void {
    const showHelper = (event: object) => employer.tell('showHelper', event)
    const relay: Follower = { show: showHelper, showHelper, spend: (...spent) => employer.tell('spend', ...spent) }
    this.add(relay)
    return () => void this.delete(relay)
  }
}
