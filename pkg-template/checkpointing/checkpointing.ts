import type { AgentParts, CycleStops } from '../agent/host/context.js'
import { CARRY_ON, type GivenInput } from '../agent/input.js'
import { isObject } from '../base/options.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import { BeforeModelCallEvent } from '../contract/events.js'
import type { RunCheckpoint } from '../state/checkpoint.js'
import { Checkpoint, type CheckpointResumeContent } from '../state/cycle-checkpoint.js'
import { replaceState } from '../state/state-store.js'

/** The option `checkpointing`: counts cycles, and reads the input that goes on from one. */
export class Checkpointing implements Plugin, CycleStops {
  readonly name = 'strands:checkpointing'
  reached: Checkpoint | undefined
  #cycleIndex = 0
  /** The model is asked again after `afterModel`, and that reply's tools have to run. */
  #hasStoppedAfterModel = false
  #forgetReply: (() => void) | undefined

  constructor(parts: AgentParts) {
    parts.stops = this
  }

  /** A stateful model's server must not go on from a reply that was dropped. */
  initAgent(agent: LocalAgent): void {
    if (!agent.model.stateful) return
    agent.addHook(BeforeModelCallEvent, () => {
      const before = agent.modelState.getAll()
      this.#forgetReply = () => replaceState(agent.modelState, before)
    })
  }

  read(args: GivenInput, run: RunCheckpoint): GivenInput {
    this.reached = undefined
    if (!(isObject(args) && 'checkpointResume' in args)) {
      if (!run.turn && args !== CARRY_ON) [this.#cycleIndex, this.#hasStoppedAfterModel] = [0, false]
      return args
    }
    const { position, cycleIndex } = Checkpoint.fromJSON((args as CheckpointResumeContent).checkpointResume?.checkpoint)
    this.#hasStoppedAfterModel = position === 'afterModel'
    this.#cycleIndex = cycleIndex + (position === 'afterTools' ? 1 : 0)
    // A reload has cut an earlier try from this checkpoint, whose tools must not be asked for again.
    return run.isUnfinished ? CARRY_ON : []
  }

  stopsAt(isAfterTools: boolean): boolean {
    if (!isAfterTools && this.#hasStoppedAfterModel) return false
    this.reached = new Checkpoint({
      position: isAfterTools ? 'afterTools' : 'afterModel',
      cycleIndex: this.#cycleIndex,
    })
    if (!isAfterTools) this.#forgetReply?.()
    return true
  }
}
