import { isStandardSchema, parse, type StandardSchema, toJsonSchema } from '../../contract/schema.js'
import type { PageSchema } from '../wire/protocol.js'

/** The output schemas that a store's actions were given. They are kept, since a queued run or a retry may come at any time. */
export class OutputSchemas {
  readonly #schemas: StandardSchema[] = []

  /** An action's argument, with a `PageSchema` in place of its schema if it has one. */
  keep(argument: unknown): unknown {
    const schema: unknown = Object(argument).structuredOutputSchema
    if (!isStandardSchema(schema)) return argument
    const jsonSchema = toJsonSchema(schema, 'The option "structuredOutputSchema"')
    if (!this.#schemas.includes(schema)) this.#schemas.push(schema)
    const structuredOutputSchema: PageSchema = { schemaId: this.#schemas.indexOf(schema), jsonSchema }
    return { ...(argument as object), structuredOutputSchema }
  }

  readonly parse = (schemaId: number, output: unknown): Promise<unknown> =>
    parse(this.#schemas[schemaId] as StandardSchema, output)
}
