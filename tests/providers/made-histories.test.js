// The histories that background tasks, offloading and memory make, as each protocol sends them.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import 'belay-agents/background-tasks'
import { Offload } from 'belay-agents/experimental'
import { InMemoryStorage } from 'belay-agents/storage'
import { TestMemoryStore } from 'belay-agents/vended-memory-stores/test-memory-store'
import { toolOf } from '../../test-support/agents/agents.js'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

/** Calls the tool `a` once for each input, and checks that each request pairs its calls with their results. */
async function lastRequest(protocol, config, inputs, duringRequest) {
  let [asked, calls] = [0, 0]
  const answer = () => {
    duringRequest?.(fetch.requests.length)
    return calls < asked
      ? protocol.wire.toolCallReply({ id: `call${++calls}`, name: 'a', input: {} })
      : protocol.wire.textReply('Done')
  }
  const fetch = stubFetch(protocol, ...Array(20).fill(answer))
  const agent = new belay.Agent({ model: await protocol.belay({ fetch }), ...config })
  for (const input of inputs) {
    asked++
    assert.equal((await agent.invoke(input)).stopReason, 'endTurn')
  }
  for (const { json } of fetch.requests) {
    const turns = protocol.turns(json)
    const ids = (items = []) => items.map(({ id }) => id)
    assert.deepEqual([turns[0].role, turns.at(-1).role], ['user', 'user'])
    for (const [at, turn] of turns.entries()) assert.deepEqual(ids(turn.results), ids(turns[at - 1]?.calls))
    const mustAlternate = protocol === PROTOCOLS.bedrock || protocol === PROTOCOLS.anthropic
    const roles = mustAlternate ? json.messages.map(({ role }) => role) : []
    assert.ok(!roles.some((role, at) => role === roles[at - 1]), `the roles do not take turns: ${roles}`)
  }
  return protocol.turns(fetch.requests.at(-1).json)
}

for (const name of ['bedrock', 'anthropic', 'chat', 'responses', 'google']) {
  const protocol = PROTOCOLS[name]

  test(`${name}: a task's outcome follows the answer that did not wait for it`, async () => {
    let resolve
    const promise = new Promise((given) => (resolve = given))
    const config = { tools: [toolOf(belay, 'a', () => promise)], backgroundTasks: { always: ['a'] } }
    const turns = await lastRequest(protocol, config, ['Go'], (count) => count === 2 && resolve('late'))
    assert.deepEqual(turns.at(-2).texts, ['Done'])
    assert.match(turns.at(-1).results[0].text, /completed.*late/s)
  })

  test(`${name}: offloaded results and a note of removal`, async () => {
    const strategies = [Offload.drop('toolResults'), Offload.truncate('*').when({ utilization: 0, preserveRecent: 3 })]
    const config = { tools: [toolOf(belay, 'a', () => 'long '.repeat(500))], contextManager: { strategies } }
    const turns = await lastRequest(protocol, config, ['One', 'Two', 'Three'])
    assert.match(turns.flatMap(({ texts }) => texts).join(), /^One.*left out.*Three/s)
    assert.match(turns.at(-1).results[0].text, /^\[Dropped\]/)
  })

  test(`${name}: a memory follows a tool's result`, async () => {
    const store = new TestMemoryStore({ name: 'notes', storage: new InMemoryStorage() })
    await store.add('Likes green tea')
    const memoryManager = { stores: [store], injection: { trigger: 'everyTurn', query: () => 'tea' } }
    const turns = await lastRequest(protocol, { tools: [toolOf(belay, 'a')], memoryManager }, ['Which tea?'])
    assert.equal(turns.at(-1).results.length, 1)
    assert.match(turns.at(-1).texts.join(), /Likes green tea/)
  })
}
