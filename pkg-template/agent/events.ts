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
import { planFor } from '../retry/plan.js'
import type { RunHost } from './host.js'
import { unknownOutcome } from './tool-run.js'

const EVENT_CLASSES = {
  beforeInvocation: BeforeInvocationEvent,
  afterInvocation: AfterInvocationEvent,
  messageAdded: MessageAddedEvent,
  beforeModelCall: BeforeModelCallEvent,
  modelMessage: ModelMessageEvent,
  afterModelCall: AfterModelCallEvent,
  modelRetry: ModelRetryEvent,
  beforeTools: BeforeToolsEvent,
  beforeToolCall: BeforeToolCallEvent,
  afterToolCall: AfterToolCallEvent,
  toolResult: ToolResultEvent,
  afterTools: AfterToolsEvent,
  interrupt: InterruptEvent,
  agentResult: AgentResultEvent,
}

export interface DescribedEvent {
  type: keyof typeof EVENT_CLASSES
  data: { retry?: boolean }
}

export function buildEvent({ type, data }: DescribedEvent, host: RunHost): AgentStreamEvent {
  const { agent, invocationState, model, trace } = host
  const event = new EVENT_CLASSES[type]({ ...data, agent, invocationState, model } as never)
  // A hook may resume a cancelled pass, and the new one is not cancelled.
  if (event.type === 'beforeInvocationEvent' && !host.signal.aborted) host.grace.reset()
  if (event.type === 'beforeToolCallEvent') event.toolUse.input = host.drafts.open(event.toolUse.input, host.heldTurn())
  if (event.type === 'toolResultEvent') host.drafts.keep(event.result.toolUseId)
  if (event.type === 'beforeModelCallEvent') host.projection.attachTo(event)
  if (event.type === 'afterModelCallEvent') trace.endAttempt(event)
  if (event.type === 'modelRetryEvent') trace.announceRetry(event)
  if (event.type === 'afterModelCallEvent' && data.retry) event.retry = planFor(event).isRepair = true
  return event
}

/** A hook that was given up may be a guard, so what it was judging stays out of the history. */
export function withhold(event: AgentStreamEvent): void {
  // A cancelled run drops the reply, and makes no further attempt.
  if (event.type === 'afterModelCallEvent') event.retry = true
  if (event.type === 'afterToolCallEvent') event.result = unknownOutcome(event.toolUse.toolUseId)
}

export function writableFields(event: AgentStreamEvent, host: RunHost): object | undefined {
  const raised = raisedOn(event)
  if (raised.length > 0) {
    host.progress.pauseOn(raised, (event as BeforeToolCallEvent).askedId)
    return { pause: true }
  }
  switch (event.type) {
    case 'beforeInvocationEvent':
    case 'beforeModelCallEvent':
    case 'beforeToolsEvent':
      return { cancel: event.cancel }
    case 'beforeToolCallEvent':
      return { cancel: event.cancel, toolUse: { ...event.toolUse }, selectedTool: event.selectedTool }
    case 'afterModelCallEvent':
      return { ...planFor(event), retry: event.retry }
    case 'afterToolCallEvent':
      return { result: event.result, retry: event.retry }
    case 'afterToolsEvent':
      return { endTurn: event.endTurn }
    case 'afterInvocationEvent':
      return event.resume === undefined ? undefined : { resume: host.takeInput(event.resume) }
    default:
      return undefined
  }
}
