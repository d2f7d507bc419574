import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'

test('a yes is stored before its tool runs, so a cut does not ask again', async () => {
  const [storage, atCut] = [new InMemoryStorage(), new InMemoryStorage()]
  async function callback() {
    for (const key of await storage.list('')) await atCut.write(key, await storage.read(key))
  }
  const agentOn = (storage) =>
    new Agent({
      model: new ScriptedModel({ replies: [{ toolCalls: [{ name: 'pay' }] }, 'Paid.'] }),
      tools: [tool({ name: 'pay', description: 'Pays.', needsApproval: true, callback })],
      sessionManager: new SessionManager({ sessionId: 'chat', storage, durable: true }),
    })
  const agent = agentOn(storage)
  const { interrupts } = await agent.invoke('Pay')
  await agent.invoke([{ interruptResponse: { interruptId: interrupts[0].id, response: true } }])

  const next = agentOn(atCut)
  await next.initialize()
  assert.deepEqual([next.unfinished, next.pendingInterrupts], [true, []])
})
