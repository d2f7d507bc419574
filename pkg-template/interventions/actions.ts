import type { JSONValue } from '../content/json.js'
import type {
  AfterModelCallEvent,
  AfterToolCallEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  BeforeToolCallEvent,
} from '../contract/events.js'

export type LifecycleEvent =
  BeforeInvocationEvent | BeforeModelCallEvent | AfterModelCallEvent | BeforeToolCallEvent | AfterToolCallEvent

export type Proceed = { type: 'proceed'; reason?: string }
export type Deny = { type: 'deny'; reason: string }
export type Guide = { type: 'guide'; feedback: string; reason?: string }
export type Transform = { type: 'transform'; apply: (event: LifecycleEvent) => void; reason?: string }
export type Confirm = { type: 'confirm'; prompt: string } & ConfirmOptions
export type InterventionAction = Proceed | Deny | Guide | Confirm | Transform

interface ConfirmOptions {
  reason?: string
  /** The person's response, if you have it already. The run then does not pause. */
  response?: JSONValue
  /** Says whether a response approves. By default `true`, "y" and "yes" do, in any letter case. */
  evaluate?: (response: JSONValue) => boolean
}

/** The answers that an `InterventionHandler` can give. An optional `reason` is for your own records. */
export const InterventionActions = {
  /** Lets the step go ahead. */
  proceed: (options?: { reason?: string }): Proceed => ({ type: 'proceed', ...options }),
  /** Stops the step, with "DENIED: " and the reason in its place. Later handlers are not asked. */
  deny: (reason: string): Deny => ({ type: 'deny', reason }),
  /**
   * Steers the model. Before an invocation or a tool, the feedback replaces that step. Around a model call it becomes
   * a user message, and a reply that has arrived is dropped and asked for again.
   */
  guide: (feedback: string, options?: { reason?: string }): Guide => ({ type: 'guide', feedback, ...options }),
  /** Before a tool: pauses the run until a person approves, with an interrupt that has the handler's name. */
  confirm: (prompt: string, options?: ConfirmOptions): Confirm => ({ type: 'confirm', prompt, ...options }),
  /** Changes the event, which later handlers then see. */
  transform: (apply: Transform['apply'], options?: { reason?: string }): Transform => ({
    type: 'transform',
    apply,
    ...options,
  }),
}
