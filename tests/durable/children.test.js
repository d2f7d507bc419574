// biome-ignore-all lint/performance/noDynamicNamespaceImportAccess: classes are listed by name, and nothing is bundled

// What cuts.js does not reach: children that are stopped, abandoned or repeated, and those with sessions of their own.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, reply, says, toolUse } from '../../test-support/agents/script.js'
import { answers } from '../../test-support/agents/stage.js'
import { copyOf, LATEST } from '../../test-support/storage.js'

const asks = (name, id = name) => reply('toolUse', toolUse(name, id, '{"input":"Go"}'))
const session = (storage, options) => new belay.SessionManager({ storage, durable: true, ...options })

/** A durable parent, whose child has the tools `pay`, `ask` and `wait`. `wait` runs `onWait`. */
function family(storage, { parentSays = [asks('child')], childSays = [], onWait = () => {}, childSession } = {}) {
  const ran = []
  const tools = [
    toolOf(belay, 'pay', () => ran.push('pay') && 'paid'),
    toolOf(belay, 'ask', (_, { interrupt }) => interrupt({ name: 'sure' }) && ran.push('ask') && 'asked'),
    toolOf(belay, 'wait', async (_, context) => (await onWait(context)) ?? 'waited'),
  ]
  const sessionManager = childSession && session(storage, { sessionId: 'child', ...childSession })
  const child = agentOf(belay, childSays, { name: 'child', tools, sessionManager })
  const config = { tools: [child.asTool({ preserveContext: !!childSession })], sessionManager: session(storage) }
  return { ran, child, parent: agentOf(belay, parentSays, config) }
}

function answerFromHistory({ model }, first, later) {
  model.stream = async function* (messages) {
    yield* messages.length === 1 ? first : later
  }
}

/** The storage as it was when the child had paid and was waiting. */
async function cutWhileWaiting(options) {
  const storage = new InMemoryStorage()
  let disk
  async function onWait() {
    disk = await copyOf(storage)
  }
  await family(storage, { childSays: [calls('pay'), calls('wait')], onWait, ...options }).parent.invoke('hi')
  return disk
}

test("new input closes a cut run, and the parent's model is told what the child had done", async () => {
  const { parent, child, ran } = family(await cutWhileWaiting(), { parentSays: [] })
  await parent.invoke('Never mind')
  assert.match(transcript(parent.messages)[2], /unknown\.\n.*ran these tools: pay\.\n.*started these.*: wait\.$/)
  assert.deepEqual([ran, child.model.requests], [[], []])
})

test("a stop tells the parent's model what ran, at any depth", async () => {
  const grandchild = agentOf(belay, [calls('pay'), [() => parent.cancel(), () => new Promise(() => {})]], {
    name: 'grandchild',
    tools: [toolOf(belay, 'pay')],
  })
  const child = agentOf(belay, [asks('grandchild')], { name: 'child', tools: [grandchild] })
  const parent = agentOf(belay, [asks('child')], { tools: [child] })
  assert.equal((await parent.invoke('hi')).stopReason, 'cancelled')
  assert.equal(transcript(parent.messages)[2], 'user: Cancelled by user,Before that, it ran these tools: pay.')
})

test('a child that fails after a reload names the tools that ran before it', async () => {
  const { parent } = family(await cutWhileWaiting(), { parentSays: [], childSays: [[boom()]] })
  await parent.resume()
  assert.equal(transcript(parent.messages)[2], 'user: Error: boom\nBefore that, it ran these tools: pay.')
})

test('a consumer that leaves at any event, and resumes at once, gets the real answer and one payment', async () => {
  for (let at = 0; ; at++) {
    const { parent, child, ran } = family(new InMemoryStorage())
    answerFromHistory(child, calls('pay'), says('real'))
    answerFromHistory(parent, asks('child'), says('end'))
    let seen = 0
    for await (const _ of parent.stream('hi')) if (seen++ === at) break
    if (seen <= at) return assert.ok(at > 30)
    if (parent.unfinished) await parent.resume()
    if (parent.messages.length > 1) assert.equal(transcript(parent.messages)[2], 'user: real', `event ${at}`)
    assert.ok(ran.length <= 1, `event ${at}`)
  }
})

test('a hook that repeats the call gets a new run of the child', async () => {
  const { parent, child } = family(new InMemoryStorage(), { childSays: [calls('pay'), says('one'), says('two')] })
  parent.addHook(belay.AfterToolCallEvent, (event) => {
    event.retry = event.result.content[0].text === 'one'
  })
  await parent.invoke('hi')
  assert.deepEqual([transcript(parent.messages)[2], child.model.requests.at(-1).length], ['user: two', 1])
})

for (const durable of [false, true]) {
  const childSession = { durable }
  const kind = `a child with its own ${durable ? 'durable ' : ''}session`

  test(`${kind} carries on after a reload`, async () => {
    const options = { parentSays: [], childSays: [says('real')], childSession }
    const { parent, child, ran } = family(await cutWhileWaiting({ childSession }), options)
    await parent.resume()
    assert.deepEqual([transcript(parent.messages)[2], child.messages.length, ran], ['user: real', 6, []])
  })

  for (const stopAt of [
    'parent BeforeToolCall',
    'child BeforeInvocation',
    'child BeforeToolCall',
    'child ToolResult',
  ]) {
    test(`${kind} takes later calls once it is paused, approved, stopped at ${stopAt} and reloaded`, async () => {
      const storage = new InMemoryStorage()
      const first = family(storage, { childSays: [calls('pay'), calls('ask')], childSession })
      const paused = await first.parent.invoke('hi')
      const [who, type] = stopAt.split(' ')
      first[who].addHook(belay[`${type}Event`], () => first.parent.cancel())
      assert.equal((await first.parent.invoke(answers(paused))).stopReason, 'cancelled')
      assert.match(transcript(first.parent.messages)[2], /ran these tools: pay/)

      const options = { parentSays: [asks('child', 'again')], childSays: [says('ready')], childSession }
      const { parent, child, ran } = family(await copyOf(storage), options)
      await parent.invoke('again')
      assert.deepEqual([transcript(parent.messages).at(-2), ran], ['user: ready', []])
      assert.ok(transcript(child.messages).includes('user: paid'))
    })
  }
}

test("a step writes and encodes only what is new, in a parent's turn and in a child's", async (t) => {
  async function entriesFor(count, isChild) {
    const storage = new InMemoryStorage()
    const write = t.mock.method(storage, 'write')
    const encode = t.mock.method(belay.ToolResultBlock.prototype, 'toJSON')
    const config = { name: 'child', tools: [toolOf(belay, 'a', () => 'x'.repeat(2000))], toolExecutor: 'sequential' }
    const sessionManager = session(storage)
    const worker = agentOf(belay, [calls(...Array(count).fill('a'))], {
      ...config,
      ...(!isChild && { sessionManager }),
    })
    await (isChild ? agentOf(belay, [asks('child')], { tools: [worker], sessionManager }) : worker).invoke('hi')
    encode.mock.restore()
    const sizes = write.mock.calls.flatMap(({ arguments: [key, data] }) => (key === LATEST ? [] : data.length))
    return { large: sizes.filter((size) => size > 2600).length, encodingsPerCall: encode.mock.callCount() / count }
  }
  for (const isChild of [false, true]) {
    const [few, many] = [await entriesFor(40, isChild), await entriesFor(80, isChild)]
    assert.ok(many.large <= 2 && many.encodingsPerCall <= few.encodingsPerCall, JSON.stringify([few, many]))
  }
})
