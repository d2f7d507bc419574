// Turns anything into text of a bounded length.
import type { ContentBlock } from '../content/message.js'
import type { ToolResultContent } from '../content/tool-result.js'

/** Takes keys out of a text. */
export type Clean = (text: string) => string

/** In characters. */
const LONGEST_TEXT = 100_000

/** Longer than any key. It is cleaned with the rest and then dropped, so that a cut leaves no half of one. */
const MARGIN = 4000

const MEDIA = /^(data:[^,]*,)?[A-Za-z\d+/]{1024}/

/** A text that grows without limit, of which only the start and the end are held. */
export class ClippedText {
  readonly #half: number
  #start = ''
  #end = ''
  #length = 0

  constructor(longest = LONGEST_TEXT) {
    this.#half = longest / 2
  }

  add(piece: string): this {
    const room = this.#half + MARGIN - this.#start.length
    this.#length += piece.length
    if (room > 0) this.#start += piece.slice(0, room)
    if (piece.length > room) this.#end += piece.slice(room)
    if (this.#end.length > 2 * (this.#half + MARGIN)) this.#end = this.#end.slice(-this.#half - MARGIN)
    return this
  }

  read(clean: Clean): string {
    const half = this.#half
    const isWhole = this.#length === this.#start.length + this.#end.length
    const start = isWhole ? clean(this.#start + this.#end) : clean(this.#start).slice(0, -MARGIN)
    const end = isWhole ? start : clean(this.#end.slice(-half - MARGIN)).slice(MARGIN)
    const gap = `[… the middle of ${this.#length} characters is left out …]`
    const fits = isWhole && start.length <= 2 * half
    // A copy, since a slice keeps all of the text that it was cut from.
    return structuredClone(fits ? start : start.slice(0, half - gap.length) + gap + end.slice(-half))
  }
}

/** A string as it is, and anything else as JSON with its media shortened. */
export function asText(value: unknown): string {
  if (typeof value === 'string') return value
  try {
    return JSON.stringify(value, shorten) ?? String(value)
  } catch {
    return '[a value that JSON cannot hold]'
  }
}

function shorten(_key: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`
  const isMedia = typeof value === 'string' && MEDIA.test(value)
  return isMedia ? `${value.slice(0, 8)}[… ${value.length} characters in all]` : value
}

export function contentAsText(blocks: readonly (ContentBlock | ToolResultContent)[]): string {
  const lines = blocks.flatMap((block) => {
    if (block.type === 'reasoningBlock') return []
    if (block.type === 'toolUseBlock') return `→ ${block.name} ${asText(block.input)}`
    if (block.type === 'jsonBlock') return asText(block.json)
    return block.type === 'textBlock' ? block.text : asText(block)
  })
  return lines.join('\n')
}
