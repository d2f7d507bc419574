import { instance, rust } from '../runtime/wasm.js'
import type * as wasm from '../wasm/belay.js'
import { multiagentPart } from '../wasm/parts/multiagent.js'
import type { Node } from './nodes.js'
import { always, type Edge, type Pattern } from './pattern.js'
import { GUESSED, type NodeRecord, type Progress } from './progress.js'

/** Holds the Rust schedule of one invocation, which knows nodes and edges by their indices. */
export class Schedule {
  readonly #owner = instance()
  readonly #schedule: wasm.Schedule
  readonly #pattern: Pattern
  readonly #progress: Progress
  readonly #nodes: Node[]
  readonly #indices: Map<string, number>

  constructor(pattern: Pattern, progress: Progress) {
    const { nodes, edges, limits } = pattern
    this.#pattern = pattern
    this.#progress = progress
    this.#nodes = [...nodes.values()]
    this.#indices = new Map(this.#nodes.map(({ id }, index) => [id, index]))
    const numbersOf = ({ source, target, handler }: Edge) =>
      [this.#indices.get(source.id), this.#indices.get(target.id), Number(handler !== always)] as number[]
    this.#schedule = new (rust(multiagentPart).Schedule)(
      nodes.size,
      limits.maxSteps - progress.state.steps,
      limits.maxConcurrency ?? 1,
      edges && new Uint32Array(edges.flatMap(numbersOf)),
      limits.repetitiveHandoffDetectionWindow ?? 0,
      limits.repetitiveHandoffMinUniqueAgents ?? 0,
    )
    this.#restore()
  }

  nodeAt(index: number): Node {
    return this.#nodes[index] as Node
  }

  /** Answers the schedule's questions, until it has something for the run to do. */
  async next(wait: <T>(answer: T | Promise<T>) => Promise<T>): Promise<wasm.ScheduleAction> {
    const { state } = this.#progress
    for (;;) {
      const action: wasm.ScheduleAction = JSON.parse(this.#live.nextAction())
      if (action.kind === 'test') {
        const isOpen = await wait(this.#pattern.edges?.[action.edge]?.handler(state))
        this.#live.open(!!isOpen)
      } else if (action.kind === 'choose') {
        const target = this.#pattern.targetOf?.(state.node(this.nodeAt(action.node).id)?.results.at(-1))
        this.#live.handOff(this.#indices.get(target as string))
      } else return action
    }
  }

  finish({ id }: Node, mark: wasm.Mark): void {
    if (!this.#owner.failure) this.#schedule.finish(this.#indices.get(id) as number, mark)
  }

  dispose(): void {
    if (!this.#owner.failure) this.#schedule.free()
  }

  get #live(): wasm.Schedule {
    if (this.#owner.failure) throw this.#owner.failure
    return this.#schedule
  }

  #restore(): void {
    const { records, state } = this.#progress
    const mark = (id: string, mark: wasm.Mark) => {
      const index = this.#indices.get(id)
      if (index !== undefined) this.#schedule.mark(index, mark)
    }
    const inOrder = (key: 'queuedAt' | 'unfollowedAt') =>
      records.filter((record) => record[key] !== undefined).sort((a, b) => Number(a[key]) - Number(b[key]))
    // A graph goes by each node's last run, and a swarm by all of them.
    const isComplete = ({ status, phase = 'queued' }: NodeRecord) => status === 'COMPLETED' && phase === 'queued'
    const complete = this.#pattern.edges
      ? records.filter(isComplete).map(({ id }) => id)
      : state.results.filter(({ status }) => status === 'COMPLETED').map(({ nodeId }) => nodeId)
    for (const id of complete) mark(id, 'complete')
    for (const { id, phase } of inOrder('queuedAt')) if (phase) mark(id, phase === 'failed' ? 'running' : phase)
    for (const { id, unfollowedAt } of inOrder('unfollowedAt')) {
      mark(id, unfollowedAt === GUESSED ? 'maybeUnfollowed' : 'unfollowed')
    }
  }
}
