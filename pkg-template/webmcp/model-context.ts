// `document.modelContext`, as far as Belay uses it. TypeScript's DOM types do not have it yet.

import { copyJson } from '../content/json.js'

/** From Chrome 160 it is a class instance, so its fields are read one by one, and it is handed back as it came. */
export interface ListedTool {
  readonly name: string
  readonly source?: unknown
  /** What `source` was called before Chrome 160. */
  readonly window?: unknown
}

interface Registration {
  name: string
  description: string
  inputSchema: object | undefined
  annotations: object
  /** The polyfill gives no options. */
  execute(input: unknown, options?: { signal?: AbortSignal }): Promise<unknown>
}

export interface ModelContext extends EventTarget {
  registerTool(tool: Registration, options: { signal: AbortSignal }): Promise<void>
  getTools(): Promise<ListedTool[]>
  executeTool(tool: ListedTool, input: object, options: { signal: AbortSignal | undefined }): Promise<string | null>
  /** From Chrome 160. */
  waitForToolsUntil?(registered: Promise<unknown>): void
}

/** Asked for each time, since a polyfill may load late. */
export function modelContext(): ModelContext | undefined {
  return (globalThis.document as { modelContext?: ModelContext } | undefined)?.modelContext
}

/** False for a frame's tool. */
export function isOfThisWindow(tool: ListedTool): boolean {
  return (tool.source ?? tool.window) === globalThis
}

/**
 * Chromium takes input as an object, and the polyfill as JSON text. This is an object whose text is its JSON, so both
 * take it. Trying one form and then the other could run a tool twice: the wrong form fails as a tool that threw does.
 */
export function inBothForms(input: object): object {
  return Object.defineProperty(copyJson(input) as object, Symbol.toPrimitive, { value: () => JSON.stringify(input) })
}
