import * as is from '../base/options.js'
import { randomUuid } from '../base/uuid.js'
import {
  CachePointBlock,
  type CachePointBlockData,
  GuardContentBlock,
  type GuardContentBlockData,
  ReasoningBlock,
  type ReasoningBlockData,
  TextBlock,
  type TextBlockData,
  ToolUseBlock,
  type ToolUseBlockData,
} from './blocks.js'
import { CitationsBlock, type CitationsBlockData } from './citations.js'
import { field, invalid, list } from './fields.js'
import type { JSONValue, MaybeSerialized } from './json.js'
import {
  AudioBlock,
  type AudioBlockData,
  DocumentBlock,
  type DocumentBlockData,
  ImageBlock,
  type ImageBlockData,
  VideoBlock,
  type VideoBlockData,
} from './media.js'
import { type BlockClasses, readBlock } from './read-block.js'
import { ToolResultBlock, type ToolResultBlockData } from './tool-result.js'
import type { Metrics, Usage } from './usage.js'
import { copyMedia, jsonForm } from './written-history.js'

export { toolResultContentFromData } from './tool-result.js'

/** What a guardrail put in place of the user's message. */
export interface Redaction {
  userMessage: string
}

export type Role = 'user' | 'assistant'

/** Why a reply or an invocation ended. Providers may add reasons of their own. */
export type StopReason =
  | 'endTurn'
  | 'toolUse'
  | 'stopSequence'
  | 'maxTokens'
  | 'contentFiltered'
  | 'guardrailIntervened'
  | 'refusal'
  | 'pauseTurn'
  | 'modelContextWindowExceeded'
  | 'cancelled'
  | 'interrupt'
  | 'limitTurns'
  | 'limitTotalTokens'
  | 'limitOutputTokens'
  | (string & {})

/** One part of a message. Narrow it on `type`. */
export type ContentBlock =
  | TextBlock
  | ToolUseBlock
  | ToolResultBlock
  | ReasoningBlock
  | CachePointBlock
  | GuardContentBlock
  | AudioBlock
  | ImageBlock
  | VideoBlock
  | DocumentBlock
  | CitationsBlock

/** A block as plain data: one key, which names its kind. */
export type ContentBlockData =
  | TextBlockData
  | { toolUse: ToolUseBlockData }
  | { toolResult: ToolResultBlockData }
  | { reasoning: ReasoningBlockData }
  | { cachePoint: CachePointBlockData }
  | { guardContent: GuardContentBlockData }
  | { audio: AudioBlockData }
  | { image: ImageBlockData }
  | { video: VideoBlockData }
  | { document: DocumentBlockData }
  | { citations: CitationsBlockData }

const MESSAGE_BLOCKS: BlockClasses<ContentBlock> = {
  text: TextBlock,
  toolUse: ToolUseBlock,
  toolResult: ToolResultBlock,
  reasoning: ReasoningBlock,
  cachePoint: CachePointBlock,
  guardContent: GuardContentBlock,
  audio: AudioBlock,
  image: ImageBlock,
  video: VideoBlock,
  document: DocumentBlock,
  citations: CitationsBlock,
}

/** Builds a block from its JSON form, where bytes may be base64 text. An instance is returned as it is. */
export function contentBlockFromData(
  data: ContentBlockData | MaybeSerialized<ContentBlockData> | ContentBlock,
): ContentBlock {
  return readBlock(data, MESSAGE_BLOCKS, 'a content block')
}

/** Facts about a message that are kept with it and never sent to a model. */
export interface MessageMetadata {
  usage?: Usage
  metrics?: Metrics
  /** Yours to fill. */
  custom?: Record<string, JSONValue>
}

export interface MessageData {
  role: Role
  content: ContentBlockData[]
  trackingId?: string
  metadata?: MessageMetadata
}

/** What the user or the assistant says at one point in a conversation. */
export class Message {
  readonly type = 'message'
  readonly role: Role
  readonly content: ContentBlock[]
  /** A random id that stays with the message through JSON and cloning. */
  readonly trackingId: string
  declare metadata?: MessageMetadata

  constructor(data: { role: Role; content: ContentBlock[]; trackingId?: string; metadata?: MessageMetadata }) {
    field('a message', data, is.object)
    if (data.role !== 'user' && data.role !== 'assistant') {
      throw invalid('role', '"user" or "assistant" (instructions go in the agent\'s "systemPrompt")', data.role)
    }
    this.role = data.role
    this.content = list("a message's content", data.content).map(contentBlockFromData)
    this.trackingId = field('trackingId', data.trackingId || randomUuid(), is.string)
    if (data.metadata) this.metadata = field('metadata', data.metadata, is.object)
  }

  static fromMessageData(data: MessageData): Message {
    // The constructor reads content in either form.
    return new Message(data as unknown as Message)
  }

  static fromJSON(data: MessageData): Message {
    return Message.fromMessageData(data)
  }

  toJSON(): MessageData {
    const content = this.content.map((block) => block.toJSON() as ContentBlockData)
    const data: MessageData = { role: this.role, content, trackingId: this.trackingId }
    if (this.metadata) data.metadata = this.metadata
    return data
  }

  /** A deep copy with the same `trackingId`. */
  clone(): Message {
    return copyMessage(this)
  }
}

/** A deep copy by way of JSON, but for the bytes of media, which are copied as they are. */
export function copyMessage(message: Message): Message {
  const copy = Message.fromJSON(JSON.parse(JSON.stringify(jsonForm(message, () => ''))))
  copyMedia(message, copy)
  return copy
}

export type SystemContentBlock = TextBlock | CachePointBlock | GuardContentBlock
export type SystemContentBlockData =
  TextBlockData | { cachePoint: CachePointBlockData } | { guardContent: GuardContentBlockData }

/** A model's standing instructions. Use blocks to place cache points or guarded content. */
export type SystemPrompt = string | SystemContentBlock[]
export type SystemPromptData = string | SystemContentBlockData[]

const SYSTEM_BLOCKS: BlockClasses<SystemContentBlock> = {
  text: TextBlock,
  cachePoint: CachePointBlock,
  guardContent: GuardContentBlock,
}

export function systemPromptFromData(data: SystemPromptData | SystemPrompt): SystemPrompt {
  if (typeof data === 'string') return data
  if (!Array.isArray(data)) throw invalid('systemPrompt', 'a string or an array of blocks', data)
  return data.map((block) => readBlock(block, SYSTEM_BLOCKS, 'a block in systemPrompt'))
}

export function cloneSystemPrompt(prompt: SystemPrompt): SystemPrompt {
  return typeof prompt === 'string' ? prompt : systemPromptFromData(JSON.parse(JSON.stringify(prompt)))
}
