import type { JSONValue } from '../content/json.js'
import { isStandardSchema, type SchemaInput, type StandardSchema } from '../contract/schema.js'
import type { InvokableTool } from '../contract/tool.js'
import { FunctionTool, type FunctionToolConfig } from './function-tool.js'
import { ZodTool, type ZodToolConfig } from './zod-tool.js'

/**
 * Makes a tool whose input is parsed, and typed, by a Zod schema or another Standard Schema.
 *
 * @example
 * const weather = tool({
 *   name: 'weather',
 *   description: 'The weather in a city, now.',
 *   inputSchema: z.object({ city: z.string() }),
 *   callback: ({ city }) => lookUp(city),
 * })
 */
export function tool<TInput extends StandardSchema, TReturn = JSONValue>(
  config: ZodToolConfig<TInput, TReturn>,
): InvokableTool<SchemaInput<TInput>, TReturn>
/** Makes a tool from a plain JSON Schema, which is shown to the model and not enforced. */
export function tool(config: FunctionToolConfig): InvokableTool<unknown, JSONValue>
export function tool(
  config: ZodToolConfig<StandardSchema, unknown> | FunctionToolConfig,
): InvokableTool<unknown, unknown> {
  return isStandardSchema(config?.inputSchema)
    ? new ZodTool(config as ZodToolConfig<StandardSchema, unknown>)
    : new FunctionTool(config as FunctionToolConfig)
}
