import * as is from '../base/options.js'
import { JsonBlock, type JsonBlockData, TextBlock, type TextBlockData } from './blocks.js'
import { field, list } from './fields.js'
import type { MaybeSerialized } from './json.js'
import {
  DocumentBlock,
  type DocumentBlockData,
  ImageBlock,
  type ImageBlockData,
  VideoBlock,
  type VideoBlockData,
} from './media.js'
import { type BlockClasses, readBlock } from './read-block.js'

export type ToolResultStatus = 'success' | 'error'
export type ToolResultContent = TextBlock | JsonBlock | ImageBlock | VideoBlock | DocumentBlock
export type ToolResultContentData =
  | TextBlockData
  | JsonBlockData
  | { image: ImageBlockData }
  | { video: VideoBlockData }
  | { document: DocumentBlockData }

export interface ToolResultBlockData {
  toolUseId: string
  status: ToolResultStatus
  content: ToolResultContentData[]
  error?: Error
}

const RESULT_BLOCKS: BlockClasses<ToolResultContent> = {
  text: TextBlock,
  json: JsonBlock,
  image: ImageBlock,
  video: VideoBlock,
  document: DocumentBlock,
}

/** Builds one block of a tool's result from its JSON form. An instance is returned as it is. */
export function toolResultContentFromData(
  data: MaybeSerialized<ToolResultContentData> | ToolResultContent,
): ToolResultContent {
  return readBlock(data, RESULT_BLOCKS, 'a block in a tool result')
}

/** What came of a tool call. */
export class ToolResultBlock {
  readonly type = 'toolResultBlock'
  readonly toolUseId: string
  readonly status: ToolResultStatus
  readonly content: ToolResultContent[]
  /** What the tool threw. It is neither serialised nor shown to the model. */
  declare readonly error?: Error

  constructor(data: { toolUseId: string; status: ToolResultStatus; content: ToolResultContent[]; error?: Error }) {
    this.toolUseId = field('toolResult.toolUseId', data?.toolUseId, is.string)
    this.status = field('toolResult.status', data.status, is.oneOf('success', 'error'))
    this.content = list('toolResult.content', data.content).map(toolResultContentFromData)
    if (data.error !== undefined) this.error = data.error
  }

  toJSON(): { toolResult: ToolResultBlockData } {
    const content = this.content.map((block) => block.toJSON() as ToolResultContentData)
    return { toolResult: { toolUseId: this.toolUseId, status: this.status, content } }
  }

  static fromJSON(data: { toolResult: ToolResultBlockData }): ToolResultBlock {
    // The constructor reads content in either form.
    return new ToolResultBlock(data.toolResult as unknown as ToolResultBlock)
  }
}
