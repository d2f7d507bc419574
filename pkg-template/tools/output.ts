// A call's result and progress as the plain values that its callback gave, for a page to draw.

import { copyJson, type JSONValue } from '../content/json.js'
import type { CallMarks } from '../content/marks.js'
import type { ToolResultBlock, ToolResultContent } from '../content/tool-result.js'
import { StreamEvent } from '../contract/event-base.js'
import type { ToolStreamUpdateEvent } from '../contract/events.js'
import { NOTE } from './call-marker.js'

/** Undefined for an error, and for media. Several blocks give a list. It reads a stored result as it does a fresh one. */
export function outputOf({ status, content }: ToolResultBlock, marks: CallMarks): JSONValue | undefined {
  if (status !== 'success') return undefined
  const last = content.at(-1)
  const hasNote = (marks.edited || marks.reason) && last?.type === 'textBlock' && last.text.startsWith(NOTE)
  const values = (hasNote ? content.slice(0, -1) : content).map((block) => plainValue(block, marks.returned))
  if (values.length === 0 || values.includes(undefined)) return undefined
  return values.length > 1 || marks.returned === 'array' ? (values as JSONValue[]) : values[0]
}

export function plainValue(block: ToolResultContent, returned?: CallMarks['returned']): JSONValue | undefined {
  const spelledBlock = returned === 'object' || returned === 'array'
  if (block.type === 'jsonBlock') {
    if (spelledBlock) return { json: block.json }
    const { $value, ...rest } = Object(block.json)
    return Array.isArray($value) && Object.keys(rest).length === 0 ? $value : block.json
  }
  if (block.type !== 'textBlock') return undefined
  const { text } = block
  if (spelledBlock) return { text }
  // The history may have been shortened or redacted since the mark was made.
  if (returned === 'number' && String(Number(text)) === text) return Number(text)
  if (returned === 'boolean' && /^(true|false)$/.test(text)) return text === 'true'
  return text === 'null' && !returned ? null : text
}

/** A copy of what the tool yielded. Undefined for a child agent's event, and for what JSON cannot hold. */
export function progressOf({ event }: ToolStreamUpdateEvent): JSONValue | undefined {
  if (event.data === undefined || event.data instanceof StreamEvent) return undefined
  try {
    return copyJson(event.data)
  } catch {
    return undefined
  }
}
