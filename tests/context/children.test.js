// What a node, or an agent that is a tool, has offloaded in a durable run.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, Graph, SessionManager, tool } from 'belay-agents'
import 'belay-agents/experimental'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { ContextOffloader } from 'belay-agents/vended-plugins'
import { copyOf, hang } from '../../test-support/storage.js'

const IDS = ['a', 'b']
const calls = (name, input = {}) => ({ toolCalls: [{ name, input, toolUseId: 'call_0' }] })
const resultIn = ({ content }) => content[0].content[0].text

const OFFLOADERS = {
  retrieve_context: [() => ({ contextManager: 'auto' }), /Kept whole under: (.*)\]/],
  retrieve_offloaded_content: [() => ({ plugins: [new ContextOffloader()] }), /^- (\S+)/m],
}

/** Each runs its children at once. */
const PARENTS = {
  node: (nodes, sessionManager) => new Graph({ nodes, edges: [], sessionManager }),
  tool(children, sessionManager) {
    const toolCalls = IDS.map((name) => ({ name, input: { input: 'Go' } }))
    const model = new ScriptedModel({ replies: ({ messages }) => (messages[1] ? 'Done' : { toolCalls }) })
    const tools = children.map((child) => child.asTool({ name: child.id, description: 'Helps' }))
    return new Agent({ model, tools, sessionManager, printer: false })
  },
}

for (const [role, parentOf] of Object.entries(PARENTS)) {
  for (const [retrieve, [options, referenceIn]] of Object.entries(OFFLOADERS)) {
    test(`${retrieve} gives a ${role} its own result after a reload, and that goes with the session`, async () => {
      const read = {}
      const child = (id, beforeRetrieving) => {
        const replies = async ({ messages }) => {
          if (messages.length === 1) return calls('big')
          // A context manager's change is stored with the step after it.
          if (messages.length === 3) return calls('small')
          if (messages.length > 5) {
            read[id] = resultIn(messages[6])
            return 'Done'
          }
          await beforeRetrieving?.()
          const [, reference] = referenceIn.exec(resultIn(messages[2]))
          return calls(retrieve, { reference, line_range: { start: 1, end: 1 } })
        }
        const tools = Object.entries({ big: 3000, small: 1 }).map(([name, lines]) =>
          tool({ name, description: 'Reads', callback: () => `Text of ${id}\n`.repeat(lines) }),
        )
        return new Agent({ id, model: new ScriptedModel({ replies }), tools, printer: false, ...options() })
      }
      const open = (storage, cuts = []) =>
        parentOf(
          IDS.map((id, at) => child(id, cuts[at]?.stuck)),
          new SessionManager({ storage, durable: true }),
        )
      const [before, cuts] = [new InMemoryStorage(), IDS.map(() => hang())]
      void open(before, cuts).invoke('Go')
      await Promise.all(cuts.map(({ reached }) => reached))

      const storage = await copyOf(before)
      const parent = open(storage)
      await parent.resume()
      for (const id of IDS) assert.match(read[id], new RegExp(`1\\| Text of ${id}`))
      await parent.sessionManager.deleteSession()
      assert.deepEqual(await storage.list(''), [])
    })
  }
}
