import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { Agent } from 'belay-agents'
import { Recorder } from 'belay-agents/inspector'
import { everyStep, PlainModel, toolOf } from './helpers.js'

test('at most 2,000 steps and 8 million characters are kept, the oldest going first', async () => {
  for (const [calls, output] of [
    [2010, 'x'],
    [90, `${'long'.repeat(200)} `.repeat(130)],
  ]) {
    const agent = new Agent({
      model: new PlainModel(['Hi']),
      tools: [toolOf('big', () => output)],
      toolExecutor: 'sequential',
    })
    const recorder = new Recorder(agent)
    await agent.invoke('Earlier')
    agent.model.calls = calls
    await agent.invoke('Go', { limits: { turns: 1 } })

    assert.equal(recorder.runs.length, 1)
    const [run] = recorder.runs
    const characters = everyStep(run)
      .flatMap(({ texts }) => Object.values(texts))
      .join('').length
    if (calls > 2000) assert.equal(everyStep(run).length, 2000)
    else assert.ok(characters > 7_800_000 && characters <= 8_000_000, `${characters}`)
    assert.deepEqual([run.steps.length + run.dropped, run.steps.at(-1).facts.toolUseId], [calls + 1, `t${calls - 1}`])
  }
})

test('a shortened text does not keep the long one in memory', async () => {
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  const heap = () => collect() ?? process.memoryUsage().heapUsed
  const agent = new Agent({ model: new PlainModel(['Hi']) })
  const recorder = new Recorder(agent)
  await agent.invoke('Warm up')
  const before = heap()
  for (let n = 0; n < 10; n++) {
    await agent.invoke(`${n} and so on`.repeat(300_000))
    agent.messages = []
  }
  await agent.invoke('Last')
  // What a WeakRef points to stays until the task ends, and each run has one.
  await setTimeout()
  const grown = heap() - before
  assert.equal(recorder.runs.length, 12)
  // The inputs were 33 MB, and 2 million characters are kept.
  assert.ok(grown < 15_000_000, `${grown} bytes`)
})
