import {
  Agent,
  type JSONSchema,
  TextBlock,
  Tool,
  type ToolContext,
  ToolResultBlock,
  ToolStreamEvent,
  tool,
} from 'belay-agents'
import { z } from 'zod'
import { typeOf } from './expect.js'

const forecast = tool({
  name: 'forecast',
  description: 'The forecast.',
  inputSchema: z.object({ city: z.string().transform((city) => [city]), days: z.number().default(1) }),
  callback: async (input, context) => {
    typeOf(input).is<{ city: string[]; days: number }>(true)
    typeOf(context?.cancelSignal).is<AbortSignal>(true)
    return input.days
  },
})
typeOf(await forecast.invoke({ city: 'Oslo' })).is<number>(true)
// @ts-expect-error the city is text
forecast.invoke({ city: 5 })

tool({
  name: 'pay',
  description: 'Pays.',
  inputSchema: z.object({ amount: z.number().default(1) }),
  needsApproval: async (input) => {
    typeOf(input).is<{ amount: number }>(true)
    return input.amount > 10
  },
  callback: (_input, { cancelSignal }) => cancelSignal.aborted,
})
tool({ name: 'old', inputSchema: z.object({}), callback: (_input, context?: ToolContext) => !context })
// @ts-expect-error it has to say yes or no
tool({ name: 'vague', description: 'Vague.', needsApproval: () => 'maybe', callback: () => null })

const counter = tool({
  name: 'count',
  description: 'Counts.',
  inputSchema: z.object({ to: z.number() }),
  async *callback({ to }) {
    yield { progress: 0.5 }
    return `${to}`
  },
})
typeOf(await counter.invoke({ to: 1 })).is<string>(true)

const unchecked = tool({
  name: 'unchecked',
  description: 'Takes a plain JSON Schema.',
  inputSchema: { type: 'object', properties: { n: { type: 'number', minimum: 0 } }, required: ['n'] },
  callback: (input) => {
    typeOf(input).is<unknown>(true)
    return null
  },
})

const clock = tool({ name: 'clock', description: 'The time.', callback: () => Date.now() })

// @ts-expect-error there is no such type
export const misspelt: JSONSchema = { type: 'text' }
// @ts-expect-error a tool needs a callback
tool({ name: 'idle', description: 'Nothing.' })

class Echo extends Tool {
  name = 'echo'
  description = 'Echoes.'
  toolSpec = { name: this.name, description: this.description }
  async *stream({ toolUse }: ToolContext) {
    yield new ToolStreamEvent({ data: 'working' })
    return new ToolResultBlock({ toolUseId: toolUse.toolUseId, status: 'success', content: [new TextBlock('echo')] })
  }
}

const agent = new Agent({ tools: [forecast, [counter, unchecked], clock, new Echo()] })
typeOf(await agent.tool.clock.invoke()).is<ToolResultBlock>(true)
