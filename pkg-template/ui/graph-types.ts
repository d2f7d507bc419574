import type { Graph } from '../multiagent/graph.js'
import type { MultiAgentResult } from '../multiagent/results.js'
import type { Swarm } from '../multiagent/swarm.js'
import type { AgentStore, ChatMessage, ChatState, ChatStatus } from './types.js'

export type GraphSource = Graph | Swarm

/** The state of a graph or a swarm. `reply` is the last message if that is in progress. Any others that are stay in `messages`. */
export interface GraphState extends Omit<ChatState<never>, 'status'> {
  /** Every node, as of the last task. Those of a nested graph or swarm follow its own. */
  readonly nodes: readonly ChatNode[]
  readonly status:
    | Exclude<ChatStatus, { type: 'idle' }>
    | { readonly type: 'idle'; readonly result: MultiAgentResult | undefined }
}

export interface ChatNode {
  /** Within a nested graph or swarm it has that one's in front, as in `team/writer`. */
  readonly id: string
  /** `pending` has not been reached, `skipped` was cancelled by a hook, and `stopped` was ended by a stop or a reload. */
  readonly status: 'pending' | 'running' | 'retrying' | 'paused' | 'complete' | 'skipped' | 'stopped' | 'failed'
  /** Its reply in progress: the same object as in the state's `messages` or `reply`. */
  readonly reply: ChatMessage | undefined
}

/** A graph or a swarm as a page sees it. `steer`, `edit` and `regenerate` reject. */
export interface GraphStore extends Omit<AgentStore, 'getSnapshot' | 'getInitialSnapshot'> {
  readonly getSnapshot: () => GraphState
  readonly getInitialSnapshot: () => GraphState
}
