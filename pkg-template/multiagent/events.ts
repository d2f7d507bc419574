// The events of graphs and swarms. `MultiAgent` is here too, since it and they name each other.
import * as is from '../base/options.js'
import { copyJson, definedFields, type JSONValue } from '../content/json.js'
import type { ContentBlock, ContentBlockData } from '../content/message.js'
import type { InvocationState } from '../contract/agent.js'
import { type ErrorJson, errorToJson, HookableEvent, type StreamEvent } from '../contract/event-base.js'
import type { AgentStreamEvent } from '../contract/events.js'
import type { HookableEventConstructor, HookCallback, HookCleanup } from '../contract/hooks.js'
import {
  Interrupt,
  InterruptError,
  type InterruptParams,
  type InterruptResponseContent,
  type InterruptResponseContentData,
} from '../state/interrupt.js'
import { gateId, isGate } from './questions.js'
import type { MultiAgentResult, NodeResult } from './results.js'
import type { MultiAgentState } from './state.js'

/** A task, as text or blocks, or answers to the interrupts of a paused run. */
export type MultiAgentInput =
  string | ContentBlock[] | ContentBlockData[] | InterruptResponseContent[] | InterruptResponseContentData[]

export interface MultiAgentInvokeOptions {
  /** Shared by reference with every node's hooks and tools. It is not stored. The default is `{}`. */
  invocationState?: InvocationState
  /** Aborting it stops every node, and the invocation throws an error named `AbortError`. */
  cancelSignal?: AbortSignal
}

/** A graph, a swarm, or a pattern of your own. Any of them can be a graph's node. */
export interface MultiAgent {
  readonly id: string
  invoke(input: MultiAgentInput, options?: MultiAgentInvokeOptions): Promise<MultiAgentResult>
  stream(
    input: MultiAgentInput,
    options?: MultiAgentInvokeOptions,
  ): AsyncGenerator<MultiAgentStreamEvent, MultiAgentResult, undefined>
  addHook<T extends HookableEvent>(eventType: HookableEventConstructor<T>, callback: HookCallback<T>): HookCleanup
}

/** A bundle of hooks for a graph or a swarm. */
export interface MultiAgentPlugin {
  /** Unique among its plugins. */
  readonly name: string
  /** Called once, before the first invocation. */
  initMultiAgent(orchestrator: MultiAgent): void | Promise<void>
}

export type NodeType = 'agentNode' | 'multiAgentNode' | (string & {})

interface InRun {
  state: MultiAgentState
  invocationState: InvocationState
}

interface OfOrchestrator extends InRun {
  orchestrator: MultiAgent
}

abstract class RunEvent extends HookableEvent {
  readonly state: MultiAgentState
  readonly invocationState: InvocationState

  constructor(data: InRun) {
    super()
    this.state = data.state
    this.invocationState = data.invocationState
  }
}

abstract class OrchestratorEvent extends RunEvent {
  readonly orchestrator: MultiAgent

  constructor(data: OfOrchestrator) {
    super(data)
    this.orchestrator = data.orchestrator
  }
}

/** The plugins are set up, and the session is restored. It is hooked and not streamed. */
export class MultiAgentInitializedEvent extends HookableEvent {
  readonly type = 'multiAgentInitializedEvent'
  readonly orchestrator: MultiAgent

  constructor(data: { orchestrator: MultiAgent }) {
    super()
    this.orchestrator = data.orchestrator
  }

  toJSON(): Pick<MultiAgentInitializedEvent, 'type'> {
    return { type: this.type }
  }
}

export class BeforeMultiAgentInvocationEvent extends OrchestratorEvent {
  readonly type = 'beforeMultiAgentInvocationEvent'

  toJSON(): Pick<BeforeMultiAgentInvocationEvent, 'type'> {
    return { type: this.type }
  }
}

/** It comes however the invocation ends. */
export class AfterMultiAgentInvocationEvent extends OrchestratorEvent {
  readonly type = 'afterMultiAgentInvocationEvent'

  override _shouldReverseCallbacks(): boolean {
    return true
  }

  toJSON(): Pick<AfterMultiAgentInvocationEvent, 'type'> {
    return { type: this.type }
  }
}

/** A node is about to start, or to be carried on. */
export class BeforeNodeCallEvent extends OrchestratorEvent {
  readonly type = 'beforeNodeCallEvent'
  readonly nodeId: string
  /** Set it to skip the node, and all that depends on it. A string is the `NodeCancelEvent`'s message. */
  cancel: boolean | string = false
  readonly #raised: Interrupt[] = []

  constructor(data: OfOrchestrator & { nodeId: string }) {
    super(data)
    this.nodeId = data.nodeId
  }

  /** @internal Kept here, so that a hook which swallows the throw still cannot let the node run. */
  get raised(): Interrupt[] {
    return this.#raised
  }

  /** Gives the answer if there is one, and otherwise throws to pause the run before this node. */
  interrupt<T = JSONValue>(params: InterruptParams): T {
    is.checkOptions('interrupt', params ?? {}, { name: is.required(is.text), reason: is.json, response: is.anything })
    const { name, reason, response } = params
    const asked = this.state.node(this.nodeId)?.interrupts.find((each) => isGate(each) && each.name === name)
    // Not `??`: null is an answer.
    for (const answer of [asked?.response, response]) if (answer !== undefined) return answer as T
    if (this.#raised.some((each) => each.name === name)) {
      throw new Error(`Two hooks raised an interrupt named '${name}', so one answer would pass both. Rename one.`)
    }
    const why = reason !== undefined && { reason: copyJson(reason) }
    const interrupt = new Interrupt({ id: gateId(this.nodeId, name), name, source: 'multiagent-hook', ...why })
    this.#raised.push(interrupt)
    throw new InterruptError([interrupt])
  }

  toJSON(): Pick<BeforeNodeCallEvent, 'type' | 'nodeId'> {
    return { type: this.type, nodeId: this.nodeId }
  }
}

/** A node's call is over, however it ended. */
export class AfterNodeCallEvent extends OrchestratorEvent {
  readonly type = 'afterNodeCallEvent'
  readonly nodeId: string
  /** Set if the node ends the whole invocation, as its timeout does. An ordinary failure is in its result. */
  declare readonly error?: Error

  constructor(data: OfOrchestrator & { nodeId: string; error?: Error | undefined }) {
    super(data)
    this.nodeId = data.nodeId
    Object.assign(this, definedFields(data, 'error'))
  }

  override _shouldReverseCallbacks(): boolean {
    return true
  }

  toJSON(): Pick<AfterNodeCallEvent, 'type' | 'nodeId'> & ErrorJson {
    return { type: this.type, nodeId: this.nodeId, ...errorToJson(this.error) }
  }
}

/** An event of a Belay agent, of a nested graph or swarm, or of any other agent. */
export type NodeStreamUpdateInnerEvent =
  | { readonly source: 'agent'; readonly event: AgentStreamEvent }
  | { readonly source: 'multiAgent'; readonly event: Exclude<MultiAgentStreamEvent, NodeStreamUpdateEvent> }
  | { readonly source: 'custom'; readonly event: StreamEvent }

/** An event from inside a node. One from a nested graph's node keeps that node's id. */
export class NodeStreamUpdateEvent extends RunEvent {
  readonly type = 'nodeStreamUpdateEvent'
  readonly nodeId: string
  readonly nodeType: NodeType
  readonly inner: NodeStreamUpdateInnerEvent

  constructor(data: InRun & { nodeId: string; nodeType: NodeType; inner: NodeStreamUpdateInnerEvent }) {
    super(data)
    this.nodeId = data.nodeId
    this.nodeType = data.nodeType
    this.inner = data.inner
  }

  toJSON(): Pick<NodeStreamUpdateEvent, 'type' | 'nodeId' | 'nodeType' | 'inner'> {
    return { type: this.type, nodeId: this.nodeId, nodeType: this.nodeType, inner: this.inner }
  }
}

/** A node has ended. In a durable session, its result is stored by now. */
export class NodeResultEvent extends RunEvent {
  readonly type = 'nodeResultEvent'
  readonly nodeId: string
  readonly nodeType: NodeType
  readonly result: NodeResult

  constructor(data: InRun & { nodeId: string; nodeType: NodeType; result: NodeResult }) {
    super(data)
    this.nodeId = data.nodeId
    this.nodeType = data.nodeType
    this.result = data.result
  }

  toJSON(): Pick<NodeResultEvent, 'type' | 'nodeId' | 'nodeType' | 'result'> {
    return { type: this.type, nodeId: this.nodeId, nodeType: this.nodeType, result: this.result }
  }
}

/** One node has led to others, which are now due to run. */
export class MultiAgentHandoffEvent extends RunEvent {
  readonly type = 'multiAgentHandoffEvent'
  readonly source: string
  readonly targets: string[]

  constructor(data: InRun & { source: string; targets: string[] }) {
    super(data)
    this.source = data.source
    this.targets = data.targets
  }

  toJSON(): Pick<MultiAgentHandoffEvent, 'type' | 'source' | 'targets'> {
    return { type: this.type, source: this.source, targets: this.targets }
  }
}

/** A hook has cancelled a node. */
export class NodeCancelEvent extends RunEvent {
  readonly type = 'nodeCancelEvent'
  readonly nodeId: string
  readonly message: string

  constructor(data: InRun & { nodeId: string; message: string }) {
    super(data)
    this.nodeId = data.nodeId
    this.message = data.message
  }

  toJSON(): Pick<NodeCancelEvent, 'type' | 'nodeId' | 'message'> {
    return { type: this.type, nodeId: this.nodeId, message: this.message }
  }
}

/** The last event of an invocation that does not throw. */
export class MultiAgentResultEvent extends HookableEvent {
  readonly type = 'multiAgentResultEvent'
  readonly result: MultiAgentResult
  readonly invocationState: InvocationState

  constructor(data: { result: MultiAgentResult; invocationState: InvocationState }) {
    super()
    this.result = data.result
    this.invocationState = data.invocationState
  }

  toJSON(): Pick<MultiAgentResultEvent, 'type' | 'result'> {
    return { type: this.type, result: this.result }
  }
}

export type MultiAgentStreamEvent =
  | BeforeMultiAgentInvocationEvent
  | AfterMultiAgentInvocationEvent
  | BeforeNodeCallEvent
  | AfterNodeCallEvent
  | NodeStreamUpdateEvent
  | NodeResultEvent
  | NodeCancelEvent
  | MultiAgentHandoffEvent
  | MultiAgentResultEvent
