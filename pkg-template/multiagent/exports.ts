// What `belay-agents/multiagent` exports, and `slim` too.
export * from './events.js'
export * from './graph.js'
export {
  AgentNode,
  type AgentNodeOptions,
  MultiAgentNode,
  type MultiAgentNodeOptions,
  Node,
  type NodeConfig,
  type NodeDefinition,
  type NodeInputOptions,
} from './nodes.js'
export { Edge, type EdgeHandler } from './pattern.js'
export {
  MultiAgentResult,
  NodeResult,
  type NodeResultUpdate,
  type ResultStatus,
  Status,
} from './results.js'
export * from './state.js'
export * from './swarm.js'
