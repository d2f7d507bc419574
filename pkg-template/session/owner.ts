// What a session stores, as its journal sees it.
import type { JSONValue } from '../content/json.js'
import { Message, type MessageData } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { readSnapshot } from '../contract/snapshot.js'
import { type CheckpointData, RunCheckpoint, type ScopeState } from '../state/checkpoint.js'
import { type RunScope, scopeOf } from '../state/scope.js'
import type { Snapshot } from '../state/snapshot-format.js'
import { captureAgent, storedForm } from './capture.js'
import { opening } from './records.js'
import type { StoredSnapshot } from './stored.js'

/** The owner of a root scope. The journal knows nothing else of it, nor of the children in its checkpoint. */
export interface Owner {
  readonly id: string
  readonly scope: RunScope
  /** The members of its snapshot's `data` that change as it runs, with `progress` and `steering`. */
  capture(): ScopeState
  /** In Strands' form, once it has been through `JSON.stringify`. */
  snapshot(): Snapshot
  /** False wherever a run is halfway through a step, which no run could go on from. */
  isSettled(): boolean
  /** Throws unless all of the snapshot can be loaded, and gives the function that does it. Errors call it `name`. */
  prepareRestore(snapshot: StoredSnapshot, name: string): () => void
  /** Drops the conversation. */
  forget(): void
}

export class AgentOwner implements Owner {
  readonly id: string
  readonly scope: RunScope
  readonly #agent: LocalAgent
  readonly #blank: Snapshot

  /** To be made before the agent's session is restored. */
  constructor(agent: LocalAgent) {
    this.id = agent.id
    this.scope = scopeOf(agent)
    this.#agent = agent
    this.#blank = agent.takeSnapshot({ include: ['state'] })
    Object.assign(this.#blank.data, { messages: [], modelState: {}, interrupts: {} })
  }

  capture(): ScopeState {
    return captureAgent(this.#agent)
  }

  snapshot(): Snapshot {
    const snapshot = this.#agent.takeSnapshot({ preset: 'session', exclude: ['messages'] })
    return { ...snapshot, data: { messages: this.#agent.messages.map(storedForm) as JSONValue, ...snapshot.data } }
  }

  isSettled(): boolean {
    const { isCut, turn } = this.scope.checkpoint
    return isCut && (turn !== undefined || this.#agent.messages.at(-1)?.role !== 'assistant')
  }

  prepareRestore(snapshot: StoredSnapshot, name: string): () => void {
    const progress = snapshot.durable?.progress as CheckpointData | undefined
    // The progress covers the interrupts, and is newer.
    const { interrupts: _, ...data } = snapshot.data ?? {}
    const load = opening(name, () => readSnapshot(progress === undefined ? snapshot : { ...snapshot, data }))
    const checkpoint =
      progress !== undefined && opening(`the progress in ${name}`, () => RunCheckpoint.fromJSON(progress))
    return () => {
      if (checkpoint) this.scope.checkpoint = checkpoint
      load(this.#agent)
    }
  }

  forget(): void {
    this.#agent.loadSnapshot(this.#blank)
  }
}

/** Which of an owner's steering is stored, so that loading the stored queue loses none that is not. */
export class StoredSteering {
  readonly #scope: RunScope
  #stored: readonly Message[] = []

  constructor(scope: RunScope) {
    this.#scope = scope
  }

  get isBehind(): boolean {
    const { waiting } = this.#scope.steering
    return waiting.length !== this.#stored.length || waiting.some((message, index) => message !== this.#stored[index])
  }

  /** What is stored, with what has been added or withdrawn. What a run has taken leaves only with that run's step. */
  get amended(): Message[] {
    return this.#amend(this.#stored, new Set())
  }

  confirm(stored: readonly Message[]): void {
    this.#stored = stored
  }

  /** Throws if the queue cannot be read. The function that it gives loads it, and gives it as it is stored. */
  prepareRestore(snapshot: StoredSnapshot | undefined, name: string): () => Message[] {
    const queue = opening(name, () => ((snapshot?.durable?.steering ?? []) as MessageData[]).map(Message.fromJSON))
    return () => {
      // A write that seemed to fail may have landed, and another tab may have delivered it since.
      const history = (snapshot?.data.messages ?? []) as unknown as MessageData[]
      const { steering } = this.#scope
      const delivered = steering.waiting.length > 0 ? history.map(({ trackingId }) => trackingId) : []
      if (queue.length + steering.waiting.length > 0) steering.replace(this.#amend(queue, new Set(delivered)))
      this.#stored = queue
      return queue
    }
  }

  #amend(queue: readonly Message[], delivered: Set<string | undefined>): Message[] {
    const { waiting, withdrawn } = this.#scope.steering
    const known = new Set([...queue, ...this.#stored].map(({ trackingId }) => trackingId))
    const added = waiting.filter(({ trackingId }) => !known.has(trackingId) && !delivered.has(trackingId))
    return [...queue.filter(({ trackingId }) => !withdrawn.has(trackingId)), ...added]
  }
}
