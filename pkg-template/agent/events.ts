// Builds the events that Rust describes, and reads their writable fields back.

import {
  AfterInvocationEvent,
  AfterModelCallEvent,
  AfterToolCallEvent,
  AfterToolsEvent,
  AgentResultEvent,
  type AgentStreamEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  BeforeToolCallEvent,
  BeforeToolsEvent,
  InterruptEvent,
  MessageAddedEvent,
  ModelMessageEvent,
  ModelRetryEvent,
  ToolResultEvent,
} from '../contract/events.js'
import { raisedOn } from '../contract/raise.js'
import { noteCall } from '../state/asked-call.js'
import { callToRun } from '../tools/approval.js'
import type * as wasm from '../wasm/belay.js'
import type { RunHost } from './host.js'
import { CARRY_ON } from './input.js'
import { unknownOutcome } from './tool-run.js'

export const EVENT_CLASSES = {
  BeforeInvocation: BeforeInvocationEvent,
  AfterInvocation: AfterInvocationEvent,
  MessageAdded: MessageAddedEvent,
  BeforeModelCall: BeforeModelCallEvent,
  ModelMessage: ModelMessageEvent,
  AfterModelCall: AfterModelCallEvent,
  ModelRetry: ModelRetryEvent,
  BeforeTools: BeforeToolsEvent,
  BeforeToolCall: BeforeToolCallEvent,
  AfterToolCall: AfterToolCallEvent,
  ToolFinished: ToolResultEvent,
  AfterTools: AfterToolsEvent,
  Interrupted: InterruptEvent,
  Finished: AgentResultEvent,
}

export function buildEvent({ type, data }: wasm.DescribedEvent, host: RunHost): AgentStreamEvent {
  const { agent, invocationState, trace } = host
  const { model } = host.models
  const event = new EVENT_CLASSES[type]({ ...data, agent, invocationState, model } as never)
  // A hook may resume a cancelled pass, and the new one is not cancelled.
  if (event.type === 'beforeInvocationEvent' && !host.scope.signal.aborted) host.scope.grace.reset()
  if (event.type === 'beforeToolCallEvent')
    event.toolUse.input = host.checkpoints.drafts.open(event.toolUse.input, host.checkpoints.turn)
  if (event.type === 'toolResultEvent') host.checkpoints.drafts.keep(event.result.toolUseId)
  if (event.type === 'beforeModelCallEvent') host.models.projection.attachTo(event)
  if (event.type === 'afterModelCallEvent') trace.endAttempt(event)
  if (event.type === 'modelRetryEvent') trace.announceRetry(event)
  return event
}

/** A hook that was given up may be a guard, so what it was judging stays out of the history. */
export function withhold(event: AgentStreamEvent): void {
  // A cancelled run drops the reply, and makes no further attempt.
  if (event.type === 'afterModelCallEvent') event.retry = true
  if (event.type === 'afterToolCallEvent') event.result = unknownOutcome(event.toolUse.toolUseId)
}

type AnswerTo<Name extends keyof wasm.Events> = wasm.Events[Name]['answer']

export function writableFields(event: AgentStreamEvent, host: RunHost): object | undefined {
  const raised = raisedOn(event)
  const pause = raised.length > 0
  if (pause) host.scope.checkpoint.pauseOn(raised, (event as BeforeToolCallEvent).askedId)
  switch (event.type) {
    case 'beforeInvocationEvent':
      return permission(event) satisfies AnswerTo<'BeforeInvocation'>
    case 'beforeModelCallEvent':
      return permission(event) satisfies AnswerTo<'BeforeModelCall'>
    case 'beforeToolsEvent':
      if (!pause) host.tools.marker.before(event)
      return { permission: permission(event), pause } satisfies AnswerTo<'BeforeTools'>
    case 'beforeToolCallEvent':
      if (pause) noteCall(raised, callToRun(event), host.scope.checkpoint)
      else host.tools.marker.before(event)
      return {
        permission: permission(event),
        pause,
        toolUse: { ...event.toolUse },
        selectedTool: event.selectedTool,
      } satisfies AnswerTo<'BeforeToolCall'>
    case 'afterModelCallEvent':
      return { plan: event.plan ?? {}, retry: event.retry ?? false } satisfies AnswerTo<'AfterModelCall'>
    case 'afterToolCallEvent':
      return { result: host.tools.marker.after(event), retry: event.retry ?? false } satisfies AnswerTo<'AfterToolCall'>
    case 'afterToolsEvent': {
      const { endTurn } = event
      const [endText, endBlocks] = Array.isArray(endTurn) ? [undefined, endTurn] : [textOf(endTurn), []]
      return { endText, endBlocks } satisfies AnswerTo<'AfterTools'>
    }
    case 'afterInvocationEvent': {
      const input = event.resume === undefined ? undefined : host.takeInput(event.resume)
      const messages = input === CARRY_ON ? undefined : input
      return { resumes: input !== undefined, messages } satisfies AnswerTo<'AfterInvocation'>
    }
    default:
      return undefined
  }
}

/** Whatever is truthy counts, so that a guard which sets an odd value still stops the step. */
function permission({ cancel }: { cancel: boolean | string }): wasm.Permission {
  return { proceed: !cancel, cancel: textOf(cancel) }
}

/** The text of a field that may also be `true`, for which it is empty. */
function textOf(field: unknown): string | undefined {
  if (!field) return undefined
  return typeof field === 'string' ? field : ''
}
