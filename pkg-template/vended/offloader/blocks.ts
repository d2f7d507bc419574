// A result's blocks as stored entries, and back.
import type { JSONValue } from '../../content/json.js'
import {
  DocumentBlock,
  type DocumentFormat,
  ImageBlock,
  type ImageFormat,
  VideoBlock,
  type VideoFormat,
} from '../../content/media.js'
import type { ToolResultContent } from '../../content/tool-result.js'
import type { Stored } from './storage.js'

const TEXT = /^text\/|^application\/(json|xml|csv|html|txt|md)$/

/** Undefined for media. */
export function textOf(block: ToolResultContent): string | undefined {
  if (block.type === 'jsonBlock') return JSON.stringify(block.json, null, 2)
  if (block.type === 'textBlock') return block.text
  if ('text' in block.source) return block.source.text
  return 'content' in block.source ? block.source.content.map(({ text }) => text).join('\n') : undefined
}

/** Undefined for a block that only points to its content. */
export function toStored(block: ToolResultContent): Stored | undefined {
  const text = textOf(block)
  if (text !== undefined) {
    const contentType = block.type === 'jsonBlock' ? 'application/json' : 'text/plain'
    return { contentType, content: new TextEncoder().encode(text) }
  }
  if (!('source' in block && 'bytes' in block.source)) return undefined
  const kind = block.type === 'documentBlock' ? 'application' : block.type.replace('Block', '')
  return { contentType: `${kind}/${block.format}`, content: block.source.bytes }
}

/** Undefined if it is not text. */
export function storedText({ contentType, content }: Stored): string | undefined {
  return TEXT.test(contentType) ? new TextDecoder().decode(content) : undefined
}

/** As a tool's return value. */
export function fromStored(stored: Stored, reference: string): JSONValue | ToolResultContent {
  const text = storedText(stored)
  if (text !== undefined) return stored.contentType === 'application/json' ? jsonOrText(text) : text
  const [kind, format] = stored.contentType.split('/')
  const source = { bytes: stored.content }
  if (kind === 'image') return new ImageBlock({ format: format as ImageFormat, source })
  if (kind === 'video') return new VideoBlock({ format: format as VideoFormat, source })
  return new DocumentBlock({ name: reference, format: format as DocumentFormat, source })
}

/** A document may claim to be JSON and not be. */
function jsonOrText(text: string): JSONValue {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}
