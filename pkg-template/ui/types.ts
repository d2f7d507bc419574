import type { JSONValue } from '../content/json.js'
import type { ContentBlock, Role } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { Usage } from '../content/usage.js'
import type { InvokeOptions } from '../contract/agent.js'
import type { AgentResult } from '../contract/result.js'
import type { ModelProgress } from '../models/progress.js'
import type { DeepPartial } from '../output/deep-partial.js'
import type { Attachable } from './files/to-blocks.js'

/** All that a page needs to draw a conversation. It never changes: what is unchanged is shared with the next one. */
export interface ChatState<Output = unknown> {
  /** Everything before `reply` on the branch that is shown, with the messages that the agent has since dropped from its window. */
  readonly messages: readonly ChatMessage[]
  /** The reply whose text is arriving or whose tools are running. It then moves to `messages`, with the same `id`. */
  readonly reply: ChatMessage | undefined
  /** The questions that the run has stopped to ask. */
  readonly approvals: readonly Approval[]
  /** The last reply's structured output: as far as it has arrived, and then as its schema has parsed it. */
  readonly output: DeepPartial<Output> | undefined
  /** Input that waits for its turn: first that of `steer`, then that of `queue`. */
  readonly queued: readonly QueuedInput[]
  /** The whole conversation's, on all its branches, with child agents, summaries and failed attempts. */
  readonly usage: ChatUsage
  readonly status: ChatStatus
  /** Whether a run is going on, in this tab or another: the status is `streaming`, `retrying` or `offline`. */
  readonly busy: boolean
}

export interface QueuedInput {
  /** Pass it to `unqueue`. The message that it becomes has the same one. */
  readonly id: string
  readonly kind: 'steer' | 'queue'
  readonly parts: readonly ChatPart[]
}

export interface ChatUsage extends Readonly<Usage> {
  /** Present if `prices` has every model that was used. */
  readonly cost?: number
}

/** By model id, what a million tokens cost. Cached tokens cost as much as `input` unless they have a price. */
export type Prices = Record<string, { input: number; output: number; cacheRead?: number; cacheWrite?: number }>

export interface AgentStoreOptions {
  /** Gives each `usage` a `cost`. */
  prices?: Prices
}

/** What the agent is doing, or why it is not. Narrow it on `type`. */
export type ChatStatus =
  /** The agent is starting up, and reading its session if it has one. */
  | { readonly type: 'loading' }
  /** `result` is that of the run that has just ended. Its `stopReason` tells an answer from a limit or a refusal. */
  | { readonly type: 'idle'; readonly result: AgentResult | undefined }
  /** The model is being called, or its tools are running. `progress` is there while a model in the page gets ready. */
  | { readonly type: 'streaming'; readonly progress?: ModelProgress }
  /** A model call failed and will be repeated. When `offline`, that is also as soon as the browser is back online. */
  | {
      readonly type: 'retrying' | 'offline'
      /** The attempt that failed, counting from 1. */
      readonly attempt: number
      /** As `Date.now()` counts. */
      readonly nextTryAt: number
      /** Absent when a hook asked to repeat a call that succeeded. */
      readonly error: Error | undefined
    }
  /** The run goes on once `approvals` are answered. */
  | { readonly type: 'paused' }
  /** A durable run was cut off, as by a reload. `resume()` carries it on. */
  | { readonly type: 'unfinished' }
  /** `retry()` carries on from the failure. */
  | { readonly type: 'failed'; readonly error: Error }

/** One message, as a page shows it. The results of tools are not messages: each is in the part for its call. */
export interface ChatMessage {
  /** Unique in its conversation, and fixed from the first word on, also across a reload. Use it as a key. */
  readonly id: string
  readonly role: Role
  readonly parts: readonly ChatPart[]
  /**
   * `pending` is a reply in progress, or input that the agent has not taken yet. `stopped` and `failed` are what was
   * left of either when its run ended: the model has no record of it, and a page should not show it as whole.
   */
  readonly status: 'pending' | 'complete' | 'stopped' | 'failed'
  /** As `Date.now()` counts. Undefined for a message that no store saw being made. */
  readonly createdAt: number | undefined
  /** Of the model call that wrote it, if the provider counted. */
  readonly usage: ChatUsage | undefined
  /** The ids of all its versions, its own included, oldest first. Pass one to `switchBranch`. */
  readonly siblings: readonly string[]
  /** In a graph or a swarm, the id of the node that said it. */
  readonly node?: string | undefined
}

/** Narrow it on `type`. */
export type ChatPart = TextPart | ReasoningPart | ToolPart | BlockPart

export interface TextPart {
  readonly type: 'text'
  readonly text: string
}

export interface ReasoningPart {
  readonly type: 'reasoning'
  readonly text: string
}

export interface ToolPart {
  readonly type: 'tool'
  readonly toolUseId: string
  readonly name: string
  /** As the model wrote it, or as a person has edited it. Undefined until it has all arrived. */
  readonly input: JSONValue | undefined
  /** As much of the input as has arrived, while there is no `input`. */
  readonly partialInput?: JSONValue | undefined
  /**
   * - `pending`: it has not started.
   * - `paused`: it is waiting for an approval.
   * - `denied`: a person or an intervention refused it.
   * - `abandoned`: its run ended before it had a result.
   */
  readonly status: 'pending' | 'paused' | 'running' | 'success' | 'error' | 'denied' | 'abandoned'
  readonly result: ToolResultBlock | undefined
  /** The last value that the tool has yielded. */
  readonly progress?: JSONValue | undefined
  /** The plain value that the tool has returned. Undefined for an error, and for media: see `result`. */
  readonly output?: JSONValue | undefined
  /** The messages of the agent that serves the call, if one does. */
  readonly steps?: readonly ChatMessage[] | undefined
}

/** Any other content, such as an image, a document or text with citations. */
export interface BlockPart {
  readonly type: 'block'
  readonly block: ContentBlock
  /** For an `<img>`, if the block is an image that a page can reach. */
  readonly url?: string | undefined
}

/** An open interrupt. */
export interface Approval {
  /** Pass it to `approve`, `deny` or `respond`. */
  readonly id: string
  /** The interrupt's name, or that of the intervention which asks. */
  readonly name: string
  /** What to show the person. From `confirm` and `HumanInTheLoop`, it is the prompt. */
  readonly reason: JSONValue | undefined
  /** The call that it is about, unless it is about all the calls of the reply. */
  readonly toolUseId: string | undefined
  /** The tool that would run. If the call is served by an agent that asks, it is that agent's tool. */
  readonly toolName: string | undefined
  /** What that tool would be given. */
  readonly input: JSONValue | undefined
  /** In a graph or a swarm, the id of the node that asks. */
  readonly node?: string | undefined
}

/** What a person says: text, a file, or a list of texts, files and blocks. */
export type ChatInput = Attachable

/** As for `agent.invoke`. In place of a signal, there is `stop()`. */
export type SendOptions = Omit<InvokeOptions, 'cancelSignal'>

/**
 * An agent as a page sees it. The functions need no `this`.
 *
 * An action's promise resolves when its run has ended or paused. A run that fails does not reject it: the error is in
 * the state. Only a call that is wrong in itself rejects, and it changes nothing.
 */
export interface AgentStore<Output = unknown> {
  /** Calls the listener after a change, at most once a frame. Returns a function that ends the subscription. */
  readonly subscribe: (listener: () => void) => () => void
  /** The same object until something changes. */
  readonly getSnapshot: () => ChatState<Output>
  /** The state that the store began with: what a server renders, and so what a page must hydrate from. */
  readonly getInitialSnapshot: () => ChatState<Output>
  /** Runs the agent on a person's message. Blank input is ignored. Rejects while `busy`, if approvals are open, or for a file that cannot be sent. */
  readonly send: (input: ChatInput, options?: SendOptions) => Promise<void>
  /** Runs the agent on a new version of a person's message. The old one and all that followed it are kept as a branch. */
  readonly edit: (id: string, input: ChatInput, options?: SendOptions) => Promise<void>
  /** Asks for a new version of a reply, by default the last. Tools that finished before it are not run again. */
  readonly regenerate: (id?: string, options?: SendOptions) => Promise<void>
  /** Shows the branch that a message is on, and gives the agent its history. */
  readonly switchBranch: (id: string) => Promise<void>
  /** Reaches the model at its next call in this run, and resolves once it is stored. With no run, it is `send`. */
  readonly steer: (input: ChatInput) => Promise<void>
  /** Starts a run when this one has ended well, and resolves once it is stored. With no run, it is `send`. */
  readonly queue: (input: ChatInput, options?: SendOptions) => Promise<void>
  /** Takes back what is in `queued`. An id that is no longer there is ignored. */
  readonly unqueue: (id: string) => Promise<void>
  /** Ends the run, and keeps its text so far as a message with the status `stopped`. */
  readonly stop: () => Promise<void>
  /** Carries on after the status `failed`, in place of the half reply. In any other status it does nothing. */
  readonly retry: () => Promise<void>
  /** Carries on a run that was cut off, or else sends what a stop has left in `queued`. */
  readonly resume: () => Promise<void>
  /** Answers an approval with `true`. The call runs with `input` if that is given. If the tool would not take it, this rejects. */
  readonly approve: (id: string, options?: { input?: unknown }) => Promise<void>
  /** Answers an approval with `false`. The model is told the `reason`. */
  readonly deny: (id: string, options?: { reason?: string | undefined }) => Promise<void>
  /** Answers an approval with a value of your own. One that is no longer open is ignored. */
  readonly respond: (id: string, response: JSONValue) => Promise<void>
}
