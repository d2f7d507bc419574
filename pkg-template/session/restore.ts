import { loadProgress } from '../agent/internals.js'
import { Progress, type ProgressData } from '../agent/progress.js'
import { readSnapshot } from '../agent/snapshot.js'
import type { LocalAgent } from '../agent/types.js'
import { opening } from './records.js'
import type { StoredSnapshot } from './stored.js'

/** Throws unless all of the snapshot can be loaded, and gives the function that does it. Errors call it `name`. */
export function prepareRestore(snapshot: StoredSnapshot, name: string): (agent: LocalAgent) => void {
  const load = opening(name, () => readSnapshot(snapshot))
  if (!snapshot.durable) return load
  const { progress } = snapshot.durable
  opening(`the progress in ${name}`, () => Progress.fromJSON(progress as ProgressData))
  return (agent) => {
    load(agent)
    loadProgress(agent, progress)
  }
}
