// How the store reaches a graph or a swarm. The code is theirs (`multiagent/chat/`), so that an app with neither does not download it.
import type { Agent } from '../agent/agent.js'
import type { AgentResult } from '../contract/result.js'
import type { Approvals } from './approvals.js'
import type { Conversation } from './conversation.js'
import { StepRecorder } from './follow/children.js'
import type { HistoryReader } from './follow/history-reader.js'
import type { Inputs } from './inputs.js'
import { asksChild, reuse, reuseAll } from './parts.js'
import type { AgentStore, ChatState } from './types.js'
import type { View } from './view.js'

export type { ChatNode } from './graph-types.js'
export type { Entry } from './transcript/changes.js'
export type { Approval, ChatMessage, ChatState } from './types.js'

/** The store's code that a graph borrows, so that a graph with no store does not download that. */
export const kit = { StepRecorder, asksChild, reuse, reuseAll }
export type Kit = typeof kit

/** What a graph needs of its `Chat`. */
export interface Stage {
  readonly agent: Agent
  readonly conversation: Conversation
  readonly approvals: Approvals
  readonly inputs: Inputs
  readonly reader: HistoryReader
  readonly view: View
  readonly follower: { record(): Promise<void> }
}

/** What a graph adds to a chat. */
export interface Ensemble {
  /** How the invocation that is over has ended, in an agent's terms. */
  outcome(thrown: Error | undefined): [failure: Error | undefined, result: AgentResult | undefined]
  /** Adds the nodes, and what they have said, to a state that has only the tasks. */
  draw(state: ChatState): ChatState
}

/** A graph with as much of an agent as the store uses. Its history is the tasks. */
export interface StandIn extends Agent {
  join?(stage: Stage): Ensemble
  /** In place of the actions that have no meaning for it. */
  refusals?: Partial<AgentStore>
}
