import { Agent } from 'belay-agents'
import { streamOutput } from 'belay-agents/output'
import { z } from 'zod'
import { typeOf } from './expect.js'

const Trip = z.object({
  kind: z.enum(['work', 'rest']),
  starts: z.iso.date().transform((text) => new Date(text)),
  stops: z.array(z.object({ nights: z.number() })),
})

for await (const { done, output } of streamOutput(new Agent({ structuredOutputSchema: Trip }).stream('Go'))) {
  if (done) {
    typeOf(output).is<z.output<typeof Trip> | undefined>(true)
  } else {
    typeOf(output?.kind).is<string | undefined>(true)
    typeOf(output?.starts).is<unknown>(true)
    typeOf(output?.stops).is<readonly { readonly nights?: number }[] | undefined>(true)
  }
}

for await (const update of streamOutput(new Agent().resumeStream({ structuredOutputSchema: z.array(z.string()) }))) {
  if (update.done) typeOf(update.result.structuredOutput).is<string[] | undefined>(true)
  // @ts-expect-error only the last update has the result
  else update.result
}
