import { isObject } from '../base/options.js'
import { copyJson } from '../content/json.js'
import type { Owner } from '../session/owner.js'
import { opening } from '../session/records.js'
import type { StoredSnapshot } from '../session/stored.js'
import type { ScopeState } from '../state/checkpoint.js'
import { RunScope } from '../state/scope.js'
import type { Snapshot } from '../state/snapshot-format.js'
import type { Pattern } from './pattern.js'
import { Progress, type ProgressData, type Task } from './progress.js'
import { Schedule } from './schedule.js'
import { checkSnapshot, readState, writeSnapshot } from './snapshot.js'

/** The latest run of a graph or a swarm, which is what its session or its parent keeps. */
export class CurrentRun implements Owner {
  readonly id: string
  readonly scope = new RunScope()
  readonly #pattern: Pattern
  #progress!: Progress
  /** It came from a session, and nothing has run since. */
  #isRestored = false

  constructor(id: string, pattern: Pattern) {
    this.id = id
    this.#pattern = pattern
    this.#replace(this.#read())
  }

  get progress(): Progress {
    // A journal drops the checkpoint of a session that was deleted.
    if (this.scope.checkpoint !== this.#progress.checkpoint) this.#replace(this.#read())
    return this.#progress
  }

  carryOn(): Progress {
    this.#isRestored = false
    return this.progress
  }

  /** Begins a new run. As in Strands, one that a plain session has just restored goes on instead, with this task. */
  async begin(task: Task, wait: <T>(answer: T | Promise<T>) => Promise<T>): Promise<Progress> {
    const last = this.progress
    const isRestored = this.#isRestored
    if (isRestored && !this.scope.capture && !this.scope.parent && (await this.#hasNodeToRun(wait))) {
      for (const { id, phase } of last.records) {
        if (phase && phase !== 'queued') last.startOver(id)
      }
    } else {
      this.#replace(this.#read({ contexts: last.contexts.pages, app: isRestored ? last.state.app.shared : {} }))
      for (const { id } of this.#pattern.sources) this.#progress.queue(id)
    }
    this.#progress.task = task
    return this.carryOn()
  }

  capture(): ScopeState {
    return { progress: this.progress.capture() }
  }

  captureContexts(): ScopeState | undefined {
    const { pages } = this.progress.contexts
    return pages.length > 0 ? { progress: { contexts: pages } } : undefined
  }

  /** Takes a capture, or the data of a snapshot. Strands stores no state for a nested run. */
  load({ progress, state }: ScopeState): void {
    if (progress) this.#replace(this.#read(copyJson(progress) as ProgressData))
    else if (state) this.#replace(readState(state, this.#pattern))
  }

  snapshot(): Snapshot {
    const { state, task, hasWork } = this.progress
    return writeSnapshot(this.id, state, hasWork ? task : undefined)
  }

  isSettled(): boolean {
    return true
  }

  /** Throws if it cannot be read. Errors call it `name`. */
  open(snapshot: StoredSnapshot, name: string): Progress {
    return opening(name, () => {
      checkSnapshot(snapshot, this.id)
      const { durable, data } = snapshot
      if (isObject(durable?.progress)) return this.#read(durable.progress)
      return data.state === undefined ? this.#read() : readState(data.state, this.#pattern)
    })
  }

  prepareRestore(snapshot: StoredSnapshot, name: string): () => void {
    const progress = this.open(snapshot, name)
    return () => {
      this.#replace(progress)
      this.#isRestored = true
      this.scope.followers.tell('reload')
    }
  }

  forget(): void {
    this.#replace(this.#read())
    this.scope.followers.tell('reload')
  }

  async #hasNodeToRun(wait: <T>(answer: T | Promise<T>) => Promise<T>): Promise<boolean> {
    const trial = new Schedule(this.#pattern, this.progress)
    try {
      for (;;) {
        const { kind } = await trial.next(wait)
        if (kind !== 'followed') return kind === 'start' || kind === 'carryOn'
      }
    } finally {
      trial.dispose()
    }
  }

  #read(data?: ProgressData): Progress {
    return new Progress([...this.#pattern.nodes.keys()], data)
  }

  #replace(progress: Progress): void {
    this.#progress = progress
    this.scope.checkpoint = progress.checkpoint
  }
}
