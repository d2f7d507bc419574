import type { LocalAgent } from '../contract/agent.js'
import { readSnapshot } from '../contract/snapshot.js'
import { type CheckpointData, RunCheckpoint } from '../state/checkpoint.js'
import { scopeOf } from '../state/scope.js'
import { opening } from './records.js'
import type { StoredSnapshot } from './stored.js'

/** Throws unless all of the snapshot can be loaded, and gives the function that does it. Errors call it `name`. */
export function prepareRestore(snapshot: StoredSnapshot, name: string): (agent: LocalAgent) => void {
  const load = opening(name, () => readSnapshot(snapshot))
  if (!snapshot.durable) return load
  const { progress } = snapshot.durable
  const checkpoint = opening(`the progress in ${name}`, () => RunCheckpoint.fromJSON(progress as CheckpointData))
  return (agent) => {
    load(agent)
    scopeOf(agent).checkpoint = checkpoint
  }
}
