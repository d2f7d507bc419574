import type { ContentBlock } from '../content/message.js'
import type { StandardSchema } from '../contract/schema.js'
import type { Node } from './nodes.js'
import type { Task } from './progress.js'
import type { NodeResult } from './results.js'
import type { MultiAgentState } from './state.js'

/** Says whether an edge may be followed. */
export type EdgeHandler = (state: MultiAgentState) => boolean | Promise<boolean>

/** @internal The handler of an edge with no condition. */
export const always: EdgeHandler = () => true

/** Leads from one node of a graph to another. */
export class Edge {
  readonly source: Node
  readonly target: Node
  readonly handler: EdgeHandler

  constructor(data: { source: Node; target: Node; handler?: EdgeHandler | undefined }) {
    this.source = data.source
    this.target = data.target
    this.handler = data.handler ?? always
  }
}

/** @internal All that tells a graph from a swarm. */
export interface Pattern {
  kind: 'graph' | 'swarm'
  nodes: ReadonlyMap<string, Node>
  /** Where a run starts. */
  sources: readonly Node[]
  /** A swarm has none. */
  edges?: readonly Edge[]
  limits: {
    maxSteps: number
    timeout: number
    nodeTimeout: number
    maxConcurrency?: number
    repetitiveHandoffDetectionWindow?: number
    repetitiveHandoffMinUniqueAgents?: number
  }
  /** The results that the node's input is made from. */
  feeding(node: Node, state: MultiAgentState): NodeResult[]
  inputFrom(feeding: NodeResult[], task: Task): Task
  schemaOf?(node: Node): StandardSchema
  /** Whom a result hands off to. */
  targetOf?(result: NodeResult | undefined): string | undefined
  answerOf(state: MultiAgentState): ContentBlock[]
}
