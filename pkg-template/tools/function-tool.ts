import * as is from '../base/options.js'
import type { JSONSchema, JSONValue } from '../content/json.js'
import type { ToolSpec } from '../content/tool-spec.js'
import { noInput } from '../contract/schema.js'
import { type InvokableTool, Tool, type ToolContext, type ToolStreamGenerator } from '../contract/tool.js'
import { type CallbackOptions, callbackRules, invokeCallback, setTraits, streamCallback } from './callback.js'

export type FunctionToolCallback = (
  input: unknown,
  toolContext: ToolContext,
) => AsyncGenerator<JSONValue, JSONValue, never> | Promise<JSONValue> | JSONValue

export interface FunctionToolConfig extends CallbackOptions {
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
  readonly #timeoutMs: number | undefined

  constructor(config: FunctionToolConfig) {
    super()
    is.checkOptions('tool', config, {
      ...callbackRules,
      inputSchema: {
        expects: 'a plain JSON Schema or, with tool(), one whole Zod 4 schema such as z.object({ … })',
        accepts: isPlainSchema,
      },
    })
    this.name = config.name
    this.description = config.description
    this.toolSpec = { name: this.name, description: this.description, inputSchema: config.inputSchema ?? noInput() }
    this.#callback = config.callback
    this.#timeoutMs = config.timeoutMs
    setTraits(this, config)
  }

  stream(toolContext: ToolContext): ToolStreamGenerator {
    return streamCallback(this.#callWith(toolContext.toolUse.input), toolContext, this.#timeoutMs)
  }

  invoke(input: unknown, context?: ToolContext): Promise<JSONValue> {
    return invokeCallback(this.#callWith(input), context, this.#timeoutMs)
  }

  #callWith(input: unknown) {
    return (context: ToolContext | undefined) => this.#callback(input, context as ToolContext)
  }
}

/** Catches a library's schema, or a bare `{ city: z.string() }`, which would reach the model as its internals. */
function isPlainSchema(schema: unknown): boolean {
  if (!is.isObject(schema)) return false
  const parts = [schema, ...Object.values(schema), ...Object.values(schema.properties ?? {})]
  return !parts.some((part) => is.isObject(part) && typeof part.parse === 'function') && is.json.accepts(schema)
}
