import * as is from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { Tool } from '../contract/tool.js'
import { FunctionTool } from '../tools/function-tool.js'
import { readInput } from '../tools/own-input.js'
import type { Stash } from './stash.js'

export const RETRIEVAL_TOOL = 'retrieve_context'

/** About 10,000 tokens. */
const MAX_CHARS = 40_000

interface Request {
  reference: string
  pattern?: string
  line_range?: { start: number; end: number }
  context_lines?: number
}

export function retrievalTool(stash: () => Stash | undefined): Tool {
  const line = { type: 'integer', minimum: 1 } as const
  return new FunctionTool({
    name: RETRIEVAL_TOOL,
    description:
      'Fetches the original of something that was shortened in this conversation, by the reference left in its place. ' +
      'Give a pattern or a range of lines to get only a part.',
    inputSchema: {
      type: 'object',
      properties: {
        reference: { type: 'string' },
        pattern: { type: 'string', description: 'Plain text to look for, in any case. Put | between alternatives.' },
        line_range: { type: 'object', properties: { start: line, end: line }, required: ['start', 'end'] },
        context_lines: { type: 'integer', minimum: 0, description: 'Lines around each match. The default is 5.' },
      },
      required: ['reference'],
      additionalProperties: false,
    },
    idempotent: true,
    async callback(input) {
      const request = readInput<Request>(RETRIEVAL_TOOL, input, {
        reference: is.required(is.text),
        pattern: is.string,
        line_range: is.shape({ start: is.positiveInteger, end: is.positiveInteger }, ['start', 'end']),
        context_lines: is.count,
      })
      const found = await stash()?.retrieve(request.reference)
      if (!found) throw new Error(`Nothing is kept under "${request.reference}".`)
      const data = found.data as { text?: string; json?: JSONValue }
      const text = 'json' in data ? JSON.stringify(data.json, null, 2) : data.text
      if (text === undefined) return data as JSONValue
      const part = request.pattern || request.line_range ? linesOf(text, request) : text
      if (part.length <= MAX_CHARS) return part
      return `${part.slice(0, MAX_CHARS).replace(/[\ud800-\udbff]$/, '')}\n\n[There is more. Narrow it with pattern or line_range.]`
    },
  })
}

/** A long line counts as several, so that any part of a text with no breaks can be reached. */
const LINE = /[^\n]{1,2000}\n?|\n/gu

/** The pattern is no regular expression: the model writes it, and a slow one would freeze the page. */
function linesOf(text: string, { pattern, line_range: range, context_lines: around = 5 }: Request): string {
  const all = text.match(LINE) ?? []
  const first = range?.start ?? 1
  const lines = all.slice(first - 1, range?.end)
  const words = pattern?.toLowerCase().split('|').filter(Boolean)
  const shown = new Set<number>()
  let next = 0
  for (const [index, line] of lines.entries()) {
    // A match may reach into the next part of a long line.
    const searched = (line.endsWith('\n') ? line : line + (all[first + index] ?? '')).toLowerCase()
    const startsHere = (word: string) => searched.slice(0, line.length + word.length - 1).includes(word)
    if (words && !words.some(startsHere)) continue
    for (next = Math.max(next, index - around); next <= index + around && next < lines.length; next++) shown.add(next)
  }
  const numbered = [...shown].map((index) => `${first + index}: ${lines[index]?.trimEnd()}`)
  return [`[${shown.size} of ${all.length} lines]`, ...numbered].join('\n')
}
