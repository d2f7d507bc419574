import type { RunnableAgent } from '../contract/agent.js'
import type { MultiAgentStreamEvent } from '../multiagent/events.js'
import type { Graph } from '../multiagent/graph.js'
import type { MultiAgentResult, NodeResult } from '../multiagent/results.js'
import type { Swarm } from '../multiagent/swarm.js'
import type { Follower } from '../state/follower.js'
import type { Recording } from './attempt.js'
import { recordError, summaryOf } from './errors.js'
import { AgentFollower, harmlessly } from './follow.js'
import { asText, contentAsText } from './text.js'
import type { Step } from './types.js'

const ENDINGS = {
  COMPLETED: ['success', 'done'],
  FAILED: ['error', 'failed'],
  INTERRUPTED: ['paused', 'paused'],
  CANCELLED: ['stopped', 'stopped'],
} as const

/** Records the invocations of a graph or a swarm: a step for each call of a node, with all that the node does inside. */
export class GraphFollower implements Follower<MultiAgentStreamEvent> {
  readonly #recording: Recording
  readonly #graph: Graph | Swarm
  /** For a nested one: the step of the node that it is. */
  readonly #parent: Step | undefined
  readonly #calls = new Map<string, { step: Step; follower: { stop(): void } | undefined }>()
  #opened: Step | undefined
  /** The state of the run that was recorded last. An invocation with the same one carries that on. */
  #last: { state: object; step: Step } | undefined

  constructor(recording: Recording, graph: Graph | Swarm, parent?: Step) {
    this.#recording = recording
    this.#graph = graph
    this.#parent = parent
    graph.runScope.followers.add(this)
    if (parent || !graph.isInvoking) return
    for (const [id, { status }] of graph.progress.state.nodes) if (status === 'EXECUTING') this.#start(id)
  }

  show(event: MultiAgentStreamEvent): void {
    harmlessly(() => {
      if (event.type === 'beforeNodeCallEvent') this.#start(event.nodeId)
      else if (event.type === 'nodeResultEvent') this.#finish(event.nodeId, event.result)
      else if (event.type === 'nodeCancelEvent') this.#finish(event.nodeId, undefined, 'skipped')
      else if (event.type === 'multiAgentResultEvent' && !this.#parent) this.#endWith(this.#run, event.result)
    })
  }

  release(error: Error | undefined): void {
    const { tree } = this.#recording
    if (error && error.name !== 'AbortError' && !this.#parent) {
      recordError(tree, this.#run, error)
      tree.end(this.#run, 'error', summaryOf(error))
    }
    this.#close('stopped')
  }

  stop(): void {
    if (this.#graph.runScope.followers.delete(this)) this.#close('recording stopped')
  }

  get #run(): Step {
    const { tree } = this.#recording
    const { state, task } = this.#graph.progress
    const known = this.#parent ?? this.#opened
    if (known) return known
    if (this.#last?.state === state && this.#last.step === tree.runs.at(-1)) tree.reopen(this.#last.step)
    else {
      const step = tree.open(undefined, 'run', 'Run')
      tree.state(step, { startedAt: new Date().toISOString() })
      tree.write(step, 'input', typeof task === 'string' ? task : contentAsText(task))
      this.#last = { state, step }
    }
    this.#opened = this.#last.step
    return this.#opened
  }

  #start(id: string): void {
    const recording = this.#recording
    const step = recording.tree.open(this.#run, 'node', id)
    const { agent, orchestrator } = this.#graph.nodes.get(id) as { agent?: RunnableAgent; orchestrator?: Graph }
    let follower: { stop(): void } | undefined
    if (orchestrator?.runScope) follower = new GraphFollower(recording, orchestrator, step)
    else if (agent?.runScope && !recording.followed.has(agent)) follower = new AgentFollower(recording, agent, step)
    this.#calls.set(id, { step, follower })
  }

  #finish(id: string, result: NodeResult | undefined, note?: string): void {
    const call = this.#calls.get(id)
    if (!call) return
    this.#calls.delete(id)
    call.follower?.stop()
    if (result) this.#endWith(call.step, result)
    else this.#recording.tree.end(call.step, 'stopped', note)
  }

  #endWith(step: Step, result: NodeResult | MultiAgentResult): void {
    const { tree } = this.#recording
    const { status, error, content, interrupts, structuredOutput } = result as NodeResult
    const [outcome, note] = ENDINGS[interrupts ? 'INTERRUPTED' : status]
    if (error) recordError(tree, step, error)
    if (outcome === 'success') tree.write(step, 'output', asText(structuredOutput ?? contentAsText(content)))
    tree.end(step, outcome, error ? summaryOf(error) : note)
  }

  #close(note: string): void {
    for (const id of this.#calls.keys()) this.#finish(id, undefined, note)
    if (this.#opened) this.#recording.tree.end(this.#opened, 'stopped', note)
    this.#opened = undefined
  }
}
