// Belay's objects in reactive state, where a proxy could not reach their private members.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { createThreads, getAgentStore } from 'belay-agents/ui'
import { proxy } from 'svelte/internal/client'
import { isProxy, reactive, readonly, ref } from 'vue'
import { packageImports } from '../../scripts/lib/http.js'
import { screen } from '../ui/support.js'

/** Svelte's compiler turns `$state(value)` into `proxy(value)`. */
const HOLDERS = { ref: (value) => ref(value).value, reactive, $state: proxy }

const hasPrivateMembers = (type) =>
  typeof type === 'function' && (/this\.#/.test(`${type}`) || hasPrivateMembers(Object.getPrototypeOf(type)))

for (const [name, hold] of Object.entries(HOLDERS)) {
  const held = (value) => hold({ value }).value

  test(`an agent and all its parts work from ${name}`, async () => {
    const view = new InMemoryStorage().namespace('app')
    assert.equal(held(view), view)
    const config = hold({
      model: new ScriptedModel({ replies: [{ toolCalls: [{ name: 'time' }] }, 'Noon'] }),
      tools: [tool({ name: 'time', description: 'The time', callback: () => hold({ hour: [12] }) })],
      sessionManager: new SessionManager(hold({ sessionId: 'chat', storage: view, durable: true })),
    })
    const agent = held(new Agent(config))
    const store = held(getAgentStore(agent))
    await store.send(hold([{ text: 'When?' }]))
    assert.deepEqual(screen(store), ['user: When?', 'assistant: [time success]', 'assistant: Noon'])
  })

  test(`threads work from ${name}`, async () => {
    const createAgent = (sessionManager) => new Agent({ model: new ScriptedModel({ replies: ['Hi'] }), sessionManager })
    const threads = held(createThreads(hold({ storage: new InMemoryStorage(), createAgent })))
    const agent = held(await threads.open(await threads.create()))
    assert.equal(String(await agent.invoke('Hello')).trim(), 'Hi')
  })
}

test('Vue wraps no exported class that has private members', async () => {
  const modules = await Promise.all(Object.keys(packageImports()).map((name) => import(name)))
  // Nor does it wrap a real error or element, whatever its class.
  const types = modules
    .flatMap(Object.values)
    .filter((type) => hasPrivateMembers(type) && !(type.prototype instanceof Error) && !type.name.endsWith('Element'))
  assert.ok(types.includes(Agent))
  assert.deepEqual(
    types.filter((type) => isProxy(reactive(Object.create(type.prototype)))).map(({ name }) => name),
    [],
  )
})

test('nor any that an event, a result or a state leads to', async () => {
  const agent = new Agent({ model: new ScriptedModel({ replies: [{ toolCalls: [{ name: 'none' }] }, 'Hi'] }) })
  const store = getAgentStore(agent)
  const reached = new Set([agent.appState, agent.toolRegistry, agent.metrics, agent.toolExecutor])
  for await (const event of agent.stream('Hi')) for (const value of Object.values(event)) reached.add(value)
  reached.add(store).add(store.getSnapshot())
  const wrapped = [...reached].map((value) => readonly({ value }).value).filter(isProxy)
  const seen = new Set(wrapped)
  for (const value of seen) for (const inner of Object.values(value)) if (isProxy(inner)) seen.add(inner)
  assert.ok(seen.size > 20)
  assert.deepEqual(
    [...seen].filter(({ constructor: type }) => hasPrivateMembers(type)).map((value) => value.constructor.name),
    [],
  )
})
