import type { Usage } from '../../content/usage.js'

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/g

/** Deeper JSON is indented no further, or its text would grow with the square of its depth. */
const DEEPEST = 16

export function duration(ms: number): string {
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`
}

export function tokens({ inputTokens, outputTokens }: Usage): string {
  return `${inputTokens.toLocaleString('en')} in, ${outputTokens.toLocaleString('en')} out`
}

/** JSON on one line is laid out, with its numbers and the order of its keys as they were. Other text stays as it is. */
export function laidOut(text: string): string {
  if (!/^[{[][^\n]*$/.test(text)) return text
  try {
    JSON.parse(text)
  } catch {
    return text
  }
  let depth = 0
  const newLine = () => `\n${'  '.repeat(Math.min(depth, DEEPEST))}`
  return text.replace(JSON_TOKEN, (token) => {
    if (token === '{' || token === '[') depth++
    if (token === '}' || token === ']') depth--
    if (token.length > 1) return token
    return token === ':' ? ': ' : '}]'.includes(token) ? newLine() + token : token + newLine()
  })
}
