import {
  AfterInvocationEvent,
  Agent,
  type AgentConfig,
  type AgentTrace,
  ConversationManager,
  type ConversationManagerReduceOptions,
  ExecuteToolStage,
  InvokeModelStage,
  type LocalAgent,
  McpClient,
  type MiddlewareHandlerOf,
  type Plugin,
} from 'sdk'
import { getTracer } from 'sdk/telemetry'
import { z } from 'zod'

const timing: MiddlewareHandlerOf<typeof ExecuteToolStage> = async function* (context, next) {
  const span = getTracer().startSpan(context.toolUse.name)
  try {
    return yield* next(context)
  } finally {
    span.end()
  }
}

class Audit implements Plugin {
  readonly name = 'audit'

  initAgent(agent: LocalAgent): void {
    agent.addMiddleware(ExecuteToolStage, timing)
    agent.addMiddleware(InvokeModelStage.Input, (context) => ({ ...context, systemPrompt: 'Be careful.' }))
    agent.addMiddleware(InvokeModelStage.Output, ({ result }) => ({ result: { ...result, stopReason: 'endTurn' } }))
    agent.addHook(AfterInvocationEvent, (event) => event.agent.appState.set('turns', event.agent.messages.length))
  }
}

class DropOldest extends ConversationManager {
  readonly name = 'drop-oldest'

  reduce({ agent }: ConversationManagerReduceOptions): boolean {
    return agent.messages.splice(0, 2).length > 0
  }
}

const researcher = new Agent({ name: 'researcher', tools: [new McpClient({ url: 'http://localhost:3000/mcp' })] })
const config: AgentConfig = {
  tools: [researcher, researcher.asTool({ name: 'expert', delegate: true })],
  plugins: [new Audit()],
  conversationManager: new DropOldest(),
}

const Person = z.object({ name: z.string() })
const result = await new Agent(config).invoke('Who?', { structuredOutputSchema: Person })
export const person = result.structuredOutput as z.infer<typeof Person>
export const traces: AgentTrace[] | undefined = result.traces
