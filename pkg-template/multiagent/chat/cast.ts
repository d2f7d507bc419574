import type { Node } from '../nodes.js'
import type { Progress } from '../progress.js'
import type { MultiAgentState } from '../state.js'

/** What a chat reads of a graph or a swarm. */
export interface Group {
  readonly nodes: ReadonlyMap<string, Node>
  readonly progress: Progress
}

/** The nodes of a graph at every depth, each under a name that has the ids of those that hold it. */
export class Cast {
  /** With the id of the outermost node that each is, or is in. */
  readonly names = new Map<string, { root: string; isGroup: boolean; handsOff: boolean }>()
  readonly #prefixes = new Map<Group, string>()

  constructor(group: Group) {
    this.#add(group, '')
  }

  /** Each graph's events have its own state, which tells apart nodes that share an id. */
  nameOf({ state, nodeId }: { state: MultiAgentState; nodeId: string }): string {
    for (const [{ progress }, prefix] of this.#prefixes) if (progress.state === state) return prefix + nodeId
    return nodeId
  }

  #add(group: Group, prefix: string, root?: string): void {
    this.#prefixes.set(group, prefix)
    for (const [id, node] of group.nodes) {
      const { orchestrator: inner } = node as { orchestrator?: Partial<Group> }
      this.names.set(prefix + id, { root: root ?? id, isGroup: !!inner?.progress, handsOff: !('edges' in group) })
      if (inner?.progress) this.#add(inner as Group, `${prefix}${id}/`, root ?? id)
    }
  }
}
