// Mounted tools, in what does not depend on the framework.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { getAgentStore } from 'belay-agents/ui'
import { ToolCall, useAgent, useAgentContext, useTool } from 'belay-agents/vue'
import { effectScope, h, nextTick, ref } from 'vue'
import { z } from 'zod'
import { loaded, screen, scripted } from '../ui/support.js'
import { mount } from './support.js'

const CALL = { toolCalls: [{ name: 'pay' }] }
const pay = (callback, options) => ({ name: 'pay', description: 'Pays', callback, ...options })
const turn = () => new Promise(setImmediate)
const lastResult = ({ calls }) => calls.at(-1).messages.at(-1).content[0].content[0].text

/** Until the test moves the clock, a run that waits for a tool does not end. */
const stopClock = (t) => t.mock.timers.enable({ apis: ['setTimeout'] })

test("a mounted tool hides the agent's own, and gives it back", async () => {
  const { agent } = scripted([], { tools: [tool(pay(() => 'own'))] })
  const unmount = mount(agent, () => useTool(pay(() => 'mounted')))
  assert.equal(await agent.toolRegistry.get('pay').invoke({}), 'mounted')
  unmount()
  assert.equal(await agent.toolRegistry.get('pay').invoke({}), 'own')
})

test('a tool follows its options, its name and schema included', async () => {
  const { agent } = scripted([])
  const [name, choices] = [ref('first'), ref(['a'])]
  mount(agent, () =>
    useTool(() => pay(() => 0, { name: name.value, inputSchema: z.object({ to: z.enum(choices.value) }) })),
  )
  name.value = 'second'
  choices.value = ['b']
  await nextTick()
  assert.deepEqual(
    agent.tools.map(({ toolSpec }) => [toolSpec.name, toolSpec.inputSchema.properties.to.enum]),
    [['second', ['b']]],
  )
})

test('wrong use is refused in the component, by name', () => {
  const { agent } = scripted([])
  assert.throws(() => mount(agent, () => useTool(pay(() => 0, { name: 'pay up' }))), /name must be .*"pay up"/)
  assert.throws(() => mount(agent, () => useTool(pay(undefined))), /"callback" is required/)
  assert.throws(
    () => mount(agent, () => useAgentContext({ description: 'Rows' })),
    /useAgentContext: option "description"/,
  )
  assert.throws(() => mount(undefined, () => useAgent()), /provideAgent/)
  assert.throws(() => mount('agent', () => useAgent()), /Expected an Agent/)
})

test('every action of the store is passed on, also outside a component', async () => {
  const { agent, store } = scripted(['Hello'])
  const chat = effectScope().run(() => useAgent(agent))
  const { subscribe, getSnapshot, getInitialSnapshot, ...actions } = store
  assert.deepEqual(Object.keys(chat).sort(), ['agent', ...Object.keys({ ...getSnapshot(), ...actions })].sort())
  await chat.send('Hi')
  await new Promise(subscribe)
  await turn()
  assert.equal(chat.messages.value.length, 2)
})

test('a cut run waits five seconds for the tools that it had, and new input does not wait', async (t) => {
  const cut = async () => {
    const sessionManager = new SessionManager({ sessionId: 'chat', storage: new InMemoryStorage(), durable: true })
    const model = new ScriptedModel({ replies: ['Done'] })
    const agent = new Agent({ model, sessionManager, messages: [{ role: 'user', content: [{ text: 'Hi' }] }] })
    await agent.initialize()
    // As version 1 stores it.
    agent.modelState.set('belay:mountedTools', { version: 1, names: ['pay'] })
    agent.runScope.checkpoint.isCut = true
    mount(agent)
    return agent
  }
  const [resumed, asked] = [await cut(), await cut()]
  stopClock(t)
  await asked.invoke('Something else')

  const run = resumed.resume()
  for (const ms of [0, 4999]) {
    t.mock.timers.tick(ms)
    for (let turns = 0; turns < 20; turns++) await turn()
  }
  assert.equal(resumed.model.calls.length, 0)
  t.mock.timers.tick(1)
  assert.equal(String(await run).trim(), 'Done')
})

test('a denial waits for no tool, and holds whatever has taken its place', async (t) => {
  stopClock(t)
  for (const tools of [[], [tool(pay(() => assert.fail('It ran')))]]) {
    const { agent, model, store } = scripted([CALL, 'Done'], { tools })
    mount(agent)
    const unmount = mount(agent, () => useTool(pay(() => 'paid', { needsApproval: true })))
    await store.send('Hi')
    unmount()
    await store.deny(store.getSnapshot().approvals[0].id)
    assert.match(lastResult(model), /^DENIED/)
  }
})

test('an agent that is left with an approval open keeps its tools, until that is settled', async () => {
  const [first, second] = [scripted([CALL, 'Done']), scripted([])]
  const shown = ref(first.agent)
  mount(shown, () => useTool(pay(() => 'paid', { needsApproval: true })))
  await first.store.send('Hi')
  shown.value = second.agent
  await first.store.approve(first.store.getSnapshot().approvals[0].id)
  assert.deepEqual(screen(first.store), ['user: Hi', 'assistant: [pay success]', 'assistant: Done'])
  await new Promise(getAgentStore(first.agent).subscribe)
  assert.deepEqual([first.agent.tools.length, second.agent.tools.length], [0, 1])
})

test('so does one that is left while the files of a send are being read, until they are refused or answered', async () => {
  for (const [content, shows] of [
    ['a,b', ['user: <documentBlock>', 'assistant: [pay success]', 'assistant: Done']],
    [' ', []],
  ]) {
    const first = scripted([CALL, 'Done'])
    const shown = ref(first.agent)
    mount(shown, () => useTool(pay(() => 'paid')))
    await loaded(first.store)
    const sent = first.store.send(new File([content], 'bill.csv'))
    shown.value = scripted([]).agent
    await sent.catch(() => {})
    assert.deepEqual(screen(first.store), shows)
    if (shows.length > 0) await new Promise(first.store.subscribe)
    assert.deepEqual(first.agent.tools, [])
  }
})

test('a stop ends the wait for a tool', async () => {
  const { agent, store } = scripted([CALL, 'Done'])
  mount(agent)
  const unmount = mount(agent, () => useTool(pay(() => 'paid', { needsApproval: true })))
  await store.send('Hi')
  unmount()
  store.approve(store.getSnapshot().approvals[0].id)
  await turn()
  await store.stop()
  assert.equal(store.getSnapshot().status.result.stopReason, 'cancelled')
})

test("a card answers for the call that it shows, though other agents' calls have its id", async () => {
  const calls = (...listed) => ({
    toolCalls: listed.map(([name, input], at) => ({ name, input, toolUseId: `call_${at}` })),
  })
  const paid = []
  const inputSchema = z.object({ to: z.string() })
  const paying = tool(pay(({ to }) => paid.push(to), { inputSchema, needsApproval: true }))
  const helper = (name) => {
    const replies = [calls(['pay', { to: `${name}0` }], ['pay', { to: `${name}1` }]), 'Paid']
    return scripted(replies, { name, tools: [paying] }).agent.asTool()
  }
  const reply = calls(['a', { input: 'Go' }], ['pay', { to: 'own' }], ['b', { input: 'Go' }])
  const { store } = scripted([reply, 'Done'], { tools: [helper('a'), helper('b'), paying] })
  await store.send('Hi')
  const cardsOf = ({ parts }) => parts.flatMap((part) => part.steps?.slice(1).flatMap(cardsOf) ?? part)
  function drawn() {
    const cards = {}
    const slot = (call) => void Object.assign(cards, { [call.input.to]: call })
    mount(store, undefined, () => cardsOf(store.getSnapshot().reply).map((part) => h(ToolCall, { part }, slot)))
    return cards
  }
  const asked = () => Object.entries(drawn()).map(([to, { approval }]) => `${to}: ${approval?.input.to}`)
  assert.deepEqual(asked(), ['a0: a0', 'a1: a1', 'own: own', 'b0: b0', 'b1: b1'])
  await drawn().b0.approve()
  assert.deepEqual(paid, ['b0'])
  assert.deepEqual(asked(), ['a0: a0', 'a1: a1', 'own: own', 'b0: undefined', 'b1: b1'])
  // A second click, before the call has started, must not answer for the one beside it.
  const approved = drawn().a0.approve()
  assert.deepEqual(asked(), ['a0: undefined', 'a1: a1', 'own: own', 'b0: undefined', 'b1: b1'])
  await approved
  assert.deepEqual(paid, ['b0', 'a0'])
})
