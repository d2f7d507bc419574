import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import { boom, calls, metadata, says } from '../../test-support/agents/script.js'
import { agree } from '../../test-support/strands/compare.js'

const TIMES = new Set(['duration', 'totalDuration', 'totalTime', 'averageTime'])
const timeless = (value) => JSON.parse(JSON.stringify(value, (key, item) => (TIMES.has(key) ? typeof item : item)))
const costing = (usage) => [...says('a').slice(0, -1), metadata(usage)]

test('cycles, tokens and tool calls add up over invocations as in Strands', async () => {
  const [metrics] = await agree(async (sdk) => {
    const tools = [toolOf(sdk, 'good'), toolOf(sdk, 'bad', () => Promise.reject(boom()))]
    const replies = [calls('good', 'bad', 'good', 'missing'), costing({ cacheReadInputTokens: 4 }), [boom()]]
    const agent = agentOf(sdk, replies, { tools })
    await agent.invoke('one')
    await assert.rejects(agent.invoke('two'))
    const { metrics } = await agent.invoke('three')
    return timeless([metrics, metrics.toolUsage, metrics.latestAgentInvocation, metrics.accumulatedData])
  })
  assert.deepEqual([metrics.cycleCount, metrics.accumulatedUsage.totalTokens], [4, 45])
})

test('the context size counts cached tokens once, however the provider reports them', async () => {
  const cached = { cacheReadInputTokens: 3, cacheWriteInputTokens: 2 }
  const sizes = (usage) =>
    agree(async (sdk) => {
      const result = await agentOf(sdk, [costing(usage)]).invoke('hi')
      return [result.contextSize, result.projectedContextSize]
    })
  assert.deepEqual(await sizes({ ...cached, totalTokens: 15 }), [10, 15])
  assert.deepEqual(await sizes({ ...cached, totalTokens: 20 }), [15, 20])
})

test('a new agent, and a model that reports no usage, give zeros', async () => {
  await agree(async (sdk) => {
    const agent = agentOf(sdk, [says('a').slice(0, -1)])
    const before = timeless([agent.metrics, agent.metrics.averageCycleTime])
    return [before, timeless((await agent.invoke('hi')).metrics)]
  })
})

test('a tool may be named after a built-in property', async () => {
  const names = ['constructor', '__proto__']
  const agent = agentOf(belay, [calls(...names)], { tools: names.map((name) => toolOf(belay, name)) })
  const { metrics } = await agent.invoke('hi')
  const counts = Object.entries(metrics.toolUsage).map(([name, { callCount }]) => [name, callCount])
  assert.deepEqual(counts.sort(), [
    ['__proto__', 1],
    ['constructor', 1],
  ])
  assert.equal({}.callCount, undefined)
})
