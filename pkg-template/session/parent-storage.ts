import { type RunScope, scopeOf } from '../state/scope.js'
import { namespace } from '../storage/namespace.js'
import type { Storage } from '../storage/storage.js'
import type { JournalCapture } from './journal.js'

/**
 * While an agent is a node or a tool in a durable run, a folder in that run's conversation, for what its stored steps
 * refer to. The run's other agents write there too, so each key has to be unique.
 */
export function parentStorage(agent: { readonly runScope?: RunScope }, name: string): Storage | undefined {
  const capture = scopeOf(agent).parent?.capture as JournalCapture | undefined
  return capture && namespace(capture.storage, capture.folder + name)
}
