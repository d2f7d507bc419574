import { cut } from '../base/cut.js'
import type { JSONValue } from '../content/json.js'
import type { Tool } from '../contract/tool.js'
import { retrievalSchema, searchLines } from '../search/lines.js'
import { ZodTool } from '../tools/zod-tool.js'
import type { Stash } from './stash.js'

export const RETRIEVAL_TOOL = 'retrieve_context'

/** About 10,000 tokens. */
const MAX_CHARS = 40_000

export function retrievalTool(stash: () => Stash | undefined): Tool {
  return new ZodTool({
    name: RETRIEVAL_TOOL,
    description:
      'Fetches the original of something that was shortened in this conversation, by the reference left in its place. ' +
      'Give a pattern or a range of lines to get only a part.',
    inputSchema: retrievalSchema(),
    idempotent: true,
    async callback({ reference, ...query }) {
      const found = reference && (await stash()?.retrieve(reference))
      if (!found) throw new Error(`Nothing is kept under "${reference}".`)
      const data = found.data as { text?: string; json?: JSONValue }
      const text = 'json' in data ? JSON.stringify(data.json, null, 2) : data.text
      if (text === undefined) return data as JSONValue
      if (query.pattern || query.line_range) return searchLines(text, query, MAX_CHARS)
      if (text.length <= MAX_CHARS) return text
      return `${cut(text, MAX_CHARS)}\n\n[There is more. Narrow it with pattern or line_range.]`
    },
  })
}
