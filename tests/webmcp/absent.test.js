// Where there is no WebMCP, or the browser refuses it.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, tool } from 'belay-agents'
import { ScriptedModel } from 'belay-agents/testing'
import { offerTools, WebMcpTools } from 'belay-agents/webmcp'
import { logs, warnings } from '../../test-support/logs.js'

const clock = tool({ name: 'clock', description: 'The time.', callback: () => 'Noon' })
const newAgent = () =>
  new Agent({ model: new ScriptedModel({ replies: ['Hi'] }), tools: [clock], plugins: [new WebMcpTools()] })

function setDocument(t, document) {
  logs.length = 0
  globalThis.document = document
  t.after(() => delete globalThis.document)
}

for (const [place, document] of Object.entries({ 'Node or a worker': undefined, 'another browser': {} })) {
  test(`in ${place}, both directions do nothing`, async (t) => {
    setDocument(t, document)
    const agent = newAgent()
    await offerTools(agent, { tools: [clock] })
    assert.equal(String(await agent.invoke('Hello')), 'Hi')
    assert.deepEqual([agent.tools, agent.modelState.getAll(), warnings()], [[clock], {}, []])
  })
}

test('a browser that will not list the tools costs a warning, and not the run', async (t) => {
  const getTools = () => Promise.reject(new DOMException('Disabled by policy', 'NotAllowedError'))
  setDocument(t, { modelContext: { getTools } })
  assert.equal(String(await newAgent().invoke('Hello')), 'Hi')
  assert.equal(warnings().filter((line) => line.includes('Disabled by policy')).length, 1)
})

test('options are checked even there', async () => {
  assert.throws(() => new WebMcpTools({ needsApproval: 'always' }), /WebMcpTools.*"needsApproval"/)
  await assert.rejects(offerTools(newAgent()), /offerTools.*"tools"/)
  await assert.rejects(offerTools(newAgent(), { tools: clock }), /"tools" must be an array/)
  await assert.rejects(offerTools([clock], { tools: [] }), /"agent" must be an Agent/)
})
