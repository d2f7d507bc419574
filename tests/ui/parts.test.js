// What a page draws beside text: a call as it arrives and runs, a child's steps, and structured output.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { z } from 'zod'
import * as chat from '../../test-support/providers/chat-wire.js'
import { contentsOf, storageWith } from '../../test-support/storage.js'
import {
  countingTool,
  fed,
  idOf,
  kept,
  line,
  loaded,
  openResponse,
  screen,
  scripted,
  sessionIn,
  until,
  untilStatus,
  waiting,
} from './support.js'

const OUTPUT = 'strands_structured_output'
const calls = (name, input = {}) => ({ toolCalls: [{ name, input }] })
const begin = (name) => chat.chunk({ tool_calls: [{ index: 0, id: 'c', type: 'function', function: { name } }] })
const more = (piece) => chat.chunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] })
const callIn = ({ messages, reply }) => (reply ?? messages[1])?.parts.find(({ type }) => type === 'tool')
const untilCall = async (store, holds) => callIn(await until(store, (state) => callIn(state) && holds(callIn(state))))
const same = (first, second) => JSON.stringify(first) === JSON.stringify(second)

async function reloaded(storage, config) {
  const tab = scripted(config?.replies ?? [], { ...sessionIn(storage), tools: config?.tools ?? [] })
  await loaded(tab.store)
  return tab.store
}

test('a call shows its input as it arrives, also in a tab that joins late', async () => {
  const [storage, first] = [new InMemoryStorage(), openResponse()]
  const responses = [first.response, chat.response(chat.textReply('Done'))]
  const here = fed(responses, { tools: [countingTool('note').tool], ...sessionIn(storage) })
  const sent = here.send('Go')
  first.write(begin('note'), more('{"tags":["a"],"text":"Hel'))
  const early = await untilCall(here, ({ partialInput }) => partialInput?.text)
  assert.deepEqual([early.input, early.partialInput], [undefined, { tags: ['a'], text: 'Hel' }])

  const there = await reloaded(storage)
  await untilCall(there, ({ partialInput }) => partialInput?.text === 'Hel')
  first.write(more('lo"}'))
  await untilCall(there, ({ partialInput }) => partialInput?.text === 'Hello')
  const later = await untilCall(here, ({ partialInput }) => partialInput?.text === 'Hello')
  assert.equal(later.partialInput.tags, early.partialInput.tags)
  first.finish('tool_calls')
  await sent
  const { input, partialInput, output } = callIn(here.getSnapshot())
  assert.deepEqual([input.text, partialInput, output], ['Hello', undefined, 'note ran'])
})

test('what crosses to another tab is linear in a 1 MB input, however often its tool reports', async (t) => {
  const [storage, first] = [new InMemoryStorage(), openResponse()]
  const callback = async function* () {
    for (let done = 0; done < 30; done++) yield done
    return 'Saved'
  }
  const tools = [tool({ name: 'save', description: 'Saves', callback })]
  const here = fed([first.response, chat.response(chat.textReply('Done'))], { tools, ...sessionIn(storage) })
  const there = await reloaded(storage)
  const posts = t.mock.method(BroadcastChannel.prototype, 'postMessage')
  const sent = here.send('Go')
  first.write(begin('save'), more('{"rows":[0'))
  await untilCall(there, ({ partialInput }) => partialInput)
  for (let n = 1; n <= 100; n++) {
    first.write(more(`,"${'x'.repeat(10_000)}"`))
    if (n % 10 === 0) await untilCall(there, ({ partialInput }) => partialInput.rows.length > n)
  }
  first.write(more(']}'))
  first.finish('tool_calls')
  await sent
  const size = JSON.stringify(posts.mock.calls.map((call) => call.arguments)).length
  assert.ok(size > 1e6 && size < 6e6, `${size} characters crossed`)
})

test('progress is the last value yielded and output the plain value returned, in all tabs and after a reload', async () => {
  const storage = new InMemoryStorage()
  const gate = countingTool('gate', { held: true })
  const callback = async function* () {
    yield { done: 1 }
    yield { done: 2 }
    await gate.tool.invoke({})
    return [1, 2]
  }
  const tools = [tool({ name: 'count', description: 'Counts', callback })]
  const { store } = scripted([calls('count'), 'Done'], { tools, ...sessionIn(storage) })
  const there = await reloaded(storage)
  const sent = store.send('Go')
  for (const tab of [store, there]) {
    assert.equal((await untilCall(tab, ({ progress }) => progress?.done === 2)).status, 'running')
  }
  gate.release()
  await sent
  const { progress, output } = callIn(store.getSnapshot())
  assert.deepEqual([progress, output], [{ done: 2 }, [1, 2]])
  assert.deepEqual(kept(await reloaded(storage)), kept(store))
})

const child = (name, replies, tools, { faults, ...options } = {}) =>
  new Agent({ name, model: new ScriptedModel({ replies, faults }), tools, retryStrategy: waiting(1) }).asTool(options)

/** Steps as lines, with those of their calls in lists after them. */
const outline = ({ steps = [] }) =>
  steps.flatMap((step) => [line(step), ...step.parts.filter((part) => part.steps).map(outline)])

for (const delegate of [false, true]) {
  test(`steps are live at any depth, and there after a reload${delegate ? ', for delegates too' : ''}`, async () => {
    const storage = new InMemoryStorage()
    const dig = countingTool('dig', { held: true })
    const inner = child('inner', [calls('dig'), 'Found it'], [dig.tool], { delegate, faults: ['ok', 'drop'] })
    const outer = child('outer', [calls('inner', { input: 'Deeper' }), 'All found'], [inner], { delegate })
    const { store } = scripted([calls('outer', { input: 'Look' }), 'Done'], { tools: [outer], ...sessionIn(storage) })
    const sent = store.send('Go')
    const live = [
      'user: Look',
      'assistant (pending): [inner running]',
      ['user: Deeper', 'assistant (pending): [dig running]'],
    ]
    const { steps } = await untilCall(store, (call) => same(outline(call), live))
    await untilCall(await reloaded(storage), (call) => same(outline(call), live))
    dig.release()
    await sent
    const call = callIn(store.getSnapshot())
    assert.deepEqual(outline(call), [
      'user: Look',
      'assistant: [inner success]',
      ['user: Deeper', 'assistant: [dig success]', 'assistant: Found it'],
      `assistant: ${delegate ? 'Found it' : 'All found'}`,
    ])
    assert.equal(call.steps[0], steps[0])
    assert.equal(call.steps[1].id, steps[1].id)
    assert.deepEqual(kept(await reloaded(storage)), kept(store))
  })
}

test("a child's paused call is carried on in its step after a reload, with the input that ran", async () => {
  const storage = new InMemoryStorage()
  const inputSchema = z.object({ amount: z.number() })
  const pay = tool({ name: 'pay', description: 'Pays', inputSchema, needsApproval: true, callback: (i) => i.amount })
  const tools = [child('clerk', [calls('pay', { amount: 9 })], [pay])]
  await scripted([calls('clerk', { input: 'Pay' })], { tools, ...sessionIn(storage) }).store.send('Go')

  const store = await reloaded(storage, { replies: ['Done'], tools: [child('clerk', ['Paid'], [pay])] })
  assert.deepEqual(outline(callIn(store.getSnapshot())), ['user: Pay', 'assistant (pending): [pay paused]'])
  const [{ id, toolName, input }] = store.getSnapshot().approvals
  assert.deepEqual([toolName, input], ['pay', { amount: 9 }])
  await store.approve(id, { input: { amount: 4 } })
  const call = callIn(store.getSnapshot())
  assert.deepEqual(outline(call), ['user: Pay', 'assistant: [pay success]', 'assistant: Paid'])
  assert.deepEqual([call.steps[1].parts[0].input, call.steps[1].parts[0].output], [{ amount: 4 }, 4])
  assert.deepEqual(kept(await reloaded(storage)), kept(store))
})

test("a stop keeps a child's half reply as such", async () => {
  const storage = new InMemoryStorage()
  const tools = [child('writer', ['One two three'], [], { faults: ['stall'] })]
  const { store } = scripted([calls('writer', { input: 'Write' })], { tools, ...sessionIn(storage) })
  void store.send('Go')
  await untilCall(store, (call) => outline(call)[1] === 'assistant (pending): One two three')
  await store.stop()
  assert.deepEqual(outline(callIn(store.getSnapshot())), ['user: Write', 'assistant (stopped): One two three'])
  assert.deepEqual(kept(await reloaded(storage)), kept(store))
})

test('a child that a reload has cut off goes on in the steps that it had', async () => {
  const [storage, dig] = [new InMemoryStorage(), countingTool('dig')]
  const tools = [child('digger', [calls('dig'), 'Half'], [dig.tool], { faults: ['ok', 'stall'] })]
  const first = scripted([calls('digger', { input: 'Dig' })], { tools, ...sessionIn(storage) }).store
  void first.send('Go')
  await untilCall(first, (call) => outline(call)[2] === 'assistant (pending): Half')
  const left = await storageWith(await contentsOf(storage))
  await first.stop()

  const store = await reloaded(left, { replies: ['Done'], tools: [child('digger', ['Whole'], [dig.tool])] })
  assert.deepEqual(outline(callIn(store.getSnapshot())), ['user: Dig', 'assistant: [dig success]'])
  await store.resume()
  assert.deepEqual(outline(callIn(store.getSnapshot())), ['user: Dig', 'assistant: [dig success]', 'assistant: Whole'])
  assert.equal(dig.runs, 1)
})

test("a tool that yields an agent's events has its steps, and none of them as progress", async () => {
  const helper = new Agent({ model: new ScriptedModel({ replies: ['Hello'] }) })
  const callback = async function* () {
    return String(yield* helper.stream('Greet'))
  }
  const { store } = scripted([calls('ask'), 'Done'], { tools: [tool({ name: 'ask', description: 'Asks', callback })] })
  await store.send('Go')
  const call = callIn(store.getSnapshot())
  assert.deepEqual([outline(call), call.progress], [['user: Greet', 'assistant: Hello'], undefined])
})

test('output streams with no card, is taken back by a retry, and ends as the schema has parsed it', async () => {
  const [storage, first, second] = [new InMemoryStorage(), openResponse(), openResponse()]
  const structuredOutputSchema = z.array(z.string().transform((text) => text.toUpperCase()))
  const config = { structuredOutputSchema, retryStrategy: waiting(1), ...sessionIn(storage) }
  const tabs = [fed([first.response, second.response], config), await reloaded(storage)]
  const allShow = (value) => Promise.all(tabs.map((tab) => until(tab, ({ output }) => same(output, value))))
  const sent = tabs[0].send('List')
  first.write(begin(OUTPUT), more('{"value":["a","b'))
  await allShow(['a', 'b'])
  assert.deepEqual(tabs.map(screen), [['user: List'], ['user: List']])
  first.drop()
  await allShow(undefined)
  second.write(begin(OUTPUT), more('{"value":["c"]}'))
  await allShow(['c'])
  second.finish('tool_calls')
  await sent
  await allShow(['C'])
  const again = await reloaded(storage)
  assert.deepEqual([again.getSnapshot().output, screen(again)], [['C'], ['user: List']])
})

test('output follows the branch, and is gone once it is refused, has failed or has input after it', async () => {
  const storage = new InMemoryStorage()
  const options = { structuredOutputSchema: z.object({ n: z.number().transform(BigInt) }) }
  const replies = [calls(OUTPUT, { n: 'one' }), calls(OUTPUT, { n: 1 }), calls(OUTPUT, { n: 2 }), 'Plain']
  const faults = ['ok', 'ok', 'ok', 'ok', 'drop']
  const { store } = scripted([...replies, calls(OUTPUT, { n: 3 })], {
    faults,
    retryStrategy: null,
    ...sessionIn(storage),
  })
  await store.send('a', options)
  assert.deepEqual(store.getSnapshot().output, { n: 1n })
  const a = idOf(store, 'a')
  await store.edit(a, 'b', options)
  assert.deepEqual(store.getSnapshot().output, { n: 2n })
  await store.switchBranch(a)
  assert.deepEqual(store.getSnapshot().output, { n: 1n })
  assert.deepEqual((await reloaded(storage)).getSnapshot().output, { n: 1 })

  const sent = store.send('c')
  assert.equal(store.getSnapshot().output, undefined)
  await sent
  await store.send('d', options)
  assert.equal((await untilStatus(store, 'failed')).output, undefined)
})
