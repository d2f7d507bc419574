import { isInput } from '../../content/message-kinds.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import type { Follower } from '../../state/follower.js'
import type { MultiAgentStreamEvent } from '../events.js'
import type { Progress } from '../progress.js'
import type { MultiAgentResult, NodeResult } from '../results.js'
import type { Cast, Group } from './cast.js'
import type { Kit, Stage } from './store-types.js'
import { VisitLog } from './visit-log.js'

const ENDINGS = { INTERRUPTED: 'paused', FAILED: 'failed', CANCELLED: 'stopped' } as const

/** What a swarm's agent has written so far of the message that it hands on or ends with. */
export function handoffSoFar({ conversation }: Stage, visitId: string): string | undefined {
  const { message } = (conversation.replies.get(visitId)?.output ?? {}) as { message?: unknown }
  return typeof message === 'string' ? message : undefined
}

/** Turns a graph's events into its visits. Each node's agent is recorded as the store records a child agent. */
export class GraphRecorder implements Follower<MultiAgentStreamEvent> {
  /** That of the invocation which has just ended. */
  result: MultiAgentResult | undefined
  readonly #group: Group
  readonly #cast: Cast
  readonly #stage: Stage
  readonly #kit: Kit
  readonly #speakers = new Map<string, InstanceType<Kit['StepRecorder']>>()
  /** As they were before the invocation took its input. */
  #before: { progress: Progress; task: unknown } | undefined
  #openLog: VisitLog | undefined

  constructor(group: Group, cast: Cast, stage: Stage, kit: Kit) {
    this.#group = group
    this.#cast = cast
    this.#stage = stage
    this.#kit = kit
  }

  async begin(): Promise<void> {
    this.result = undefined
    this.reload()
  }

  reload(): void {
    const { progress } = this.#group
    this.#before = { progress, task: progress.task }
  }

  show(event: MultiAgentStreamEvent): void {
    const { agent, approvals, conversation, follower, inputs, reader } = this.#stage
    const { version } = conversation
    if (event.type === 'multiAgentResultEvent') this.result = event.result
    // The store has not joined the invocation. `settle` will add what is missed.
    if (!reader.witness) return
    if (event.type === 'beforeMultiAgentInvocationEvent') {
      const [before, { progress }] = [this.#before, this.#group]
      const isNew = !!before && (before.progress !== progress || before.task !== progress.task)
      this.#openLog = new VisitLog(this.#stage, this.#cast, progress, isNew)
      void inputs.handOn()
    } else this.#record(event)
    if (event.type === 'beforeMultiAgentInvocationEvent' || event.type === 'nodeResultEvent') approvals.read(agent)
    // Not every message of a node is a step of the run, and one that is not would wait for the next to be stored.
    if (version !== conversation.version) void follower.record()
  }

  /** After an invocation, and after reading a session. */
  settle(): void {
    const { progress } = this.#group
    for (const name of this.#speakers.keys()) this.#silence(name)
    if (progress.state.steps > 0 || progress.checkpoint.isCut) this.#log.settle(progress)
    this.#openLog = undefined
  }

  get #log(): VisitLog {
    this.#openLog ??= new VisitLog(this.#stage, this.#cast, this.#group.progress, false)
    return this.#openLog
  }

  #record(event: MultiAgentStreamEvent): void {
    if (!('nodeId' in event)) return
    const name = this.#cast.nameOf(event)
    if (event.type === 'beforeNodeCallEvent') this.#log.start(name)
    else if (event.type === 'nodeCancelEvent') this.#log.mark(name, 'skipped')
    else if (event.type === 'nodeResultEvent') this.#end(name, event.result)
    else if (event.type !== 'nodeStreamUpdateEvent') return
    else if (event.inner.source === 'multiAgent') this.#record(event.inner.event)
    else if (event.inner.source === 'agent') this.#hear(name, event.inner.event)
  }

  #hear(name: string, event: AgentStreamEvent): void {
    const log = this.#log
    const { id } = log.open(name)
    if (event.type === 'modelRetryEvent') log.mark(name, 'retrying')
    else if (event.type === 'beforeModelCallEvent') log.mark(name, 'running')
    // A node's prompt only repeats the task and what other nodes have said.
    if (event.type === 'messageAddedEvent' && isInput(event.message)) return
    const speaker = this.#speakers.get(name) ?? new this.#kit.StepRecorder(event.agent, this.#stage.conversation, id)
    if (!this.#speakers.has(name) && event.type === 'beforeInvocationEvent') speaker.withdrawLost()
    this.#speakers.set(name, speaker)
    speaker.show(event)
    if (event.type !== 'toolResultEvent' || !this.#cast.names.get(name)?.handsOff) return
    const handoff = handoffSoFar(this.#stage, id)
    if (handoff) log.answer(name, handoff)
  }

  #end(name: string, result: NodeResult): void {
    this.#silence(name)
    if (result.status === 'COMPLETED') this.#log.complete(name, result)
    else this.#log.mark(name, ENDINGS[result.status])
  }

  #silence(name: string): void {
    this.#speakers.get(name)?.end()
    this.#speakers.delete(name)
  }
}
