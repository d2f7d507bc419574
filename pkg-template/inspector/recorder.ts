import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { LocalAgent, RunnableAgent } from '../contract/agent.js'
import type { Graph } from '../multiagent/graph.js'
import type { Swarm } from '../multiagent/swarm.js'
import type { FaultPlan } from '../testing/faults.js'
import type { Recording } from './attempt.js'
import { AgentFollower } from './follow.js'
import { GraphFollower } from './follow-graph.js'
import { Injector } from './injector.js'
import { StepTree } from './step-tree.js'
import type { RunFile, Step } from './types.js'

/** Keeps the latest runs of an agent, a graph or a swarm, from the moment that it is made, and injects faults into them. It needs no DOM. */
export class Recorder extends Unproxied {
  readonly #agent: RunnableAgent | Graph | Swarm
  readonly #recording: Recording = {
    tree: new StepTree(() => this.#notify()),
    followed: new Set(),
    injector: new Injector([]),
  }
  readonly #listeners = new Set<() => void>()
  #follower: AgentFollower | GraphFollower | undefined
  #isNotifying = false

  constructor(agent: LocalAgent | Graph | Swarm) {
    super()
    if (!agent?.runScope) throw new TypeError(`The inspector needs an Agent, but got ${is.describe(agent, true)}`)
    this.#agent = agent as RunnableAgent | Graph | Swarm
    this.start()
  }

  /** Oldest first. The list and its steps change in place. */
  get runs(): readonly Step[] {
    return this.#recording.tree.runs
  }

  /** @internal */
  get recording(): Recording {
    return this.#recording
  }

  /** Calls `listener` after steps have changed, though not for each piece of a stream. Gives a function that ends that. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  /** Sets the faults for the next attempts of the agent and its children, in place of any that are left. */
  inject(faults: FaultPlan): void {
    this.#recording.injector = new Injector(faults)
    this.#notify()
  }

  /** The JSON text of a `RunFile`. The default is the latest run. */
  export(run: Step | undefined = this.runs.at(-1)): string {
    if (!run) throw new Error('There is no run to export yet')
    return JSON.stringify({ format: 'belay-run', version: 1, run } satisfies RunFile, undefined, 2)
  }

  /** Forgets all runs but one that is going on. */
  clear(): void {
    this.#recording.tree.clear()
  }

  /** Leaves the agent alone, and drops the faults that are left. The runs so far are kept. */
  stop(): void {
    this.#follower?.stop()
    this.#follower = undefined
    this.inject([])
  }

  /** Records again after `stop`. */
  start(): void {
    const [recording, agent] = [this.#recording, this.#agent]
    this.#follower ??= 'nodes' in agent ? new GraphFollower(recording, agent) : new AgentFollower(recording, agent)
  }

  #notify(): void {
    if (this.#isNotifying) return
    this.#isNotifying = true
    queueMicrotask(() => {
      this.#isNotifying = false
      for (const listener of this.#listeners) listener()
    })
  }
}
