import type { JSONSchema, JSONValue } from './json.js'

/** What a model is told about a tool. */
export interface ToolSpec {
  name: string
  description: string
  inputSchema?: JSONSchema
  outputSchema?: JSONSchema
  annotations?: Record<string, JSONValue | undefined>
}

/** Whether the model may call a tool (`auto`), must call one (`any`), or must call the named one. */
export type ToolChoice = { auto: Record<string, never> } | { any: Record<string, never> } | { tool: { name: string } }
