// Results on their way through WebMCP, which carries only text. By custom, that is often the JSON of an MCP result.

import { encodeBase64 } from '../base/base64.js'
import { isObject } from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { ToolResultBlock, ToolResultContent } from '../content/tool-result.js'
import { plainValue } from '../tools/output.js'

const ITEM_TYPES: unknown[] = ['text', 'image', 'audio', 'resource', 'resource_link']
const RESULT_KEYS = ['content', 'structuredContent', 'isError', '_meta']

/** A page's result as an MCP server would give it. Unless it is one through and through, it stays the text that it was. */
export function fromPage(text: string | null): JSONValue {
  // A form with no answer gives null, and a function that returns nothing gives this word.
  if (text === null || text === 'undefined') return {}
  const value = parseObject(text)
  const isMcpResult =
    Array.isArray(value.content) &&
    value.content.length > 0 &&
    value.content.every((item) => isObject(item) && ITEM_TYPES.includes(item.type)) &&
    Object.keys(value).every((key) => RESULT_KEYS.includes(key))
  return isMcpResult ? (value as JSONValue) : { content: [said(text)], isError: value.isError === true }
}

export function forBrowser({ content, status }: ToolResultBlock): object {
  return { content: content.map(toItem), ...(status === 'error' && { isError: true }) }
}

export function failure(text: string): object {
  return { content: [said(text)], isError: true }
}

function toItem(block: ToolResultContent): object {
  if (block.type === 'textBlock') return said(block.text)
  if (block.type === 'jsonBlock') return said(JSON.stringify(plainValue(block)))
  if (block.type === 'imageBlock' && 'bytes' in block.source) {
    const mimeType = `image/${block.format.replace('jpg', 'jpeg')}`
    return { type: 'image', mimeType, data: encodeBase64(block.source.bytes) }
  }
  return said('(A file, which cannot be shown.)')
}

function said(text: string) {
  return { type: 'text', text }
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text))
  } catch {
    return {}
  }
}
