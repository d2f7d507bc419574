import { loadState } from '../agent/agent-tool.js'
import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { mapYields } from '../base/streams.js'
import { Unproxied } from '../base/unproxied.js'
import { definedFields } from '../content/json.js'
import { contentBlockFromData } from '../content/message.js'
import type { InvocationState, InvokeArgs, InvokeOptions, RunnableAgent } from '../contract/agent.js'
import type { StreamEvent } from '../contract/event-base.js'
import { type AgentResult, isWhole } from '../contract/result.js'
import type { StandardSchema } from '../contract/schema.js'
import { captureAgent } from '../session/capture.js'
import { withLateResults } from '../state/child-scope.js'
import { scopeOf } from '../state/scope.js'
import type { Snapshot } from '../state/snapshot-format.js'
import {
  type MultiAgent,
  type MultiAgentInput,
  type MultiAgentInvokeOptions,
  type MultiAgentStreamEvent,
  NodeResultEvent,
  NodeStreamUpdateEvent,
  type NodeStreamUpdateInnerEvent,
  type NodeType,
} from './events.js'
import { type MultiAgentResult, NodeResult, type NodeResultUpdate } from './results.js'
import type { MultiAgentState } from './state.js'
import { type Member, serve, type Visit } from './visit.js'

/** An `Agent`, or anything that can be invoked like one. */
export interface InvokableAgent {
  readonly id: string
  readonly name?: string
  readonly description?: string
  invoke(args: InvokeArgs, options?: InvokeOptions): Promise<AgentResult>
  stream(args: InvokeArgs, options?: InvokeOptions): AsyncGenerator<StreamEvent, AgentResult, undefined>
}

export interface NodeConfig {
  /** In a swarm, what the other agents are told of this one. */
  description?: string
}

export interface NodeInputOptions {
  structuredOutputSchema?: StandardSchema
  invocationState?: InvocationState
  cancelSignal?: AbortSignal
  /** Has no effect: a printer prints as its agent streams. */
  bufferOutput?: boolean
}

type NodeStream<Result> = AsyncGenerator<MultiAgentStreamEvent, Result, undefined>

/** @internal The visits that are under way, by their signals, which a subclass passes on with its options. */
export const visits = /* @__PURE__ */ new WeakMap<AbortSignal, { node: Node; visit: Visit }>()

/** @internal A length of time, or no limit. */
export const duration: is.Rule = {
  expects: 'a number of milliseconds, 1 or more',
  accepts: (value) => typeof value === 'number' && value >= 1,
}

/** A step of a graph. Extend it and write `handle` for one that is no agent. */
export abstract class Node extends Unproxied {
  readonly type: string = 'node'
  readonly id: string
  readonly config: NodeConfig

  constructor(id: string, config: NodeConfig) {
    super()
    is.checkOptions('Node', { id }, { id: is.required(is.text) })
    this.id = id
    this.config = config
  }

  /** Runs `handle`, times it, and turns what it throws into a `FAILED` result. */
  async *stream(input: MultiAgentInput, state: MultiAgentState, options?: NodeInputOptions): NodeStream<NodeResult> {
    const { id: nodeId, type: nodeType } = this
    // A graph or a swarm notes the start and the result itself, each in one step with its schedule.
    const isScheduled = !!visitOf(this, options)
    const own = isScheduled ? undefined : state.node(nodeId)
    const startTime = Date.now()
    if (own) Object.assign(own, { status: 'EXECUTING', startTime })
    let update: NodeResultUpdate
    try {
      update = { ...(yield* this.handle(input, state, options)) }
      update = { ...update, content: (update.content ?? []).map(contentBlockFromData) }
    } catch (thrown) {
      update = { status: 'FAILED', error: toError(thrown) }
      if (!options?.cancelSignal?.aborted) logger.warn(`node_id=<${nodeId}>, error=<${thrown}> | the node failed`)
    }
    const { status = 'COMPLETED', duration = Date.now() - startTime } = update
    const result = new NodeResult({ ...update, nodeId, status, duration })
    if (isScheduled) return result
    if (own) Object.assign(own, { status, interrupts: result.interrupts ?? [] }).results.push(result)
    yield new NodeResultEvent({ nodeId, nodeType, state, result, invocationState: options?.invocationState ?? {} })
    return result
  }

  /** The node's work. It should stop when `options.cancelSignal` aborts. */
  abstract handle(
    input: MultiAgentInput,
    state: MultiAgentState,
    options?: NodeInputOptions,
  ): NodeStream<NodeResultUpdate>
}

export interface AgentNodeOptions {
  agent: InvokableAgent
  /** In milliseconds. It replaces the `nodeTimeout` of the graph or swarm. */
  timeout?: number
  /** Whether the agent remembers its earlier visits. By default each leaves it as it was. */
  preserveContext?: boolean
}

/** A node that runs an agent. Its id is the agent's. */
export class AgentNode extends Node {
  override readonly type = 'agentNode'
  declare readonly timeout?: number
  readonly preserveContext: boolean
  readonly #agent: InvokableAgent

  constructor(options: AgentNodeOptions) {
    const rules = { agent: is.required(is.withMethods('an agent', 'stream')), timeout: duration }
    is.checkOptions('AgentNode', options, { ...rules, preserveContext: is.boolean })
    const { agent, preserveContext = false } = options
    if (preserveContext && !isOurs(agent)) {
      throw new TypeError(
        `AgentNode: option "preserveContext" needs one of Belay's own Agents, but '${agent.id}' is not`,
      )
    }
    super(agent.id, definedFields(agent, 'description'))
    this.#agent = agent
    this.preserveContext = preserveContext
    Object.assign(this, definedFields(options, 'timeout'))
  }

  get agent(): InvokableAgent {
    return this.#agent
  }

  async *handle(
    input: MultiAgentInput,
    state: MultiAgentState,
    options: NodeInputOptions = {},
  ): NodeStream<NodeResultUpdate> {
    const agent = this.#agent
    const passed = definedFields(options, 'structuredOutputSchema', 'invocationState', 'cancelSignal')
    if (!isOurs(agent)) {
      return updateOf(yield* mapYields(agent.stream(input, passed), wrapper(this, 'custom', state, options)))
    }
    const scope = scopeOf(agent)
    const takeSnapshot = () => agent.takeSnapshot({ preset: 'session' })
    const member: Member<StreamEvent, AgentResult> = {
      scope,
      isBusy: agent.isInvoking,
      initialize: () => agent.initialize(),
      enter: () => {
        const before = !this.preserveContext && takeSnapshot()
        return () => before && agent.loadSnapshot(before)
      },
      capture: () => captureAgent(agent),
      captureLate: (kept) => withLateResults(kept, captureAgent(agent)),
      captureContext: () => (this.preserveContext && !agent.sessionManager ? captureAgent(agent) : undefined),
      load: (kept) => loadState(agent, kept),
      answer: (answers) => scope.checkpoint.answer(answers),
      stream: (given) => (given === undefined ? agent.resumeStream(passed) : agent.stream(given, passed)),
      noteEnd: ({ interrupts }) => notePause(this, state, interrupts && takeSnapshot()),
    }
    return updateOf(yield* serve(member, callOf(this, input, state, options, wrapper(this, 'agent', state, options))))
  }
}

export interface MultiAgentNodeOptions extends NodeConfig {
  orchestrator: MultiAgent
}

/** @internal What Belay's own graphs and swarms add to `MultiAgent`. */
export interface Nestable {
  asMember(
    options: MultiAgentInvokeOptions,
    notePause: (snapshot: Snapshot | undefined) => void,
  ): Member<MultiAgentStreamEvent, MultiAgentResult>
}

/** A node that runs a graph or a swarm. Its id is theirs. */
export class MultiAgentNode extends Node {
  override readonly type = 'multiAgentNode'
  readonly #orchestrator: MultiAgent & Partial<Nestable>

  constructor(options: MultiAgentNodeOptions) {
    const orchestrator = is.required(is.withMethods('a Graph or a Swarm', 'stream'))
    is.checkOptions('MultiAgentNode', options, { orchestrator, description: is.string })
    super(options.orchestrator.id, definedFields(options, 'description'))
    this.#orchestrator = options.orchestrator
  }

  get orchestrator(): MultiAgent {
    return this.#orchestrator
  }

  async *handle(
    input: MultiAgentInput,
    state: MultiAgentState,
    options: NodeInputOptions = {},
  ): NodeStream<NodeResultUpdate> {
    const passed = definedFields(options, 'invocationState', 'cancelSignal')
    const asInner = wrapper(this, 'multiAgent', state, options)
    const wrap = (event: MultiAgentStreamEvent) => (event.type === 'nodeStreamUpdateEvent' ? event : asInner(event))
    const member = this.#orchestrator.asMember?.(passed, (snapshot) => notePause(this, state, snapshot))
    const result = yield* member
      ? serve(member, callOf(this, input, state, options, wrap))
      : mapYields(this.#orchestrator.stream(input, passed), wrap)
    // A run that has a failure and a question is `FAILED`, but its question still has to be asked.
    const status = result.interrupts?.length ? 'INTERRUPTED' : result.status
    return { ...definedFields(result, 'content', 'usage', 'error', 'interrupts'), status }
  }
}

/** A node, or what one is made from. */
export type NodeDefinition = InvokableAgent | MultiAgent | Node | AgentNodeOptions | MultiAgentNodeOptions

function isOurs(agent: InvokableAgent): agent is InvokableAgent & RunnableAgent {
  return 'runScope' in agent && 'takeSnapshot' in agent
}

function visitOf(node: Node, { cancelSignal }: NodeInputOptions = {}): Visit | undefined {
  const found = cancelSignal && visits.get(cancelSignal)
  return found?.node === node ? found.visit : undefined
}

function callOf<Wrap>(
  node: Node,
  input: MultiAgentInput,
  state: MultiAgentState,
  options: NodeInputOptions,
  wrap: Wrap,
) {
  const paused = state.node(node.id)?.interruptedSnapshot?.data
  return { nodeId: node.id, visit: visitOf(node, options), input, paused, wrap }
}

function wrapper(
  { id: nodeId, type }: Node,
  source: NodeStreamUpdateInnerEvent['source'],
  state: MultiAgentState,
  { invocationState = {} }: NodeInputOptions,
): (event: StreamEvent) => NodeStreamUpdateEvent {
  return (event) => {
    const inner = { source, event } as NodeStreamUpdateInnerEvent
    return new NodeStreamUpdateEvent({ nodeId, nodeType: type as NodeType, state, inner, invocationState })
  }
}

function notePause({ id }: Node, state: MultiAgentState, snapshot: Snapshot | undefined): void {
  const own = state.node(id)
  if (own && snapshot) own.interruptedSnapshot = snapshot
  else delete own?.interruptedSnapshot
}

/** Only a whole answer is passed on. */
function updateOf(result: AgentResult): NodeResultUpdate {
  const { stopReason, lastMessage, metrics } = result
  const usage = metrics?.latestAgentInvocation?.usage
  const spent = usage && { usage: { ...usage } }
  if (stopReason === 'cancelled') return { status: 'CANCELLED', ...spent }
  const said = { content: lastMessage.content, ...definedFields(result, 'structuredOutput', 'interrupts'), ...spent }
  if (stopReason === 'interrupt') return { status: 'INTERRUPTED', ...said }
  if (isWhole(result)) return said
  return { status: 'FAILED', error: new Error(`The agent stopped early: ${stopReason}`), ...spent }
}
