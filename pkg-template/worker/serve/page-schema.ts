import type { StandardSchema } from '../../contract/schema.js'
import type { Peer } from '../wire/channel.js'
import type { PageSchema, PageSide } from '../wire/protocol.js'

/** An action's argument, with a schema that asks the page in place of its `PageSchema` if it has one. */
export function withPageSchema(argument: unknown, page: Peer<PageSide>): unknown {
  const { schemaId, jsonSchema }: Partial<PageSchema> = Object(argument).structuredOutputSchema ?? {}
  if (schemaId === undefined || !jsonSchema) return argument
  const structuredOutputSchema: StandardSchema = {
    '~standard': {
      vendor: 'belay',
      validate: async (output) => ({ value: await page.ask('parseOutput', schemaId, output) }),
      jsonSchema: { input: () => jsonSchema },
    },
  }
  return { ...(argument as object), structuredOutputSchema }
}
