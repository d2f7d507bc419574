// What the option `checkpointing` gives its caller. It marks a place and holds no state, unlike a `RunCheckpoint`.

import { describe } from '../base/options.js'

export const CHECKPOINT_SCHEMA_VERSION = '1.0'

/** `afterModel` is before a reply's tools have run, and `afterTools` is before the next model call. */
export type CheckpointPosition = 'afterModel' | 'afterTools'

export interface CheckpointData {
  position: CheckpointPosition
  cycleIndex?: number
  schemaVersion?: string
}

/** The input that goes on from a checkpoint. */
export interface CheckpointResumeContent {
  checkpointResume: { checkpoint: CheckpointData }
}

/** A checkpoint could not be read. */
export class CheckpointError extends Error {
  override name = 'CheckpointError'
}

/** Where an agent with `checkpointing` has stopped. */
export class Checkpoint {
  readonly position: CheckpointPosition
  /** Counts from 0. */
  readonly cycleIndex: number
  readonly schemaVersion: string = CHECKPOINT_SCHEMA_VERSION

  constructor(data: { position: CheckpointPosition; cycleIndex?: number }) {
    this.position = data.position
    this.cycleIndex = data.cycleIndex ?? 0
  }

  /** Throws `CheckpointError` for anything but what `toJSON` gives. */
  static fromJSON(data: CheckpointData): Checkpoint {
    const { schemaVersion, position, cycleIndex = 0 } = data ?? {}
    const refuse = (field: string, value: unknown) =>
      new CheckpointError(
        `This is no checkpoint of version ${CHECKPOINT_SCHEMA_VERSION}: its ${field} is ${describe(value)}`,
      )
    if (schemaVersion !== CHECKPOINT_SCHEMA_VERSION) throw refuse('schemaVersion', schemaVersion)
    if (position !== 'afterModel' && position !== 'afterTools') throw refuse('position', position)
    if (!Number.isInteger(cycleIndex) || cycleIndex < 0) throw refuse('cycleIndex', cycleIndex)
    return new Checkpoint(data)
  }

  toJSON(): Required<CheckpointData> {
    return { position: this.position, cycleIndex: this.cycleIndex, schemaVersion: this.schemaVersion }
  }
}
