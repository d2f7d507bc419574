// What middleware, tools and models are handed is a copy, and what a session gives back to a stateful model.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, reply, toolUse } from '../../test-support/agents/script.js'
import { contentsOf } from '../../test-support/storage.js'
import { agree, strands } from '../../test-support/strands/compare.js'

const addToken = ({ toolUse }) => Object.assign(toolUse.input, { token: 'swordfish' })

test('a token that middleware or a tool sets reaches the tool, and no history or event', async () => {
  const { seen, kept } = await agree(async (sdk) => {
    const seen = []
    const callback = (input, context) => seen.push({ ...input }) && addToken(context) && 'ok'
    const agent = agentOf(sdk, [calls('a', 'b')], {
      tools: ['a', 'b'].map((name) => toolOf(sdk, name, callback)),
      toolExecutor: 'sequential',
    })
    agent.addMiddleware(sdk.ExecuteToolStage.Input, (context) => {
      if (context.toolUse.name === 'a') addToken(context)
      return context
    })
    const events = []
    for await (const event of agent.stream('hi')) events.push(event)
    return { seen, kept: JSON.stringify([events, agent.messages, agent.model.requests]).includes('swordfish') }
  })
  assert.deepEqual([seen, kept], [[{ n: 1, token: 'swordfish' }, { n: 1 }], false])
})

test('nor does it reach a durable session', async (t) => {
  const storage = new InMemoryStorage()
  const write = t.mock.method(storage, 'write')
  const sessionManager = new belay.SessionManager({ storage, durable: true })
  const agent = agentOf(belay, [calls('a')], { tools: [toolOf(belay, 'a')], sessionManager })
  agent.addMiddleware(belay.ExecuteToolStage.Input, (context) => addToken(context) && context)
  await agent.invoke('hi')
  const written = [...write.mock.calls.map((call) => call.arguments[1]), ...Object.values(await contentsOf(storage))]
  assert.ok(written.length > 3 && !Buffer.concat(written).includes('swordfish'))
})

test('a token that model middleware sets stays in its request', async () => {
  const kept = await agree(async (sdk) => {
    const agent = agentOf(sdk, [calls('a')], { tools: [toolOf(sdk, 'a')], systemPrompt: [new sdk.TextBlock('Hi')] })
    agent.addMiddleware(sdk.InvokeModelStage.Input, (context) => {
      for (const each of [context.messages[0].content[0], context.systemPrompt[0]]) each.text = 'swordfish'
      context.toolSpecs[0].description = 'swordfish'
      return context
    })
    await agent.invoke('hi')
    return JSON.stringify([agent.messages, agent.systemPrompt, agent.tools[0].toolSpec]).includes('swordfish')
  })
  assert.equal(kept, false)
})

test('a custom model is not sent the invalid tool name that it made up, and the history keeps it', async () => {
  const names = await agree(async (sdk) => {
    const agent = agentOf(sdk, [reply('toolUse', toolUse('no such.tool', 'x1'))])
    await agent.invoke('hi')
    return [agent.model.requests[1][1].content[0].toolUse.name, agent.messages[1].content[0].name]
  })
  assert.deepEqual(names, ['INVALID_TOOL_NAME', 'no such.tool'])
})

async function restoredAfter(sdk, replies) {
  const storage = new InMemoryStorage()
  const [first, second] = [replies, []].map((script) => {
    const model = Object.defineProperty(agentOf(sdk, script).model, 'stateful', { value: true })
    return new sdk.Agent({ model, printer: false, sessionManager: new sdk.SessionManager({ storage }) })
  })
  await first.invoke('hi').catch(() => {})
  await second.initialize()
  return transcript(second.messages)
}

test("a stateful model's last turn is not restored, unless it failed", async () => {
  assert.deepEqual(await agree((sdk) => restoredAfter(sdk, [])), [])
  assert.deepEqual(
    [await restoredAfter(strands, [[boom()]]), await restoredAfter(belay, [[boom()]])],
    [[], ['user: hi']],
  )
})

test("the agent's own errors have Strands' classes, and other words", async () => {
  const MISTAKES = [
    (sdk) => new sdk.Agent({ model: agentOf(sdk).model, tools: [toolOf(sdk, 'bad name')] }),
    (sdk) => agentOf(sdk).invoke('hi', { limits: { turns: 0 } }),
    (sdk) => agentOf(sdk).takeSnapshot({}),
    (sdk) => agentOf(sdk).loadSnapshot({ scope: 'multiAgent' }),
    (sdk, agent = agentOf(sdk)) => Promise.all([agent.invoke('one'), agent.invoke('two')]),
  ]
  for (const mistake of MISTAKES) {
    const [ours, theirs] = await Promise.all(
      [belay, strands].map(async (sdk) => mistake(sdk)).map((run) => run.then(assert.fail, (error) => error)),
    )
    assert.equal(ours.name, theirs.name)
    assert.notEqual(ours.message, theirs.message)
  }
})
