import * as is from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import type { MultiAgent } from './events.js'
import { AgentNode, type InvokableAgent, MultiAgentNode, Node, type NodeDefinition } from './nodes.js'
import {
  byId,
  limitsOf,
  most,
  Orchestrator,
  type OrchestratorLimits,
  type OrchestratorOptions,
  sharedRules,
} from './orchestrator.js'
import { Edge, type EdgeHandler, type Pattern } from './pattern.js'

export interface GraphConfig extends OrchestratorLimits {
  /** How many nodes may run at once. The default is no limit. */
  maxConcurrency?: number
}

export type EdgeDefinition =
  [source: string, target: string] | { source: string; target: string; handler?: EdgeHandler }

export interface GraphOptions extends GraphConfig, OrchestratorOptions {
  nodes: NodeDefinition[]
  edges: EdgeDefinition[]
  /** The ids of the nodes that a run starts at. The default is those that no edge leads to. */
  sources?: string[]
}

/**
 * Runs each node once all that lead to it are complete, and the conditions of their edges hold.
 *
 * ```ts
 * const graph = new Graph({ nodes: [researcher, writer], edges: [['researcher', 'writer']] })
 * const { content } = await graph.invoke('Explain tides')
 * ```
 */
export class Graph extends Orchestrator {
  readonly nodes: ReadonlyMap<string, Node>
  readonly edges: readonly Edge[]
  readonly config: Required<GraphConfig>

  constructor(options: GraphOptions) {
    const edge = is.shape({ source: is.string, target: is.string, handler: is.function }, ['source', 'target'])
    const pair = { expects: 'a pair of ids', accepts: (value: unknown) => Array.isArray(value) && value.length === 2 }
    is.checkOptions('Graph', options, {
      ...sharedRules(),
      edges: is.required(is.listOf(is.either(pair, edge))),
      sources: is.listOf(is.string),
      maxConcurrency: most,
    })
    const config = { maxConcurrency: options.maxConcurrency ?? Number.POSITIVE_INFINITY, ...limitsOf(options) }
    const pattern = patternOf(options, config)
    super(pattern, options)
    this.nodes = pattern.nodes
    this.edges = pattern.edges
    this.config = config
  }
}

function patternOf(options: GraphOptions, limits: Pattern['limits']): Pattern & { edges: Edge[] } {
  const nodes = byId('Graph', options.nodes.map(toNode))
  const find = (option: string, id: string) => {
    const node = nodes.get(id)
    if (node) return node
    throw new TypeError(`Graph: option "${option}" names ${is.describe(id)}, which is the id of no node`)
  }
  const edges = options.edges.map((given) => {
    const edge = Array.isArray(given) ? { source: given[0], target: given[1] } : given
    return new Edge({ ...edge, source: find('edges', edge.source), target: find('edges', edge.target) })
  })
  const [before, after] = [neighbours(edges, 'target', 'source'), neighbours(edges, 'source', 'target')]
  const all = [...nodes.values()]
  const reached = new Set(options.sources?.map((id) => find('sources', id)) ?? all.filter((node) => !before.has(node)))
  const sources = [...reached]
  if (sources.length === 0) throw new TypeError('Graph: no node is a source. Name those to start at in "sources"')
  for (const node of reached) for (const target of after.get(node) ?? []) reached.add(target)
  const stray = all.find((node) => !reached.has(node))
  if (stray) throw new TypeError(`Graph: the node '${stray.id}' is unreachable from any source`)

  return {
    kind: 'graph',
    nodes,
    sources,
    edges,
    limits,
    feeding: (node, state) =>
      [...(before.get(node) ?? [])].flatMap(({ id }) => {
        const last = state.node(id)?.results.at(-1)
        return last?.status === 'COMPLETED' ? last : []
      }),
    inputFrom(feeding, task) {
      const said = feeding.flatMap(({ nodeId, content }) => {
        // Reasoning is its own model's, and has no place in a user's message.
        const answer = content.filter(({ type }) => type !== 'reasoningBlock')
        return answer.length > 0 ? [new TextBlock(`[node: ${nodeId}]`), ...answer] : []
      })
      return said.length > 0 ? [...(typeof task === 'string' ? [new TextBlock(task)] : task), ...said] : task
    },
    answerOf: (state) => [...state.nodes.values()].flatMap(({ terminus, content }) => (terminus ? content : [])),
  }
}

function neighbours(edges: Edge[], from: 'source' | 'target', to: 'source' | 'target'): Map<Node, Set<Node>> {
  const found = new Map<Node, Set<Node>>()
  for (const edge of edges) found.set(edge[from], (found.get(edge[from]) ?? new Set<Node>()).add(edge[to]))
  return found
}

function toNode(given: NodeDefinition): Node {
  if (given instanceof Node) return given
  if (given instanceof Orchestrator) return new MultiAgentNode({ orchestrator: given as MultiAgent })
  if ('orchestrator' in given) return new MultiAgentNode(given)
  return new AgentNode('agent' in given ? given : { agent: given as InvokableAgent })
}
