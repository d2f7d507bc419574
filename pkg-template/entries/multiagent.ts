import './with-wasm.js'

export * from '../multiagent/events.js'
export * from '../multiagent/graph.js'
export {
  AgentNode,
  type AgentNodeOptions,
  MultiAgentNode,
  type MultiAgentNodeOptions,
  Node,
  type NodeConfig,
  type NodeDefinition,
  type NodeInputOptions,
} from '../multiagent/nodes.js'
export { Edge, type EdgeHandler } from '../multiagent/pattern.js'
export {
  MultiAgentResult,
  NodeResult,
  type NodeResultUpdate,
  type ResultStatus,
  Status,
} from '../multiagent/results.js'
export * from '../multiagent/state.js'
export * from '../multiagent/swarm.js'
