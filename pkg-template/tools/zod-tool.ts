import { CancelledError } from '../base/errors.js'
import * as is from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { ToolSpec } from '../content/tool-spec.js'
import {
  isStandardSchema,
  noInput,
  parse,
  type SchemaInput,
  type SchemaOutput,
  type StandardSchema,
  toJsonSchema,
} from '../contract/schema.js'
import { type InvokableTool, Tool, type ToolContext, type ToolStreamGenerator } from '../contract/tool.js'
import { type CallbackOptions, callbackRules, invokeCallback, setTraits, streamCallback } from './callback.js'

export interface ZodToolConfig<TInput extends StandardSchema | undefined, TReturn = JSONValue>
  extends CallbackOptions<SchemaOutput<TInput>> {
  /** 1 to 64 letters, digits, `_` and `-`. */
  name: string
  /** Tells the model what the tool does and when to use it. An agent refuses a tool without one. */
  description?: string
  /** Parses the model's input before the callback runs. Leave it out for a tool that takes no input. */
  inputSchema?: TInput
  /** Does the work. An async generator's yields are streamed as progress, and its return value is the result. */
  callback: (
    input: SchemaOutput<TInput>,
    context: ToolContext,
  ) => AsyncGenerator<unknown, TReturn, never> | Promise<TReturn> | TReturn
}

/** A tool whose input is parsed by a Zod schema, or by any other Standard Schema that can give a JSON Schema. */
export class ZodTool<TInput extends StandardSchema | undefined, TReturn = JSONValue>
  extends Tool
  implements InvokableTool<SchemaInput<TInput>, TReturn>
{
  readonly name: string
  readonly description: string
  readonly toolSpec: ToolSpec
  readonly #schema: StandardSchema | undefined
  readonly #callback: ZodToolConfig<TInput, TReturn>['callback']
  readonly #timeoutMs: number | undefined

  constructor(config: ZodToolConfig<TInput, TReturn>) {
    super()
    is.checkOptions('tool', config, {
      ...callbackRules,
      inputSchema: { expects: 'a Zod 4 schema or another Standard Schema', accepts: isStandardSchema },
    })
    this.name = config.name
    this.description = config.description ?? ''
    this.#schema = isVoid(config.inputSchema) ? undefined : config.inputSchema
    this.#callback = config.callback
    this.#timeoutMs = config.timeoutMs
    setTraits(this, config)
    const inputSchema = this.#schema ? toJsonSchema(this.#schema, `Tool '${this.name}': "inputSchema"`) : noInput()
    this.toolSpec = { name: this.name, description: this.description, inputSchema }
  }

  stream(toolContext: ToolContext): ToolStreamGenerator {
    return streamCallback(this.#callWith(toolContext.toolUse.input), toolContext, this.#timeoutMs)
  }

  invoke(input: SchemaInput<TInput>, context?: ToolContext): Promise<TReturn> {
    return invokeCallback(this.#callWith(input), context, this.#timeoutMs)
  }

  /** @internal */
  override async parseInput(input: unknown): Promise<unknown> {
    return this.#schema ? parse(this.#schema, input) : input
  }

  #callWith(input: unknown) {
    return async (context: ToolContext | undefined) => {
      const parsing = this.#schema && parse(this.#schema, input)
      // Only a callback that has begun is waited for after a cancel.
      const grace = context?.runScope?.grace
      const parsed = parsing
        ? await (grace?.wait(parsing, () => Promise.reject(new CancelledError())) ?? parsing)
        : input
      return this.#callback(parsed as SchemaOutput<TInput>, context as ToolContext)
    }
  }
}

/** `z.void()` means "no input", though it would refuse the `{}` that a model sends. */
function isVoid(schema: object | undefined): boolean {
  return schema !== undefined && 'type' in schema && schema.type === 'void'
}
