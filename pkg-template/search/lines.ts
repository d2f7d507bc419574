// Parts of a stored text, by pattern or by line, for a model that has seen only some of it.
import { cut } from '../base/cut.js'
import type { StandardSchema } from '../contract/schema.js'
import { objectOf, type Shape, schemaOf } from '../tools/shape.js'

export interface LineQuery {
  pattern?: string
  line_range?: { start: number; end: number }
  context_lines?: number
}

/** A longer line counts as several, so that minified text can be read in parts too. */
const LINE = /[^\n]{1,500}\n?|\n/gu

/** How much of the next part of a long line a match may reach into. */
const OVERLAP = 100

/** Each multiplies the work by a line's length, and a third would take a minute on one line. */
const MOST_REPEATS = 2
/** Repeats, optional parts and groups of choices together. */
const MOST_BRANCHINGS = 3
const PATIENCE_MS = 1000

const SYNTAX = /[\\^$.*+?()[{|]/

/** A repeated class, and the plain character that has to follow it, as in `\d+-`. */
const REPEAT_BEFORE_CHARACTER = /(\\[dws]|\[(?:\\.|[^\]\\])*\])[*+](?=(\\\W|[^\\^$.*+?()[{|])(?![*?{]))/gi

/** The input of a tool that fetches a stored text, or a part of it. */
export function retrievalSchema(): StandardSchema<LineQuery & { reference: string }> {
  const line: Shape = { type: 'integer', minimum: 1 }
  const properties: Record<string, Shape> = {
    reference: { type: 'string' },
    pattern: { type: 'string', description: 'Text, or a simple regular expression, in any letter case.' },
    line_range: objectOf({ start: line, end: line }, 'start', 'end'),
    context_lines: { type: 'integer', minimum: 0, description: 'Lines around each match. The default is 5.' },
  }
  return schemaOf(objectOf(properties, 'reference'))
}

/** Numbered lines, of about `maxLength` characters at most. */
export function searchLines(text: string, query: LineQuery, maxLength: number): string {
  const { pattern, line_range: range, context_lines: around = 5 } = query
  const parts = text.replaceAll('\r\n', '\n').match(LINE) ?? ['']
  const { start, end: asked } = range ?? { start: 1, end: pattern ? parts.length : Math.max(around, 1) }
  const end = Math.min(asked, parts.length)
  if (start > end) throw new Error(`There are no lines from ${start} to ${asked}. The text has ${parts.length}`)

  const span = Array.from({ length: end - start + 1 }, (_, index) => start + index)
  const matches = new Set(pattern ? span.filter(matcher(pattern, parts)) : [])
  if (pattern && matches.size === 0) {
    const isPlain = SYNTAX.test(pattern) && !safeExpression(pattern)
    const how = isPlain ? ' as plain text. Only a simple pattern is taken as a regular expression' : ''
    return `None of lines ${start}-${end} matches ${JSON.stringify(pattern)}${how}`
  }

  const shown = pattern ? near(matches, around, start, end) : span
  let output = `[Lines ${start}-${end} of ${parts.length}${pattern ? `, of which ${matches.size} match` : ''}]\n`
  for (const [index, number] of shown.entries()) {
    if (index > 0 && output.length >= maxLength) return `${output}\n[There is more, from line ${number}]`
    const gap = index > 0 && shown[index - 1] !== number - 1 ? '\n…' : ''
    output += `${gap}\n${matches.has(number) ? '>' : ' '} ${number}| ${parts[number - 1]?.replace('\n', '')}`
  }
  return output
}

function near(matches: Set<number>, around: number, start: number, end: number): number[] {
  const numbers: number[] = []
  for (const match of matches) {
    const first = Math.max(match - around, (numbers.at(-1) ?? start - 1) + 1)
    for (let number = first; number <= Math.min(match + around, end); number++) numbers.push(number)
  }
  return numbers
}

function matcher(pattern: string, parts: string[]): (number: number) => boolean {
  const expression = safeExpression(pattern)
  const typed = pattern.toLowerCase()
  const deadline = Date.now() + PATIENCE_MS
  return (number) => {
    if (expression && Date.now() > deadline) throw new Error('The search took too long. Use a simpler pattern')
    const part = parts[number - 1] as string
    const line = (part.endsWith('\n') ? part : part + cut(parts[number] ?? '', OVERLAP)).replace('\n', '')
    return line.toLowerCase().includes(typed) || !!expression?.test(line)
  }
}

/** Nothing can stop a regular expression that has begun, so one that could freeze the page is taken as plain text. */
function safeExpression(pattern: string): RegExp | undefined {
  // At either end, `.*` changes only the time that it takes.
  const source = pattern.replace(/^\.\*(?!\?)|(?<!\\)\.\*$/g, '')
  try {
    return SYNTAX.test(pattern) && !isSlow(source) ? new RegExp(source, 'i') : undefined
  } catch {
    return undefined
  }
}

function isSlow(source: string): boolean {
  // Repeats that can each end at only one place add up, so together they count as one. A `#` marks them.
  const bare = source
    .replace(REPEAT_BEFORE_CHARACTER, (repeat, kind, next) => (new RegExp(kind, 'i').test(next.at(-1)) ? repeat : '#'))
    .replace(/(\\.|\[(?:\\.|[^\]\\])*\])(\{\d+\})?|\(\?/g, '_')
  const hasTooMany = (choice: string) => {
    const count = (kind: RegExp) => (choice.match(kind)?.length ?? 0) + Number(choice.includes('#'))
    return count(/[*+{]/g) > MOST_REPEATS || count(/[*+{?]\??|\|(?=[^|]*?\))/g) > MOST_BRANCHINGS
  }
  return /\)[*+{]/.test(bare) || (bare.includes(')') ? [bare] : bare.split('|')).some(hasTooMany)
}
