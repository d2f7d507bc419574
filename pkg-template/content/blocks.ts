import { encodeBase64 } from '../base/base64.js'
import * as is from '../base/options.js'
import { copyTexts, field, toBytes } from './fields.js'
import { definedFields, type JSONValue, type MaybeSerialized, type Serialized } from './json.js'

export interface TextBlockData {
  text: string
}

/** Plain text. */
export class TextBlock implements TextBlockData {
  readonly type = 'textBlock'
  readonly text: string

  constructor(text: string) {
    this.text = field('text', text, is.string)
  }

  toJSON(): TextBlockData {
    return { text: this.text }
  }

  static fromJSON(data: TextBlockData): TextBlock {
    return new TextBlock(data.text)
  }
}

export interface JsonBlockData {
  json: JSONValue
}

/** Structured data in a tool's result. */
export class JsonBlock implements JsonBlockData {
  readonly type = 'jsonBlock'
  readonly json: JSONValue

  constructor(data: JsonBlockData) {
    this.json = field('json', data?.json, is.anything)
  }

  toJSON(): JsonBlockData {
    return { json: this.json }
  }

  static fromJSON(data: JsonBlockData): JsonBlock {
    return new JsonBlock(data)
  }
}

export interface ToolUseBlockData {
  name: string
  /** Pairs the call with its result. */
  toolUseId: string
  input: JSONValue
  /** An opaque token that some models want back with the call. */
  reasoningSignature?: string
}

/** A model's request to run a tool. */
export class ToolUseBlock implements ToolUseBlockData {
  readonly type = 'toolUseBlock'
  readonly name: string
  readonly toolUseId: string
  readonly input: JSONValue
  declare readonly reasoningSignature?: string

  constructor(data: ToolUseBlockData) {
    field('toolUse', data, is.object)
    this.name = field('toolUse.name', data.name, is.string)
    this.toolUseId = field('toolUse.toolUseId', data.toolUseId, is.string)
    this.input = field('toolUse.input', data.input, is.anything)
    copyTexts('toolUse', data, this, 'reasoningSignature')
  }

  toJSON(): { toolUse: ToolUseBlockData } {
    const { name, toolUseId, input, reasoningSignature } = this
    return { toolUse: { name, toolUseId, input, ...(reasoningSignature !== undefined && { reasoningSignature }) } }
  }

  static fromJSON(data: { toolUse: ToolUseBlockData }): ToolUseBlock {
    return new ToolUseBlock(data.toolUse)
  }
}

export interface ReasoningBlockData {
  text?: string
  /** The provider's proof that the text is the model's own. */
  signature?: string
  /** Reasoning that the provider encrypted. */
  redactedContent?: Uint8Array
}

/** What a model thought before it answered. */
export class ReasoningBlock implements ReasoningBlockData {
  readonly type = 'reasoningBlock'
  declare readonly text?: string
  declare readonly signature?: string
  declare readonly redactedContent?: Uint8Array

  constructor(data: MaybeSerialized<ReasoningBlockData>) {
    copyTexts('reasoning', field('reasoning', data, is.object), this, 'text', 'signature')
    if (data.redactedContent !== undefined) {
      this.redactedContent = toBytes('reasoning.redactedContent', data.redactedContent)
    }
  }

  toJSON(): { reasoning: Serialized<ReasoningBlockData> } {
    const reasoning: Serialized<ReasoningBlockData> = definedFields(this as ReasoningBlock, 'text', 'signature')
    if (this.redactedContent) reasoning.redactedContent = encodeBase64(this.redactedContent)
    return { reasoning }
  }

  static fromJSON(data: { reasoning: MaybeSerialized<ReasoningBlockData> }): ReasoningBlock {
    return new ReasoningBlock(data.reasoning)
  }
}

export interface CachePointBlockData {
  cacheType: 'default'
  /** How long the provider keeps the entry, such as `'5m'` or `'1h'`. */
  ttl?: string
}

/** Asks the provider to cache the prompt up to this point. */
export class CachePointBlock implements CachePointBlockData {
  readonly type = 'cachePointBlock'
  readonly cacheType: 'default'
  declare readonly ttl?: string

  constructor(data: CachePointBlockData) {
    this.cacheType = field('cachePoint.cacheType', data?.cacheType, is.string)
    copyTexts('cachePoint', data, this, 'ttl')
  }

  toJSON(): { cachePoint: CachePointBlockData } {
    return { cachePoint: { cacheType: this.cacheType, ...(this.ttl !== undefined && { ttl: this.ttl }) } }
  }

  static fromJSON(data: { cachePoint: CachePointBlockData }): CachePointBlock {
    return new CachePointBlock(data.cachePoint)
  }
}

export type GuardQualifier = 'grounding_source' | 'query' | 'guard_content'
export type GuardImageFormat = 'png' | 'jpeg'
export type GuardImageSource = { bytes: Uint8Array }

export interface GuardContentText {
  qualifiers: GuardQualifier[]
  text: string
}

export interface GuardContentImage {
  format: GuardImageFormat
  source: GuardImageSource
}

/** Exactly one of the two is set. */
export interface GuardContentBlockData {
  text?: GuardContentText
  image?: GuardContentImage
}

/** Content for a Bedrock guardrail to assess. */
export class GuardContentBlock implements GuardContentBlockData {
  readonly type = 'guardContentBlock'
  declare readonly text?: GuardContentText
  declare readonly image?: GuardContentImage

  constructor(data: MaybeSerialized<GuardContentBlockData>) {
    const { text, image } = field('guardContent', data, is.object)
    if (!text === !image) throw new TypeError('Invalid content: guardContent must have one of "text" and "image"')
    if (text) {
      field('guardContent.text.text', text.text, is.string)
      this.text = text
    }
    if (image) {
      this.image = {
        format: field('guardContent.image.format', image.format, is.text),
        source: { bytes: toBytes('guardContent.image.source.bytes', image.source?.bytes) },
      }
    }
  }

  toJSON(): { guardContent: Serialized<GuardContentBlockData> } {
    const { text, image } = this
    return {
      guardContent: {
        ...(text && { text }),
        ...(image && { image: { format: image.format, source: { bytes: encodeBase64(image.source.bytes) } } }),
      },
    }
  }

  static fromJSON(data: { guardContent: MaybeSerialized<GuardContentBlockData> }): GuardContentBlock {
    return new GuardContentBlock(data.guardContent)
  }
}
