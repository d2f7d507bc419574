import type { Agent, ContentBlock, ContentBlockData, InvokeOptions, JSONValue } from '../core.js'
import { describe } from '../options.js'
import { Chat } from './chat.js'
import type { ChatState } from './types.js'

/** As for `agent.invoke`. In place of a signal, there is `stop()`. */
export type SendOptions = Omit<InvokeOptions, 'cancelSignal'>

/**
 * An agent as a page sees it. The functions need no `this`.
 *
 * An action's promise resolves when its run has ended or paused. A run that fails does not reject it: the error is in
 * the state. Only a call that is wrong in itself rejects, and it changes nothing.
 */
export interface AgentStore {
  /** Calls the listener after a change, at most once a frame. Returns a function that ends the subscription. */
  readonly subscribe: (listener: () => void) => () => void
  /** The same object until something changes. */
  readonly getSnapshot: () => ChatState
  /** The state that the store began with: what a server renders, and so what a page must hydrate from. */
  readonly getInitialSnapshot: () => ChatState
  /** Runs the agent on a person's message. Blank input is ignored. Rejects while `busy`, or if approvals are open. */
  readonly send: (input: string | ContentBlock[] | ContentBlockData[], options?: SendOptions) => Promise<void>
  /** Ends the run, and keeps its text so far as a message with the status `stopped`. */
  readonly stop: () => Promise<void>
  /** Carries on after the status `failed`, in place of the half reply. In any other status it does nothing. */
  readonly retry: () => Promise<void>
  /** Carries on a durable run that was cut off, if there is one. */
  readonly resume: () => Promise<void>
  /** Answers an approval with `true`. */
  readonly approve: (id: string) => Promise<void>
  /** Answers an approval with `false`. */
  readonly deny: (id: string) => Promise<void>
  /** Answers an approval with a value of your own. One that is no longer open is ignored. */
  readonly respond: (id: string, response: JSONValue) => Promise<void>
}

const stores = /* @__PURE__ */ new WeakMap<Agent, AgentStore>()

/** The agent's store: always the same one. It does nothing until its first subscriber or action. */
export function getAgentStore(agent: Agent): AgentStore {
  if (typeof agent?.stream !== 'function' || !Array.isArray(agent.messages)) {
    throw new TypeError(`Expected an Agent, but got ${describe(agent)}`)
  }
  const store = stores.get(agent) ?? new Chat(agent)
  stores.set(agent, store)
  return store
}
