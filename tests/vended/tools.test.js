import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { stop } from 'belay-agents/experimental/vended-tools/stop'
import { InMemoryStorage } from 'belay-agents/storage'
import * as vended from 'belay-agents/vended-tools'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { calls } from '../../test-support/agents/script.js'
import { copyOf, hangIn } from '../../test-support/storage.js'
import { call, resultsOf, shellSandbox } from './helpers.js'

const { handoffToUser, makeNotebook, makeShell, notebook, sleep } = vended
const durable = (storage) => new belay.SessionManager({ sessionId: 's', storage, durable: true })

test('only the tools that can safely run twice are idempotent', () => {
  const tools = [notebook, sleep, handoffToUser, vended.httpRequest, vended.webFetch, makeShell(), stop]
  const names = tools.filter(({ idempotent }) => idempotent).map(({ name }) => name)
  assert.deepEqual(names, ['sleep', 'handoff_to_user', 'web_fetch', 'stop'])
})

test('a cancel ends a sleep', async () => {
  const agent = agentOf(belay, [call('sleep', { duration: 1e6 })], { tools: [vended.makeSleep({ maxDuration: 1e6 })] })
  agent.addHook(belay.BeforeToolCallEvent, () => void setTimeout(() => agent.cancel(), 10))
  assert.equal((await agent.invoke('Wait')).stopReason, 'cancelled')
})

test('a stop that had finished still ends the run after a reload', async () => {
  const ask = belay.tool({ name: 'ask', description: 'Asks.', needsApproval: true, callback: () => 'ok' })
  const storage = new InMemoryStorage()
  const first = agentOf(belay, [calls('stop', 'ask')], { tools: [stop, ask], sessionManager: durable(storage) })
  const [{ id }] = (await first.invoke('Go')).interrupts
  const second = agentOf(belay, [], { tools: [stop, ask], sessionManager: durable(await copyOf(storage)) })
  assert.equal(
    String(await second.invoke([{ interruptResponse: { interruptId: id, response: true } }])),
    'Agent loop stopped.',
  )
  assert.equal(second.model.requests.length, 0)
})

test('a stop that is added later works, and one that is refused does not stop', async () => {
  const agent = agentOf(belay, [call('stop', { message: 'Bye' }), call('stop', { message: 5 })])
  agent.toolRegistry.add([stop])
  assert.deepEqual([String(await agent.invoke('Go')), String(await agent.invoke('Again'))], ['Bye', 'done'])
})

test('a notebook takes any name and nulls, and loses nothing at its limit', async () => {
  const context = { agent: agentOf(belay) }
  const small = makeNotebook({ maxNotebookSizeBytes: 4 })
  await assert.rejects(small.invoke({ mode: 'read', name: 'constructor' }, context), /No notebook is called/)
  await small.invoke({ mode: 'create', name: '__proto__', newStr: 'éé', oldStr: null }, context)
  await assert.rejects(small.invoke({ mode: 'write', name: '__proto__', newStr: 'x' }, context), /only 4/)
  assert.equal(await small.invoke({ mode: 'read', name: '__proto__', readRange: null }, context), 'éé')
})

test('an agent with no sandbox says so', async () => {
  for (const sandbox of [undefined, false]) {
    const agent = agentOf(belay, [call('shell', { command: 'true' })], { sandbox, tools: [makeShell()] })
    assert.throws(() => agent.sandbox, belay.DefaultNotConfiguredError)
    await agent.invoke('Go')
    assert.match(resultsOf(agent)[0].content[0].text, /no sandbox.*"sandbox"/)
  }
  assert.throws(() => agentOf(belay, [], { sandbox: true }), /"sandbox" must be a Sandbox or false/)
})

test("a sandbox's tools give way to the agent's, and a cancel reaches its command", async (t) => {
  const sandbox = shellSandbox(t)
  sandbox.getTools = () => [makeShell(sandbox), toolOf(belay, 'mine', () => 'theirs')]
  const tools = [toolOf(belay, 'mine', () => 'mine')]
  const agent = agentOf(belay, [call('mine'), call('shell', { command: 'true' })], { sandbox, tools })
  sandbox.execute = async (_, { signal }) => {
    agent.cancel()
    if (signal.aborted) throw new belay.SandboxAbortError()
  }
  await agent.invoke('Go')
  assert.deepEqual(
    [transcript(agent.messages)[2], transcript(agent.messages)[4]],
    ['user: mine', 'user: Error: The command was stopped'],
  )
})

test('a shell sandbox keeps any bytes under any name', async (t) => {
  const sandbox = shellSandbox(t)
  const names = ["it's $(echo a) `b`", '-rf', 'two\nlines', '.hidden', '*', '%s é']
  for (const name of names) await sandbox.writeText(name, name)
  for (const name of names) assert.equal(await sandbox.readText(name), name)
  assert.deepEqual((await sandbox.listFiles('.')).map(({ name }) => name).sort(), names.toSorted())
  const bytes = Uint8Array.from({ length: 200_000 }, (_, index) => index % 257)
  await sandbox.writeFile('-a/b/large', bytes)
  assert.deepEqual(await sandbox.readFile('-a/b/large'), bytes)
  await sandbox.removeFile('-a/b/large')
  assert.deepEqual(await sandbox.listFiles('-a/b'), [])
  await assert.rejects(sandbox.executeCode('', 'sh; true'), /must name an interpreter/)
})

test('cut at any write, a run writes its note once and stops as it was asked to', async () => {
  const replies = [call('notebook', { mode: 'write', newStr: 'a' }), call('stop', { message: 'Bye' }, 'c2')]
  const open = (storage, script) =>
    agentOf(belay, script, { tools: [notebook, stop], sessionManager: durable(storage) })
  const [storage, cuts] = [new InMemoryStorage(), []]
  await open(
    hangIn(storage, 'write', async () => cuts.push(await copyOf(storage))),
    replies,
  ).invoke('Go')
  let resumed = 0
  for (const cut of cuts) {
    const agent = open(cut, [])
    await agent.initialize()
    if (!agent.unfinished) continue
    const given =
      agent.messages.filter(({ role }) => role === 'assistant').length + Number(!!agent.runScope.checkpoint.turn)
    agent.model = agentOf(belay, replies.slice(given)).model
    assert.equal(String(await agent.resume()), 'Bye')
    assert.match(agent.appState.get('notebooks')?.default ?? '', /^a?$/)
    resumed++
  }
  assert.ok(resumed > 4)
})
