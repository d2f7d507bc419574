import * as is from '../base/options.js'
import { JsonBlock, TextBlock } from '../content/blocks.js'
import { copyJson } from '../content/json.js'
import { Message } from '../content/message.js'
import { ToolResultBlock } from '../content/tool-result.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { LocalAgent } from '../contract/agent.js'
import { parse, type StandardSchema, toJsonSchema } from '../contract/schema.js'
import { Tool, type ToolContext, type ToolStreamGenerator, type ToolUse } from '../contract/tool.js'

const NAME = 'strands_structured_output'

export function isOutputCall({ name }: { name: string }): boolean {
  return name === NAME
}

/** That of the agent's invocation, if it wants structured output. */
export function outputToolOf(agent: LocalAgent): OutputTool | undefined {
  return agent.toolRegistry.get(NAME) as OutputTool | undefined
}

/** The tool that a model gives structured output through. It lasts for one invocation. */
export class OutputTool extends Tool {
  /** It only checks its input, so a durable run that was cut off in it runs it again. */
  override readonly idempotent = true
  readonly name = NAME
  readonly description: string
  readonly toolSpec: ToolSpec
  /** Set once the loop has taken a call as the answer. */
  kept: { structuredOutput: unknown } | undefined
  /** The key that the model puts the output under, if it is not an object. */
  readonly box: 'value' | undefined
  /** By the id of each call that the schema has passed. */
  readonly parsed = new Map<string, unknown>()
  readonly #schema: StandardSchema

  constructor(schema: StandardSchema) {
    super()
    const { $defs, ...wanted } = toJsonSchema(schema, 'The option "structuredOutputSchema"')
    this.#schema = schema
    // Providers take only an object as a tool's input, so a list or a union goes inside one.
    this.box = wanted.type === 'object' ? undefined : 'value'
    const root = this.box ? box(wanted, $defs) : { ...wanted, ...($defs && { $defs }) }
    const about = wanted.description ? ` ${wanted.description}` : ''
    this.description = `Gives your final answer. Call it once, after all other work is done.${about}`
    this.toolSpec = { name: NAME, description: this.description, inputSchema: root }
  }

  // biome-ignore lint/correctness/useYield: it has no progress to report.
  async *stream({ toolUse }: ToolContext): ToolStreamGenerator {
    const value = await this.#parse(toolUse)
    this.parsed.set(toolUse.toolUseId, value)
    // A transform may give what JSON cannot hold, and the model can do with its own words.
    const json = copyJson(is.json.accepts(value) && !this.box ? value : toolUse.input)
    return new ToolResultBlock({ toolUseId: toolUse.toolUseId, status: 'success', content: [new JsonBlock({ json })] })
  }

  async keep(call: ToolUse): Promise<void> {
    // The call may have finished before a pause or a reload.
    const isParsed = this.parsed.has(call.toolUseId)
    this.kept = { structuredOutput: isParsed ? this.parsed.get(call.toolUseId) : await this.#parse(call) }
  }

  /** The history with a request for this tool at its end. The agent's own is left as it is. */
  remind(history: readonly Message[]): Message[] {
    const last = history.at(-1)
    const reminder = new TextBlock(`Give your answer by calling the ${NAME} tool.`)
    if (last?.role !== 'user') return [...history, new Message({ role: 'user', content: [reminder] })]
    return [...history.slice(0, -1), new Message({ ...last, content: [...last.content, reminder] })]
  }

  #parse({ input }: ToolUse): Promise<unknown> {
    // A model may leave the box out.
    const isInBox = this.box && is.isObject(input) && 'value' in input
    return parse(this.#schema, isInBox ? input.value : input)
  }
}

function box(schema: object, $defs: object | undefined): NonNullable<ToolSpec['inputSchema']> {
  const boxed = { type: 'object', properties: { value: schema }, required: ['value'], $defs }
  // A recursive schema refers to its own root, which has moved.
  return JSON.parse(JSON.stringify(boxed).replaceAll('"$ref":"#"', '"$ref":"#/properties/value"'))
}
