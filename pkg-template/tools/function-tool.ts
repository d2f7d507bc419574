import type { JSONSchema, JSONValue } from '../content/index.js'
import * as is from '../options.js'
import { invokeCallback, streamCallback } from './callback.js'
import { noInput } from './schema.js'
import { type InvokableTool, Tool, type ToolContext, type ToolSpec, type ToolStreamGenerator } from './tool.js'

export type FunctionToolCallback = (
  input: unknown,
  toolContext: ToolContext,
) => AsyncGenerator<JSONValue, JSONValue, never> | Promise<JSONValue> | JSONValue

export interface FunctionToolConfig {
  /** 1 to 64 letters, digits, `_` and `-`. */
  name: string
  /** Tells the model what the tool does and when to use it. */
  description: string
  /** Shown to the model, and **not enforced**. Leave it out for a tool that takes no input. */
  inputSchema?: JSONSchema
  /** Does the work. An async generator's yields are streamed as progress, and its return value is the result. */
  callback: FunctionToolCallback
}

/** A tool described by a plain JSON Schema. Its callback gets the model's input unchecked. */
export class FunctionTool extends Tool implements InvokableTool<unknown, JSONValue> {
  readonly name: string
  readonly description: string
  readonly toolSpec: ToolSpec
  readonly #callback: FunctionToolCallback

  constructor(config: FunctionToolConfig) {
    super()
    is.checkOptions('tool', config, {
      name: is.required(is.string),
      description: is.string,
      inputSchema: {
        expects: 'a plain JSON Schema or, with tool(), one whole Zod 4 schema such as z.object({ … })',
        accepts: isPlainSchema,
      },
      callback: is.required(is.function),
    })
    this.name = config.name
    this.description = config.description
    this.toolSpec = { name: this.name, description: this.description, inputSchema: config.inputSchema ?? noInput() }
    this.#callback = config.callback
  }

  stream(toolContext: ToolContext): ToolStreamGenerator {
    const { toolUseId, input } = toolContext.toolUse
    return streamCallback(toolUseId, () => this.#callback(input, toolContext))
  }

  invoke(input: unknown, context?: ToolContext): Promise<JSONValue> {
    return invokeCallback(() => this.#callback(input, context as ToolContext))
  }
}

/** Catches a library's schema, or a bare `{ city: z.string() }`, which would reach the model as its internals. */
function isPlainSchema(schema: unknown): boolean {
  if (!is.isObject(schema)) return false
  const parts = [schema, ...Object.values(schema), ...Object.values(schema.properties ?? {})]
  return !parts.some((part) => is.isObject(part) && typeof part.parse === 'function') && is.json.accepts(schema)
}
