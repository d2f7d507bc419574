import { ToolNotFoundError, ToolValidationError } from '../base/errors.js'
import { describe, isObject } from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { Tool } from './tool.js'

/** @internal */
export const TOOL_NAME = /^[\w-]{1,64}$/

/** The tools of one agent. The agent reads it before each model call, so it may change during a run. */
export class ToolRegistry extends Unproxied {
  #tools = new Map<string, Tool>()

  constructor(tools: Tool[] = []) {
    super()
    this.add(tools)
  }

  /** Adds tools. If one is invalid or its name is taken, throws `ToolValidationError` and adds none. */
  add(tool: Tool | Tool[]): void {
    this.#register([tool].flat(), false)
  }

  /** Like `add`, but a tool replaces any other of the same name. */
  addOrReplace(newTools: Tool[]): void {
    this.#register([newTools].flat(), true)
  }

  /** The tool with exactly this name. */
  get(name: string): Tool | undefined {
    return this.#tools.get(name)
  }

  /** Like `get`, but forgives letter case and `_` for `-`, and throws `ToolNotFoundError`. */
  resolve(name: string): Tool {
    const tool =
      this.get(name) ??
      this.list().find((tool) => dashless(tool.name) === dashless(name)) ??
      this.list().find((tool) => dashless(tool.name).toLowerCase() === dashless(name).toLowerCase())
    if (!tool) throw new ToolNotFoundError(name)
    return tool
  }

  remove(name: string): void {
    this.#tools.delete(name)
  }

  clear(): void {
    this.#tools.clear()
  }

  /** The tools, in the order of adding. */
  list(): Tool[] {
    return [...this.#tools.values()]
  }

  #register(newTools: Tool[], replace: boolean): void {
    const tools = new Map(this.#tools)
    const spellings = new Map([...tools.keys()].map((name) => [dashless(name), name]))
    for (const tool of newTools) {
      checkTool(tool)
      const taken = spellings.get(dashless(tool.name))
      const clashes = taken !== undefined && (taken !== tool.name || !replace)
      if (clashes && tools.get(taken)?.givesWayTo?.(tool)) tools.delete(taken)
      else if (clashes) {
        if (taken === tool.name) throw new ToolValidationError(`Tool with name '${taken}' already registered`)
        throw new ToolValidationError(`Tool names '${taken}' and '${tool.name}' differ only in '-' and '_'`)
      }
      spellings.set(dashless(tool.name), tool.name)
      tools.set(tool.name, tool)
    }
    this.#tools = tools
  }
}

function dashless(name: string): string {
  return name.replaceAll('-', '_')
}

function checkTool(tool: Tool): void {
  if (typeof tool?.stream !== 'function' || !isObject(tool.toolSpec)) {
    throw new ToolValidationError(`A tool must come from tool() or extend Tool, but got ${describe(tool)}`)
  }
  const { name, description } = tool
  if (typeof name !== 'string' || !TOOL_NAME.test(name)) {
    throw new ToolValidationError(
      `A tool's name must be 1 to 64 letters, digits, '_' or '-', but got ${describe(name)}`,
    )
  }
  if (description !== undefined && (typeof description !== 'string' || description === '')) {
    throw new ToolValidationError(`Tool '${name}' needs a description, but got ${describe(description)}`)
  }
}
