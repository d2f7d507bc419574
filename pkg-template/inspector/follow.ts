import { logger } from '../base/logging.js'
import type { RunnableAgent } from '../contract/agent.js'
import { StreamEvent } from '../contract/event-base.js'
import type { AgentStreamEvent } from '../contract/events.js'
import type { Follower } from '../state/follower.js'
import { scopeOf } from '../state/scope.js'
import type { Recording } from './attempt.js'
import { InvocationRecord } from './invocation.js'
import type { Step } from './types.js'

/** Records an agent's invocations, and has a follower of the same kind record each child's. */
export class AgentFollower implements Follower<AgentStreamEvent> {
  readonly #recording: Recording
  readonly #agent: RunnableAgent
  /** For a child, which is followed for one invocation: the step that it goes in. */
  readonly #parent: Step | undefined
  readonly #children = new Set<AgentFollower>()
  #invocation: InvocationRecord | undefined

  constructor(recording: Recording, agent: RunnableAgent, parent?: Step) {
    this.#recording = recording
    this.#agent = agent
    this.#parent = parent
    scopeOf(agent).followers.add(this)
    recording.followed.add(agent)
    if (!parent && agent.isInvoking) this.#current.join()
  }

  show(event: AgentStreamEvent): void {
    harmlessly(() => this.#record(event))
  }

  /** The new follower is shown this event too, since the helper's followers are being shown it now. */
  showHelper({ agent }: AgentStreamEvent): void {
    if (!this.#recording.followed.has(agent)) harmlessly(() => this.#follow(agent as RunnableAgent, this.#current.run))
  }

  release(error: Error | undefined): void {
    this.#end(error)
    if (this.#parent) this.stop()
  }

  stop(): void {
    if (!scopeOf(this.#agent).followers.delete(this)) return
    this.#recording.followed.delete(this.#agent)
    this.#end(undefined, 'recording stopped')
  }

  get #current(): InvocationRecord {
    this.#invocation ??= new InvocationRecord(this.#recording, this.#agent, this.#parent)
    return this.#invocation
  }

  #record(event: AgentStreamEvent): void {
    const invocation = this.#current
    if (event.type === 'toolStreamUpdateEvent' && event.event.data instanceof StreamEvent) {
      // A tool passes on an agent's events. That agent waits at each, so following it from the first misses nothing.
      const passed = event.event.data as AgentStreamEvent
      const agent = passed.agent as RunnableAgent | undefined
      if (agent?.isInvoking) this.#follow(agent, invocation.toolStep(event.toolUseId))?.show(passed)
      return
    }
    invocation.show(event)
    if (event.type === 'beforeToolCallEvent') {
      const { agent } = (event.selectedTool ?? event.tool ?? {}) as { agent?: RunnableAgent }
      if (agent?.runScope && !agent.isInvoking) this.#follow(agent, invocation.toolStep(event.toolUse.toolUseId))
    } else if (event.type === 'toolResultEvent') {
      for (const child of this.#children) if (child.#parent?.outcome !== 'running') this.#leave(child)
    }
  }

  #follow(agent: RunnableAgent, step: Step): AgentFollower | undefined {
    if (this.#recording.followed.has(agent)) return undefined
    const child = new AgentFollower(this.#recording, agent, step)
    this.#children.add(child)
    return child
  }

  #leave(child: AgentFollower): void {
    child.stop()
    this.#children.delete(child)
  }

  #end(error: Error | undefined, note?: string): void {
    for (const child of this.#children) this.#leave(child)
    if (error || this.#invocation) harmlessly(() => this.#current.end(error, note))
    this.#invocation = undefined
  }
}

/** A run must not fail for being watched. */
export function harmlessly(record: () => void): void {
  try {
    record()
  } catch (error) {
    logger.warn(`error=<${error}> | the inspector could not record a step`)
  }
}
