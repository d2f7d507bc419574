// Parts of a stored text, by pattern or by line.
import { cut } from '../cut.js'

export interface Query {
  pattern?: string
  line_range?: { start: number; end: number }
  context_lines?: number
}

/** A longer line counts as several, so that minified text can be read in parts too. */
const LINE = /[^\n]{1,500}\n?|\n/gu

/** How much of the next part of a long line a match may reach into. */
const OVERLAP = 100

const MOST_REPEATS = 3
const PATIENCE_MS = 1000

/** Numbered lines, of about `maxLength` characters at most. */
export function search(text: string, query: Query, maxLength: number): string {
  const { pattern, line_range: range, context_lines: around = 5 } = query
  const parts = text.replaceAll('\r\n', '\n').match(LINE) ?? ['']
  const { start, end: asked } = range ?? { start: 1, end: pattern ? parts.length : Math.max(around, 1) }
  const end = Math.min(asked, parts.length)
  if (start > end) throw new Error(`There are no lines from ${start} to ${asked}. The text has ${parts.length}`)

  const span = Array.from({ length: end - start + 1 }, (_, index) => start + index)
  const matches = new Set(pattern ? span.filter(matcher(pattern, parts)) : [])
  if (pattern && matches.size === 0) {
    const how = safeExpression(pattern) ? '' : ' as plain text. Only a simple pattern is taken as a regular expression'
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
  const deadline = Date.now() + PATIENCE_MS
  return (number) => {
    if (expression && Date.now() > deadline) throw new Error('The search took too long. Use a simpler pattern')
    const part = parts[number - 1] as string
    const line = (part.endsWith('\n') ? part : part + cut(parts[number] ?? '', OVERLAP)).replace('\n', '')
    return expression ? expression.test(line) : line.includes(pattern)
  }
}

/** Nothing can stop a regular expression that has begun, so one that could freeze the page is taken as plain text. */
function safeExpression(pattern: string): RegExp | undefined {
  const bare = pattern.replace(/\\.|\[[^\]]*\]|\(\?/g, '_')
  const choices = bare.includes(')') ? [bare] : bare.split('|')
  const isSlow =
    /\)[*+{]/.test(bare) || choices.some((choice) => choice.split(/[*+{?]\??|\|(?=[^|]*?\))/).length > MOST_REPEATS + 1)
  try {
    return isSlow || !/[\\^$.*+?()[{|]/.test(pattern) ? undefined : new RegExp(pattern)
  } catch {
    return undefined
  }
}
