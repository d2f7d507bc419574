import type { Citation, CitationGeneratedContent } from '../content/citations.js'
import { definedFields, type JSONValue } from '../content/json.js'
import type { ImageBlockData } from '../content/media.js'
import type { Role, StopReason } from '../content/message.js'
import type { Metrics, Usage } from '../content/usage.js'

export interface ToolUseStart {
  type: 'toolUseStart'
  name: string
  toolUseId: string
  reasoningSignature?: string
}

export type ContentBlockStart = ToolUseStart

export interface TextDelta {
  type: 'textDelta'
  text: string
}

export interface ToolUseInputDelta {
  type: 'toolUseInputDelta'
  /** A fragment of JSON text. */
  input: string
}

/**
 * A preview of a call that has to be held back until it is whole. It is in no block, and the call may never be made.
 * Only a run that a store or `streamOutput` watches has these.
 */
export interface ToolUseDraftDelta {
  type: 'toolUseDraftDelta'
  toolUseId: string
  name: string
  /** A fragment of JSON text, as the model writes it. */
  input: string
  /** The model puts all of the input under this key. */
  wrapper?: string
  /** The model writes null for a field that it leaves out. */
  hasNulls?: boolean
}

export interface ReasoningContentDelta {
  type: 'reasoningContentDelta'
  text?: string
  signature?: string
  redactedContent?: Uint8Array
}

export interface CitationsDelta {
  type: 'citationsDelta'
  citations: Citation[]
  content: CitationGeneratedContent[]
}

/** An image that the model generated. It comes whole, and is all that its block holds. */
export interface ImageDelta {
  type: 'imageDelta'
  image: ImageBlockData
}

export type ContentBlockDelta =
  TextDelta | ToolUseInputDelta | ToolUseDraftDelta | ReasoningContentDelta | CitationsDelta | ImageDelta

export interface ModelMessageStartEventData {
  type: 'modelMessageStartEvent'
  role: Role
}

export interface ModelContentBlockStartEventData {
  type: 'modelContentBlockStartEvent'
  /** Present when the block is a tool call. */
  start?: ContentBlockStart
}

export interface ModelContentBlockDeltaEventData {
  type: 'modelContentBlockDeltaEvent'
  delta: ContentBlockDelta
}

export interface ModelContentBlockStopEventData {
  type: 'modelContentBlockStopEvent'
}

export interface ModelMessageStopEventData {
  type: 'modelMessageStopEvent'
  stopReason: StopReason
  additionalModelResponseFields?: JSONValue
  /** Where the reply's reasoning came from, so that it is only sent back to a model that accepts it. */
  provenance?: JSONValue
}

export interface ModelMetadataEventData {
  type: 'modelMetadataEvent'
  usage?: Usage
  metrics?: Metrics
  /** The provider's own diagnostics, such as a guardrail's assessment. */
  trace?: unknown
}

export interface RedactInputContent {
  replaceContent: string
}

export interface RedactOutputContent {
  redactedContent?: string
  replaceContent: string
}

export interface ModelRedactionEventData {
  type: 'modelRedactionEvent'
  inputRedaction?: RedactInputContent
  outputRedaction?: RedactOutputContent
}

/** What `Model.stream` yields. Plain objects will do: the classes below are a convenience. */
export type ModelStreamEvent =
  | ModelMessageStartEventData
  | ModelContentBlockStartEventData
  | ModelContentBlockDeltaEventData
  | ModelContentBlockStopEventData
  | ModelMessageStopEventData
  | ModelMetadataEventData
  | ModelRedactionEventData

/** Tells a model's stream events from anything else that has a `type`, such as a content block. */
export function isModelStreamEvent(event: { type: string }): event is ModelStreamEvent {
  switch (event.type) {
    case 'modelContentBlockDeltaEvent':
    case 'modelContentBlockStartEvent':
    case 'modelContentBlockStopEvent':
    case 'modelMessageStartEvent':
    case 'modelMessageStopEvent':
    case 'modelMetadataEvent':
    case 'modelRedactionEvent':
      return true
    default:
      return false
  }
}

/** A reply begins. */
export class ModelMessageStartEvent implements ModelMessageStartEventData {
  readonly type = 'modelMessageStartEvent'
  readonly role: Role

  constructor(data: ModelMessageStartEventData) {
    this.role = data.role
  }
}

/** A block begins. Providers may leave this out for text. */
export class ModelContentBlockStartEvent implements ModelContentBlockStartEventData {
  readonly type = 'modelContentBlockStartEvent'
  declare readonly start?: ContentBlockStart

  constructor(data: ModelContentBlockStartEventData) {
    if (data.start !== undefined) this.start = data.start
  }
}

/** The open block grows. */
export class ModelContentBlockDeltaEvent implements ModelContentBlockDeltaEventData {
  readonly type = 'modelContentBlockDeltaEvent'
  /** Never set, as in Strands: one block is open at a time. */
  declare readonly contentBlockIndex?: number
  readonly delta: ContentBlockDelta

  constructor(data: ModelContentBlockDeltaEventData) {
    this.delta = data.delta
  }
}

/** The open block is complete. */
export class ModelContentBlockStopEvent implements ModelContentBlockStopEventData {
  readonly type: 'modelContentBlockStopEvent'

  constructor(_data: ModelContentBlockStopEventData) {
    this.type = 'modelContentBlockStopEvent'
  }
}

/** The reply is complete. */
export class ModelMessageStopEvent implements ModelMessageStopEventData {
  readonly type = 'modelMessageStopEvent'
  declare readonly stopReason: StopReason
  declare readonly additionalModelResponseFields?: JSONValue
  declare readonly provenance?: JSONValue

  constructor(data: ModelMessageStopEventData) {
    Object.assign(this, definedFields(data, 'stopReason', 'additionalModelResponseFields', 'provenance'))
  }
}

/** What the reply cost. It may come before or after the reply's end. */
export class ModelMetadataEvent implements ModelMetadataEventData {
  readonly type = 'modelMetadataEvent'
  declare readonly usage?: Usage
  declare readonly metrics?: Metrics
  declare readonly trace?: unknown

  constructor(data: ModelMetadataEventData) {
    Object.assign(this, definedFields(data, 'usage', 'metrics', 'trace'))
  }
}

/** A guardrail wants the input, the reply or both replaced in the history. */
export class ModelRedactionEvent implements ModelRedactionEventData {
  readonly type = 'modelRedactionEvent'
  declare readonly inputRedaction?: RedactInputContent
  declare readonly outputRedaction?: RedactOutputContent

  constructor(data: ModelRedactionEventData) {
    Object.assign(this, definedFields(data, 'inputRedaction', 'outputRedaction'))
  }
}
