import assert from 'node:assert/strict'
import { test } from 'node:test'
import { validateUIMessages } from 'ai'
import { Agent, BeforeToolsEvent, tool } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { serveAgent } from 'belay-agents/worker'
import { z } from 'zod'
import * as wire from '../../test-support/providers/chat-wire.js'
import { countingTool, heard, openResponse, scripted, sessionIn, shout, waiting } from '../ui/support.js'
import { agentIn } from '../worker/support.js'
import { chatOver, line } from './support.js'

const call = (...names) => ({ toolCalls: names.map((name) => ({ name })) })
const asking = (name, callback) => tool({ name, description: name, needsApproval: true, callback })
const lastPart = (chat) => chat.lastMessage.parts.at(-1)
const asked = (chat) => chat.lastMessage.parts.filter(({ state }) => state === 'approval-requested')

function fedAgent(replies, config) {
  const responses = replies.map(({ response }) => response)
  const clientConfig = { baseURL: 'http://127.0.0.1/v1', fetch: async () => responses.shift() }
  return new Agent({
    model: new OpenAIModel({ api: 'chat', modelId: 'test', apiKey: 'dummy-key', clientConfig }),
    ...config,
  })
}

test('input and progress stream, and a retry withdraws only its own text', async () => {
  const replies = [openResponse(), openResponse(), openResponse()]
  let release
  async function* callback() {
    yield 'half'
    await new Promise((resolve) => (release = resolve))
    return [1]
  }
  const tools = [tool({ name: 'find', description: 'Finds', callback })]
  const chat = await chatOver(fedAgent(replies, { tools, retryStrategy: waiting(1) }))
  const sent = chat.sendMessage({ text: 'Go' })
  const input = (text, more) =>
    replies[0].write(wire.chunk({ tool_calls: [{ index: 0, id: 'c', function: { arguments: text, ...more } }] }))
  input('{"q":"Os', { name: 'find' })
  await chat.until(() => lastPart(chat).input?.q === 'Os')
  input('lo","n":[1,')
  await chat.until(() => lastPart(chat).input.q === 'Oslo' && lastPart(chat).state === 'input-streaming')
  input('2]}')
  replies[0].finish('tool_calls')
  await chat.until(() => lastPart(chat).preliminary && lastPart(chat).output === 'half')
  release()
  replies[1].say('Half')
  await chat.until(() => lastPart(chat).text === 'Half')
  replies[1].drop()
  await chat.until(() => chat.shown()[1] === '[find output-available]')
  replies[2].say('Whole')
  replies[2].finish()
  await sent
  assert.deepEqual(chat.shown(), ['Go', '[find output-available] | Whole'])
  const { input: whole, output, preliminary } = chat.lastMessage.parts[1]
  assert.deepEqual([whole, output, preliminary], [{ q: 'Oslo', n: [1, 2] }, [1], undefined])
  assert.equal(chat.chunks.filter(({ type }) => type === 'reset-step').length, 1)
  assert.deepEqual(chat.chunks.at(-1), { type: 'finish', finishReason: 'stop' })
})

for (const [place, reach] of Object.entries({
  page: (agent) => agent,
  worker: (agent) => agentIn(() => serveAgent(agent)).store,
})) {
  test(`edit, regenerate and a shortened history rewind an agent in the ${place}, and repeat no tool`, async () => {
    const find = countingTool('find')
    const replies = [{ reasoning: 'Hm', ...call('find') }, 'One', 'Two', 'B', 'Three', 'C', 'D', 'E']
    const { agent, model } = scripted(replies, { tools: [find.tool] })
    const chat = await chatOver(reach(agent))
    await chat.sendMessage({ text: 'a' })
    await chat.regenerate()
    assert.deepEqual(chat.shown(), ['a', 'Hm | [find output-available] | Two'])
    await chat.sendMessage({ text: 'b' })
    await chat.regenerate({ messageId: chat.messages[1].id })
    assert.deepEqual(chat.shown(), ['a', 'Hm | [find output-available] | Three'])
    assert.equal(heard(model.calls.at(-1)).length, 3)
    await chat.sendMessage({ text: 'c', messageId: chat.messages[0].id })
    await chat.sendMessage({ text: 'd' })
    chat.messages = chat.messages.slice(0, 2)
    await chat.sendMessage({ text: 'e' })
    assert.deepEqual(heard(model.calls.at(-1)), ['c', 'C', 'e'])
    assert.deepEqual((await chat.load()).map(line), chat.shown())
    assert.equal(find.runs, 1)
  })

  test(`approvals in the ${place} are answered together, with a reason`, async () => {
    const ran = []
    const tools = ['pay', 'wipe'].map((name) => asking(name, () => ran.push(name)))
    const { agent, model } = scripted([call('pay', 'wipe'), 'Done'], { tools })
    const chat = await chatOver(reach(agent))
    await chat.sendMessage({ text: 'Go' })
    const [pay, wipe] = asked(chat)
    await chat.addToolApprovalResponse({ id: pay.approval.id, approved: true })
    await chat.addToolApprovalResponse({ id: wipe.approval.id, approved: false, reason: 'Keep it' })
    await chat.until(() => chat.status === 'ready' && lastPart(chat).text)
    assert.deepEqual(chat.shown(), ['Go', '[pay output-available] | [wipe output-denied] | Done'])
    assert.deepEqual(ran, ['pay'])
    assert.match(JSON.stringify(model.calls[1].messages.at(-1)), /Keep it/)
    await validateUIMessages({ messages: chat.messages })
    await validateUIMessages({ messages: await chat.load() })
  })
}

test('an approval outlives a reload, and a call behind it does not hold up the answer', async () => {
  const [storage, next] = [new InMemoryStorage(), countingTool('next')]
  const config = () => ({
    tools: [asking('pay', () => 'Paid'), next.tool],
    toolExecutor: 'sequential',
    ...sessionIn(storage),
  })
  await (await chatOver(scripted([call('pay', 'next')], config()).agent)).sendMessage({ text: 'Go' })
  const chat = await chatOver(scripted(['Done'], config()).agent)
  await chat.resumeStream()
  await chat.addToolApprovalResponse({ id: asked(chat)[0].approval.id, approved: true })
  await chat.until(() => chat.status === 'ready' && lastPart(chat).text)
  assert.deepEqual(chat.shown(), ['Go', '[pay output-available] | [next output-available] | Done'])
})

test('a question about a whole reply needs a yes on each call, and outlasts a prompt that it refused', async () => {
  const find = countingTool('find')
  const { agent } = scripted([call('find', 'find'), 'Done'], { tools: [find.tool] })
  agent.addHook(BeforeToolsEvent, (event) => {
    if (event.interrupt({ name: 'all' }) !== true) event.cancel = 'No'
  })
  const chat = await chatOver(agent)
  await chat.sendMessage({ text: 'Go' })
  const [first, second] = asked(chat)
  await chat.sendMessage({ text: 'Other' })
  assert.match(chat.error.message, /approvals must be answered/)
  await chat.addToolApprovalResponse({ id: first.approval.id, approved: true })
  await chat.addToolApprovalResponse({ id: second.approval.id, approved: false })
  await chat.sendMessage()
  assert.deepEqual(chat.shown(), ['Go', '[find output-denied] | [find output-denied] | Done', 'Other'])
  assert.equal(find.runs, 0)
})

test('stop ends the run and keeps its text, marked after a reload', async () => {
  const replies = [openResponse(), openResponse()]
  const chat = await chatOver(fedAgent(replies))
  void chat.sendMessage({ text: 'a' })
  replies[0].say('Half')
  await chat.until(() => lastPart(chat).text === 'Half')
  await chat.stop()
  replies[1].say('B')
  replies[1].finish()
  await chat.sendMessage({ text: 'b' })
  assert.deepEqual(chat.shown(), ['a', 'Half', 'b', 'B'])
  assert.deepEqual(
    (await chat.load()).map(({ metadata }) => metadata?.status),
    [undefined, 'stopped', undefined, 'complete'],
  )
})

test('a failure is the error, and regenerate carries on from it', async () => {
  const find = countingTool('find')
  const { agent } = scripted([call('find'), 'Done'], {
    tools: [find.tool],
    faults: ['ok', 'drop'],
    retryStrategy: null,
  })
  const chat = await chatOver(agent)
  await chat.sendMessage({ text: 'Go' })
  assert.deepEqual([chat.status, chat.lastMessage.metadata.status], ['error', 'failed'])
  await chat.regenerate()
  assert.deepEqual([chat.status, find.runs, ...chat.shown()], ['ready', 1, 'Go', '[find output-available] | Done'])
})

test('files reach the model and come back, and one that is refused ends nothing', async () => {
  const { agent, model } = scripted(shout)
  const chat = await chatOver(agent)
  const file = (filename, mediaType, bytes) => ({
    type: 'file',
    filename,
    mediaType,
    url: `data:${mediaType};base64,${btoa(bytes)}`,
  })
  await chat.sendMessage({ text: 'a', files: [file('app.exe', 'application/octet-stream', 'MZ\0\0\xff')] })
  assert.match(chat.error.message, /"app.exe"/)
  const link = { type: 'file', mediaType: 'image/png', url: 'http://127.0.0.1/a.png' }
  await chat.sendMessage({ text: 'b', files: [file('rows.csv', 'application/vnd.ms-excel', 'x,y'), link] })
  await chat.sendMessage({ text: 'c' })
  assert.deepEqual(heard(model.calls.at(-1)).slice(1), ['B', 'c'])
  const [table, picture] = (await chat.load())[0].parts
  assert.deepEqual([table.url, picture], [`data:text/csv;base64,${btoa('x,y')}`, link])
})

test('a history that only the kit has becomes the agent’s, as does one with a gap', async () => {
  const first = await chatOver(scripted([call('find'), 'A'], { tools: [countingTool('find').tool] }).agent)
  await first.sendMessage({ text: 'a' })
  const { agent, model } = scripted(shout, sessionIn(new InMemoryStorage()))
  const chat = await chatOver(agent, first.messages)
  await chat.sendMessage({ text: 'b' })
  assert.deepEqual(heard(model.calls.at(-1)), ['a', 'find()', '<toolResultBlock>', 'A', 'b'])
  assert.deepEqual(chat.shown().slice(2), ['b', 'B'])
  chat.messages = chat.messages.slice(2)
  await chat.sendMessage({ text: 'c' })
  assert.deepEqual(heard(model.calls.at(-1)), ['b', 'B', 'c'])
  assert.deepEqual(chat.shown(), ['b', 'B', 'c', 'C'])
})

test('a yes on a card that was answered elsewhere is not given to a later call with its id', async () => {
  const paid = []
  const pay = { toolCalls: [{ name: 'pay', toolUseId: 'same', input: { amount: 1 } }] }
  const { agent } = scripted([pay, pay, 'Done', pay], { tools: [asking('pay', ({ amount }) => paid.push(amount))] })
  const store = getAgentStore(agent)
  const chat = await chatOver(agent)
  await chat.sendMessage({ text: 'Go' })
  const { id } = asked(chat)[0].approval
  await store.approve(id)
  assert.equal(store.getSnapshot().approvals[0].id, id)
  await chat.addToolApprovalResponse({ id, approved: true })
  await chat.until(() => chat.status === 'ready' && chat.lastMessage.parts[1].state === 'output-available')
  assert.deepEqual([paid, chat.shown()[1]], [[1], '[pay output-available] | [pay approval-requested]'])

  await store.approve(id)
  await store.send('Again')
  await chat.addToolApprovalResponse({ id, approved: true })
  await chat.until(() => chat.status === 'error')
  assert.match(chat.error.message, /gone on elsewhere/)
  assert.deepEqual(paid, [1, 1])
})

test("the question about a child's call names that call", async () => {
  const wiped = []
  const wipe = { toolCalls: [{ name: 'wipe', input: { all: true } }] }
  const child = scripted([wipe, 'Wiped'], { name: 'helper', tools: [asking('wipe', () => wiped.push(1))] }).agent
  const ask = { toolCalls: [{ name: 'helper', input: { input: 'Tidy up' } }] }
  const chat = await chatOver(scripted([ask, 'Done'], { tools: [child.asTool()] }).agent)
  await chat.sendMessage({ text: 'Go' })
  const { id, requestReason } = asked(chat)[0].approval
  assert.match(requestReason, /wipe\({"all":true}\)/)
  await chat.addToolApprovalResponse({ id, approved: true })
  await chat.until(() => chat.status === 'ready' && lastPart(chat).text)
  assert.deepEqual(wiped, [1])
})

test("in the kit's own history, progress is no result and a denial keeps its reason", async () => {
  const parts = [
    { type: 'tool-find', toolCallId: 'a', input: {}, state: 'output-available', output: 'half', preliminary: true },
    {
      type: 'tool-wipe',
      toolCallId: 'b',
      input: {},
      state: 'output-denied',
      approval: { id: 'b', approved: false, reason: 'Keep it' },
    },
  ]
  const { agent, model } = scripted(shout)
  const chat = await chatOver(agent, [
    { id: '1', role: 'user', parts: [{ type: 'text', text: 'a' }] },
    { id: '2', role: 'assistant', parts },
  ])
  await chat.sendMessage({ text: 'b' })
  const sent = JSON.stringify(model.calls[0].messages)
  assert.match(sent, /Keep it/)
  assert.doesNotMatch(sent, /half/)
})

test('structured output reaches the kit though its reply has no text, and the last outlasts a reload', async () => {
  const storage = new InMemoryStorage()
  const answer = (n) => ({ toolCalls: [{ name: 'strands_structured_output', input: { n } }] })
  const config = () => ({ structuredOutputSchema: z.object({ n: z.number() }), ...sessionIn(storage) })
  const { agent, model } = scripted([answer(1), { text: 'Here', ...answer(2) }, answer(3)], config())
  const chat = await chatOver(agent)
  await chat.sendMessage({ text: 'a' })
  await chat.sendMessage({ text: 'b' })
  const outputsOf = (messages) => messages.map(({ metadata }) => metadata?.output?.n)
  assert.deepEqual(outputsOf(chat.messages), [undefined, 1, undefined, 2])
  await chat.regenerate()
  assert.deepEqual(chat.lastMessage.metadata, { status: 'complete', output: { n: 3 } })
  assert.equal(heard(model.calls.at(-1)).length, 4)
  const { messages } = await chatOver(scripted([], config()).agent)
  assert.deepEqual(outputsOf(messages), [undefined, undefined, 3])
  for (const each of [chat.messages, messages]) await validateUIMessages({ messages: each })
})
