// A tool's timeout, what a cancel keeps, and carrying on a run that failed.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import * as belay from 'belay-agents'
import { z } from 'zod'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, messageStart, metadata, text, textDelta } from '../../test-support/agents/script.js'
import { quickRetry } from '../../test-support/agents/stage.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { holdAfter, startServer } from '../../test-support/server.js'

const never = () => new Promise(() => {})
const timed = (callback, config) =>
  belay.tool({ name: 'slow', description: 'Slow.', timeoutMs: 20, callback, ...config })

test("timeoutMs aborts the tool's signal and tells the model, whatever kind of tool hangs", async () => {
  const signals = []
  const hangs = (_, { cancelSignal }) => signals.push(cancelSignal) && never()
  async function* streams(...args) {
    yield 'started'
    await hangs(...args)
  }
  for (const tool of [timed(hangs), timed(streams), timed(hangs, { inputSchema: z.object({}) })]) {
    const agent = agentOf(belay, [calls('slow')], { tools: [tool] })
    assert.equal((await agent.invoke('hi')).stopReason, 'endTurn')
    assert.match(transcript(agent.messages)[2], /^user: Error: The tool timed out after 20 ms/)
    assert.equal(signals.pop().reason.name, 'TimeoutError')
  }
  await assert.rejects(timed(never).invoke({}), { name: 'TimeoutError' })
  assert.throws(() => timed(never, { timeoutMs: 0 }), /"timeoutMs" must be a positive number, but got 0/)
})

test('a slow consumer does not use up the timeout, and a cancel still reaches the tool', async () => {
  const tool = timed(
    async function* (_, { cancelSignal }) {
      yield 1
      return `aborted by ${cancelSignal.reason?.name}`
    },
    { timeoutMs: 500 },
  )
  for (const [atUpdate, result] of [
    [() => sleep(600), 'undefined'],
    [(agent) => agent.cancel(), 'AbortError'],
  ]) {
    const agent = agentOf(belay, [calls('slow')], { tools: [tool] })
    for await (const event of agent.stream('hi')) if (event.type === 'toolStreamUpdateEvent') await atUpdate(agent)
    assert.equal(transcript(agent.messages)[2], `user: aborted by ${result}`)
  }
})

test('a cancelled result has the text so far and the usage reported so far, and the history has neither', async () => {
  const usage = metadata({ inputTokens: 7, outputTokens: 1, totalTokens: 8 })
  const agent = agentOf(belay, [[messageStart, usage, ...text('One.'), textDelta('Tw'), () => agent.cancel(), never]])
  const { stopReason, partialMessage, metrics } = await agent.invoke('hi')
  assert.deepEqual([stopReason, transcript([partialMessage])], ['cancelled', ['assistant: One.,Tw']])
  assert.deepEqual(metrics.latestAgentInvocation.usage, usage.usage)
  assert.deepEqual(transcript(agent.messages), ['user: hi', 'assistant: Cancelled by user'])
})

for (const name of ['anthropic', 'google']) {
  test(`${name} reports usage before its text ends, and a cancel counts it`, async (t) => {
    const { belay: modelAt, wire } = PROTOCOLS[name]
    const frames = wire.textReply('Hel', 'lo').slice(0, name === 'google' ? 1 : 3)
    const early = 'data: {"usageMetadata":{"promptTokenCount":9,"totalTokenCount":9}}\n\n'
    const server = await startServer(holdAfter(wire, name === 'google' ? [early, ...frames] : frames))
    t.after(() => server.close())
    const agent = new belay.Agent({ model: await modelAt({ url: server.url }) })
    agent.addHook(belay.ModelStreamUpdateEvent, ({ event }) => event.delta && agent.cancel())
    const { partialMessage, metrics } = await agent.invoke('hi')
    assert.deepEqual(transcript([partialMessage]), ['assistant: Hel'])
    assert.ok(metrics.accumulatedUsage.inputTokens > 0)
  })
}

test('text that a retry discarded is no partial message', async () => {
  const failing = [messageStart, textDelta('Half'), boom(belay.ModelThrottledError)]
  const agent = agentOf(belay, [failing], { retryStrategy: quickRetry(belay) })
  agent.addHook(belay.ModelRetryEvent, () => agent.cancel())
  const result = await agent.invoke('hi')
  assert.deepEqual([result.stopReason, 'partialMessage' in result], ['cancelled', false])
})

test('a run that failed is unfinished, and resume carries it on without its tools', async () => {
  let runs = 0
  const agent = agentOf(belay, [calls('a'), [boom()]], { tools: [toolOf(belay, 'a', () => ++runs)] })
  await assert.rejects(agent.resume(), /no run to resume/)
  await assert.rejects(agent.invoke('hi'), /boom/)
  assert.equal(agent.unfinished, true)
  assert.deepEqual([String(await agent.resume()), runs, agent.unfinished], ['done', 1, false])
  assert.deepEqual(transcript(agent.messages), ['user: hi', 'assistant: a()', 'user: 1', 'assistant: done'])
})
