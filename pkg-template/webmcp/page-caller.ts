// Lists and calls the page's tools for one agent.

import { toError } from '../base/errors.js'
import { warnOnce } from '../base/logging.js'
import { isObject } from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { LocalAgent } from '../contract/agent.js'
import type { Caller, McpCallToolOptions, McpTool } from '../mcp/tool.js'
import { schemaProblem } from '../tools/schema-problem.js'
import { inBothForms, isOfThisWindow, type ListedTool, modelContext } from './model-context.js'
import { isOffered } from './offered.js'
import { fromPage } from './results.js'

export class PageCaller implements Caller {
  readonly #agent: LocalAgent

  constructor(agent: LocalAgent) {
    this.#agent = agent
  }

  /** The tools by name, but for those that the agent offers itself. Of two with one name, a frame's gives way. */
  async list(): Promise<Map<string, ListedTool>> {
    const tools = new Map<string, ListedTool>()
    try {
      for (const tool of (await modelContext()?.getTools()) ?? []) {
        const isWanted = isOfThisWindow(tool) ? !isOffered(this.#agent, tool.name) : !tools.has(tool.name)
        if (isWanted) tools.set(tool.name, tool)
      }
    } catch (error) {
      warnOnce(`The agent goes on without the page's WebMCP tools, since the browser would not list them: ${error}`)
    }
    return tools
  }

  async callTool({ listing }: McpTool, input: JSONValue, { signal }: McpCallToolOptions): Promise<JSONValue> {
    // No browser checks it.
    const problem = isObject(input) ? schemaProblem(listing.inputSchema, input, 'input') : 'input: expected an object'
    if (problem) throw new Error(`The tool did not run. ${problem}`)
    // Looked up afresh: the browser fails a call of a tool that has gone just as it fails one that ran and threw.
    const tool = (await this.list()).get(listing.name)
    const context = modelContext()
    if (!tool || !context) throw new Error('The tool did not run, since the page no longer has it.')
    if (signal?.aborted) throw new Error('The tool did not run, since the call was cancelled.')
    try {
      return fromPage(await context.executeTool(tool, inBothForms(input as object), { signal }))
    } catch (cause) {
      signal?.throwIfAborted()
      throw new Error(`The call failed, and may have done part of its work. ${toError(cause).message}`, { cause })
    }
  }
}
