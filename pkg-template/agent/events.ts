// Builds the events that Rust describes, and reads their writable fields back.
import type { ContentBlock } from '../content/index.js'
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
  ContentBlockEvent,
  MessageAddedEvent,
  ModelMessageEvent,
  ModelRetryEvent,
  ModelStreamUpdateEvent,
  ToolResultEvent,
  ToolStreamUpdateEvent,
} from '../hooks/events.js'
import type { ReplyItem } from '../models/reply.js'
import { isModelStreamEvent } from '../models/stream-events.js'
import { planFor } from '../retry/plan.js'
import type { RunHost } from './host.js'
import { toMessages } from './input.js'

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
  toolStreamUpdate: ToolStreamUpdateEvent,
  afterToolCall: AfterToolCallEvent,
  toolResult: ToolResultEvent,
  afterTools: AfterToolsEvent,
  agentResult: AgentResultEvent,
}

export interface DescribedEvent {
  type: keyof typeof EVENT_CLASSES
  data: { retry?: boolean }
}

export function buildEvent({ type, data }: DescribedEvent, { agent, invocationState }: RunHost): AgentStreamEvent {
  const event = new EVENT_CLASSES[type]({ ...data, agent, invocationState, model: agent.model } as never)
  return data.retry ? Object.assign(event, { retry: true }) : event
}

export function buildUpdate(item: ReplyItem, { agent, invocationState }: RunHost): AgentStreamEvent {
  return isModelStreamEvent(item)
    ? new ModelStreamUpdateEvent({ agent, invocationState, event: item })
    : new ContentBlockEvent({ agent, invocationState, contentBlock: item as ContentBlock })
}

export function writableFields(event: AgentStreamEvent): object | undefined {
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
      return event.resume === undefined ? undefined : { resume: toMessages(event.resume) }
    default:
      return undefined
  }
}
