import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import { handoffIn, handoffSchema } from './handoff.js'
import { AgentNode, type AgentNodeOptions, type InvokableAgent } from './nodes.js'
import {
  byId,
  limitsOf,
  Orchestrator,
  type OrchestratorLimits,
  type OrchestratorOptions,
  sharedRules,
} from './orchestrator.js'
import type { Pattern } from './pattern.js'

export interface SwarmConfig extends OrchestratorLimits {
  /** The run ends as `FAILED` if this many steps in a row had too few agents. The default is 0, which is off. */
  repetitiveHandoffDetectionWindow?: number
  /** How many agents those steps must have. */
  repetitiveHandoffMinUniqueAgents?: number
}

export type SwarmNodeDefinition = InvokableAgent | AgentNodeOptions

export interface SwarmOptions extends SwarmConfig, OrchestratorOptions {
  nodes: SwarmNodeDefinition[]
  /** The id of the agent that gets the task. The default is the first. */
  start?: string
}

/**
 * Runs one agent at a time. Each answers, or hands the work to another.
 *
 * ```ts
 * const swarm = new Swarm({ nodes: [triage, billing, support], maxSteps: 10 })
 * const { content } = await swarm.invoke('I was charged twice')
 * ```
 */
export class Swarm extends Orchestrator {
  readonly nodes: ReadonlyMap<string, AgentNode>
  readonly config: Required<SwarmConfig>
  readonly start: AgentNode

  constructor(options: SwarmOptions) {
    is.checkOptions('Swarm', options, {
      ...sharedRules(),
      start: is.string,
      repetitiveHandoffDetectionWindow: is.count,
      repetitiveHandoffMinUniqueAgents: is.count,
    })
    const nodes = byId('Swarm', options.nodes.map(toNode))
    const start = options.start === undefined ? nodes.values().next().value : nodes.get(options.start)
    if (!start)
      throw new TypeError(`Swarm: option "start" names ${is.describe(options.start)}, which is the id of no node`)
    const { repetitiveHandoffDetectionWindow = 0, repetitiveHandoffMinUniqueAgents = 0 } = options
    const config = { ...limitsOf(options), repetitiveHandoffDetectionWindow, repetitiveHandoffMinUniqueAgents }
    checkLimits(config, nodes.size)
    super(patternOf(nodes, start, config), options)
    this.nodes = nodes
    this.config = config
    this.start = start
  }
}

function toNode(given: SwarmNodeDefinition): AgentNode {
  if (given instanceof AgentNode) return given
  const options = 'agent' in given ? given : { agent: given }
  if (options.agent instanceof Orchestrator) throw new TypeError('Swarm: its nodes must be agents. Nest in a Graph')
  return new AgentNode(options)
}

function checkLimits(config: Required<SwarmConfig>, agents: number): void {
  const {
    repetitiveHandoffDetectionWindow: window,
    repetitiveHandoffMinUniqueAgents: least,
    maxSteps,
    timeout,
  } = config
  const option = 'Swarm: option "repetitiveHandoffMinUniqueAgents"'
  if (!window !== !least) throw new TypeError(`${option} and "repetitiveHandoffDetectionWindow" go together`)
  if (least > Math.min(window, agents)) {
    throw new TypeError(`${option} is ${least}, but the window is ${window} and there are ${agents} agents`)
  }
  if (agents > 1 && !window && !Number.isFinite(Math.min(maxSteps, timeout))) {
    logger.warn('Swarm: with no "maxSteps" or "timeout", its agents may hand off for ever')
  }
}

function patternOf(nodes: Map<string, AgentNode>, start: AgentNode, limits: Pattern['limits']): Pattern {
  return {
    kind: 'swarm',
    nodes,
    sources: [start],
    limits,
    feeding: (_, { results }) => results.slice(-1),
    inputFrom([last], task) {
      const handoff = handoffIn(last)
      if (!handoff) return task
      const context = handoff.context ? [`Context:\n${JSON.stringify(handoff.context, null, 2)}`] : []
      return [handoff.message, ...context].map((text) => new TextBlock(text))
    },
    schemaOf: (node) => handoffSchema([...nodes.values()].filter((other) => other !== node)),
    targetOf: (result) => handoffIn(result)?.agentId,
    answerOf({ results }) {
      const last = results.at(-1)
      const handoff = handoffIn(last)
      return handoff ? [new TextBlock(handoff.message)] : (last?.content ?? [])
    },
  }
}
