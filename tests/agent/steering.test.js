// biome-ignore-all lint/performance/noDynamicNamespaceImportAccess: classes are listed by name, and nothing is bundled

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { z } from 'zod'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, messageStart, messageStop, reply, says, text, toolUse } from '../../test-support/agents/script.js'
import { answers } from '../../test-support/agents/stage.js'
import { copyOf } from '../../test-support/storage.js'

const said = (agent) => transcript(agent.messages).map((line) => line.replace(/^\w+: /, ''))

/** Steers once, from a hook of this event. */
function steerAt(agent, type) {
  const remove = agent.addHook(belay[`${type}Event`], () => remove() ?? agent.steer('also'))
  return agent
}

test('it follows the results of the tools that were running, and is announced', async () => {
  const tools = [toolOf(belay, 'a', async (_, { agent }) => (await agent.steer('also')) ?? 'ok')]
  const agent = agentOf(belay, [calls('a')], { tools })
  const added = []
  agent.addHook(belay.MessageAddedEvent, ({ message }) => void added.push(message))
  await agent.invoke('hi')
  assert.deepEqual(said(agent), ['hi', 'a()', 'ok', 'also', 'done'])
  assert.deepEqual([added, agent.model.requests[1].length], [agent.messages, 4])
})

for (const type of ['BeforeModelCall', 'ModelStreamUpdate', 'ModelMessage']) {
  test(`given at ${type}, it makes a run that has answered go round again`, async () => {
    const agent = steerAt(agentOf(belay, [says('first'), says('second')]), type)
    assert.equal(String(await agent.invoke('hi')), 'second')
    assert.deepEqual(said(agent), ['hi', 'first', 'also', 'second'])
  })
}

test('it keeps its place in time: before later input, and after earlier input', async () => {
  const agent = agentOf(belay)
  agent.steer('before')
  const run = agent.invoke('hi')
  agent.steer([{ text: 'after' }])
  await run
  assert.deepEqual(said(agent), ['before', 'hi', 'after', 'done'])
})

test('structured output is asked for again, and so is the answer after a delegate', async () => {
  const output = (n) => reply('toolUse', toolUse('strands_structured_output', `o${n}`, `{"n":${n}}`))
  const agent = agentOf(belay, [output(1), output(2)], { structuredOutputSchema: z.object({ n: z.number() }) })
  assert.deepEqual((await steerAt(agent, 'ModelMessage').invoke('hi')).structuredOutput, { n: 2 })

  const tools = [agentOf(belay, [says('mine')]).asTool({ name: 'child', delegate: true })]
  const parent = agentOf(belay, [reply('toolUse', toolUse('child', 'c', '{"input":"go"}'))], { tools })
  await steerAt(parent, 'ModelMessage').invoke('hi')
  assert.deepEqual(said(parent).slice(3), ['mine', 'also', 'done'])
})

test('a guard sees it, and a guardrail redacts all of the turn that it is in', async () => {
  const redaction = { type: 'modelRedactionEvent', inputRedaction: { replaceContent: '[gone]' } }
  const agent = agentOf(belay, [[messageStart, ...text('no'), messageStop('guardrailIntervened'), redaction]])
  let seen
  agent.addHook(belay.BeforeModelCallEvent, () => {
    seen = said(agent)
  })
  agent.steer('swordfish')
  await agent.invoke('hi')
  assert.deepEqual(
    [seen, said(agent)],
    [
      ['swordfish', 'hi'],
      ['[gone]', '[gone]', 'no'],
    ],
  )
})

test('bad input is refused at once, and nothing is queued', async () => {
  const agent = agentOf(belay)
  const answer = { interruptResponse: { interruptId: 'x', response: true } }
  for (const input of [undefined, '', ' \n', [], [answer], [{ role: 'assistant', content: [{ text: 'x' }] }]]) {
    assert.throws(() => agent.steer(input), TypeError)
  }
  await agent.invoke('hi')
  assert.deepEqual(said(agent), ['hi', 'done'])
})

for (const durable of [false, true]) {
  describe(durable ? 'in a durable session' : 'in a session', () => {
    const open = (storage, replies, config) =>
      agentOf(belay, replies, { sessionManager: new belay.SessionManager({ storage, durable }), ...config })
    const cancels = (agent) => agent.addHook(belay.AfterModelCallEvent, () => agent.cancel())
    const ENDINGS = {
      'no run': (storage) => open(storage).steer('also'),
      'a limit': (storage) => steerAt(open(storage), 'ModelMessage').invoke('hi', { limits: { turns: 1 } }),
      'a failure': (storage) => assert.rejects(steerAt(open(storage, [[boom()]]), 'BeforeModelCall').invoke('hi')),
      'closing hooks': (storage) => steerAt(open(storage), 'AgentResult').invoke('hi'),
      'a stop'(storage) {
        const agent = steerAt(open(storage), 'ModelMessage')
        return cancels(agent) && agent.invoke('hi')
      },
    }
    for (const [name, end] of Object.entries(ENDINGS)) {
      test(`it outlives ${name} and a reload, and is delivered once`, async () => {
        const storage = new InMemoryStorage()
        await end(storage)
        await open(storage).invoke([])
        const agent = open(storage)
        await agent.invoke('next')
        assert.deepEqual(said(agent).slice(said(agent).indexOf('also')), ['also', 'done', 'next', 'done'])
      })
    }

    test('it waits out a pause and a reload, and then follows the result', async () => {
      const storage = new InMemoryStorage()
      const tools = [toolOf(belay, 'a', (_, { interrupt }) => interrupt({ name: 'sure' }))]
      const first = open(storage, [calls('a')], { tools })
      const paused = await first.invoke('hi')
      await first.steer('also')
      const agent = open(await copyOf(storage), [], { tools })
      await agent.invoke(answers(paused))
      assert.deepEqual(said(agent), ['hi', 'a()', 'yes', 'also', 'done'])
    })

    test('one that is taken back stays out, also after a reload', async () => {
      const storage = new InMemoryStorage()
      const agent = open(storage)
      const { steering } = agent.runScope
      await Promise.all([agent.steer('one'), agent.steer('two')])
      assert.equal(steering.withdraw(steering.waiting[0].trackingId), true)
      await agent.runScope.journal.storeSteering()
      const next = open(storage)
      await next.invoke([])
      assert.deepEqual(said(next), ['two', 'done'])
    })
  })
}

test("tabs deliver each other's steering once, and one that finds the lock taken keeps its own", async () => {
  const storage = new InMemoryStorage()
  const [first, second] = [0, 1].map(() =>
    agentOf(belay, [], { sessionManager: new belay.SessionManager({ storage, durable: true }) }),
  )
  await second.steer('stored')
  first.addHook(belay.ModelMessageEvent, () => second.steer('kept'))
  await first.invoke('one')
  await second.invoke('two')
  assert.deepEqual(said(second), ['stored', 'one', 'done', 'kept', 'two', 'done'])
})
