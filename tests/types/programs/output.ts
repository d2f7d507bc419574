import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import { Agent, type AgentResult, tool } from 'belay-agents'
import * as v from 'valibot'
import { z } from 'zod'
import { typeOf } from './expect.js'

const agent = new Agent({ structuredOutputSchema: z.object({ n: z.number().default(1) }) })
typeOf((await agent.invoke('hi')).structuredOutput).is<{ n: number } | undefined>(true)
typeOf((await new Agent().invoke('hi')).structuredOutput).is<unknown>(true)
export const untyped: [Agent, AgentResult] = [agent, await agent.resume()]

const valibot = toStandardJsonSchema(v.object({ city: v.string() }))
const arktype = type({ days: 'number' })
typeOf((await agent.invoke('hi', { structuredOutputSchema: valibot })).structuredOutput).is<
  { city: string } | undefined
>(true)
typeOf((await agent.invoke('hi', { structuredOutputSchema: arktype })).structuredOutput).is<
  { days: number } | undefined
>(true)

tool({ name: 'a', inputSchema: valibot, callback: ({ city }) => typeOf(city).is<string>(true) })
tool({
  name: 'b',
  inputSchema: arktype,
  timeoutMs: 5,
  idempotent: true,
  callback: ({ days }) => typeOf(days).is<number>(true),
})
