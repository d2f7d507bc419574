import { Unproxied } from '../base/unproxied.js'
import type { ContentBlock } from '../content/message.js'
import type { Interrupt } from '../state/interrupt.js'
import type { Snapshot } from '../state/snapshot-format.js'
import { StateStore } from '../state/state-store.js'
import type { NodeResult, Status } from './results.js'

/** One node's part in a run. */
export class NodeState {
  readonly type = 'nodeState'
  status: Status = 'PENDING'
  /** Whether a path has ended here, so far. */
  terminus = false
  /** When it last started, in milliseconds since 1970. */
  startTime: number = Date.now()
  /** One for each time that it ran. */
  readonly results: NodeResult[] = []
  /** What it has paused on. */
  interrupts: Interrupt[] = []
  /** While it is paused, the state of its agent, graph or swarm. */
  declare interruptedSnapshot?: Snapshot

  /** That of its last result. */
  get content(): readonly ContentBlock[] {
    return this.results.at(-1)?.content ?? []
  }
}

/** One run of a graph or a swarm, as its hooks, conditions and nodes see it. */
export class MultiAgentState extends Unproxied {
  /** In milliseconds since 1970. */
  readonly startTime: number = Date.now()
  /** How many times a node has been started. */
  steps = 0
  /** In the order in which the nodes ended. */
  readonly results: NodeResult[] = []
  /** Your own data. It is stored with the run, and no model sees it. */
  readonly app: StateStore = new StateStore()
  readonly #nodes: Map<string, NodeState>

  constructor(data?: { nodeIds?: string[] }) {
    super()
    this.#nodes = new Map(data?.nodeIds?.map((id) => [id, new NodeState()]))
  }

  get nodes(): ReadonlyMap<string, NodeState> {
    return this.#nodes
  }

  node(id: string): NodeState | undefined {
    return this.#nodes.get(id)
  }
}
