import {
  Agent,
  type AgentResult,
  type BeforeToolCallEvent,
  type Interrupt,
  InterruptResponseContent,
  InterventionActions,
  InterventionHandler,
  SessionManager,
  type Snapshot,
  tool,
} from 'sdk'
import { InMemoryStorage } from 'sdk/storage'
import { HumanInTheLoop } from 'sdk/vended-interventions/hitl'
import { z } from 'zod'

class Budget extends InterventionHandler {
  readonly name = 'budget'

  override beforeToolCall(event: BeforeToolCallEvent) {
    if (event.toolUse.name !== 'pay') return InterventionActions.proceed()
    return InterventionActions.confirm('Pay?', { evaluate: (response) => response === 'ok' })
  }
}

const pay = tool({
  name: 'pay',
  description: 'Pays.',
  inputSchema: z.object({ amount: z.number() }),
  callback: ({ amount }, context) => context?.interrupt<string>({ name: 'pin', reason: { amount } }) ?? null,
})

const sessionManager = new SessionManager({ sessionId: 'one', storage: new InMemoryStorage(), saveLatestOn: 'message' })
const interventions = [new Budget(), new HumanInTheLoop({ allowedTools: ['*', '!pay'], enableTrust: true })]
const agent = new Agent({ tools: [pay], interventions, sessionManager })

const approve = ({ id }: Interrupt) => new InterruptResponseContent({ interruptId: id, response: 'ok' })
let result: AgentResult = await agent.invoke('Pay the bill')
while (result.stopReason === 'interrupt') result = await agent.invoke(result.interrupts?.map(approve) ?? [])

const snapshot: Snapshot = agent.takeSnapshot({
  preset: 'session',
  exclude: ['systemPrompt'],
  appData: { title: 'Bill' },
})
agent.loadSnapshot(snapshot)
export const ids: string[] = await sessionManager.listSnapshotIds({ target: agent })
