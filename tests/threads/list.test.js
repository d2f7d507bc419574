import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { Agent, BeforeToolCallEvent, configureLogging, DocumentBlock, ImageBlock, StorageError } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { createThreads, getAgentStore } from 'belay-agents/ui'
import { bundleWithEsbuild } from '../../scripts/lib/size.js'
import { says, scriptedModel } from '../../test-support/agents/script.js'
import { contentsOf, hang, hangIn, put } from '../../test-support/storage.js'
import { countingTool, waiting } from '../ui/support.js'
import { eventually, plain, reloaded, rowOf, started, tab, titles } from './support.js'

configureLogging({ debug() {}, info() {}, warn() {}, error() {} })

const STORAGES = {
  'an InMemoryStorage': () => new InMemoryStorage(),
  'a namespace': () => new InMemoryStorage().namespace('ann'),
  'a storage with only four methods': () => plain(new InMemoryStorage()),
}

for (const [name, make] of Object.entries(STORAGES)) {
  test(`threads are listed newest first, and outlive the page, in ${name}`, async () => {
    const { threads, storage } = tab({ storage: make() })
    const first = await started(threads, 'First')
    await started(threads, 'Second')
    const empty = await threads.create()
    assert.deepEqual(titles(threads), ['', 'Second', 'First'])
    const untouched = rowOf(threads, empty)
    await first.agent.invoke('More')
    assert.deepEqual(titles(threads), ['First', '', 'Second'])
    assert.equal(rowOf(threads, empty), untouched)
    assert.deepEqual(Object.keys(untouched), ['id', 'title', 'updatedAt', 'status'])

    const later = await reloaded(storage)
    assert.deepEqual(later.getSnapshot(), threads.getSnapshot())
    assert.equal((await later.open(first.id)).messages.length, 4)
  })
}

test('latest gives the newest thread, and makes only one if there is none', async () => {
  const { threads, storage } = tab()
  const [made, same] = await Promise.all([threads.latest(), threads.latest()])
  assert.deepEqual([same, titles(threads)], [made, ['']])
  const { id } = await started(threads, 'Newer')
  assert.equal(await tab({ storage }).threads.latest(), id)
  await threads.remove(id)
  assert.equal(await threads.latest(), made)
})

test('nothing is read until it is used, and the first snapshot never changes', async () => {
  let lists = 0
  const { threads } = tab({ storage: hangIn(new InMemoryStorage(), 'list', () => lists++) })
  const initial = threads.getInitialSnapshot()
  assert.deepEqual(initial, { threads: [], status: { type: 'loading' } })
  await new Promise(setImmediate)
  assert.equal(lists, 0)
  assert.equal(threads.getSnapshot(), initial)
  await new Promise((resolve) => threads.subscribe(resolve))
  assert.deepEqual(threads.getSnapshot(), { threads: [], status: { type: 'ready' } })
  assert.equal(threads.getSnapshot(), threads.getSnapshot())
  assert.equal(threads.getInitialSnapshot(), initial)
})

test('a list that cannot be read has failed, until a refresh', async () => {
  const { threads: first, storage } = tab()
  await started(first, 'Kept')
  let isBroken = true
  const breaks = () => isBroken && Promise.reject(new Error('disk'))
  const threads = await reloaded(hangIn(plain(storage), 'list', breaks))
  assert.equal(threads.getSnapshot().status.type, 'failed')
  assert.match(threads.getSnapshot().status.error.message, /^Could not read .*: disk$/)
  isBroken = false
  await threads.refresh()
  assert.deepEqual([threads.getSnapshot().status.type, titles(threads)], ['ready', ['Kept']])
})

test('a damaged record is made again from its session, and a newer one is left alone', async () => {
  const { threads, storage } = tab()
  const { id } = await started(threads, 'Kept')
  const key = `belay.threads/${id}/activity`
  await put(storage, key, '{"title":')
  assert.deepEqual(titles(await reloaded(storage)), ['Kept'])
  await put(storage, key, { version: 2 })
  const before = await contentsOf(storage)
  assert.match((await reloaded(storage)).getSnapshot().status.error.message, /newer version of Belay/)
  assert.deepEqual(await contentsOf(storage), before)
})

test('open gives one agent, also to calls that overlap, and can be tried again', async () => {
  let made = 0
  const { threads, model } = tab({
    async createAgent(sessionManager) {
      if (++made === 1) throw new Error('not yet')
      return new Agent({ model, sessionManager })
    },
  })
  const id = await threads.create()
  await assert.rejects(threads.open(id), /not yet/)
  const [first, second] = await Promise.all([threads.open(id), threads.open(id)])
  assert.equal(first, second)
  assert.equal(await threads.open(id), first)
  assert.deepEqual([made, first.sessionId], [2, id])
})

test('a plugin that fails to start does not keep the thread from opening', async () => {
  const plugin = { name: 'down', initAgent: () => Promise.reject(new Error('server down')) }
  const { threads } = tab({ agent: { plugins: [plugin] } })
  const agent = await threads.open(await threads.create())
  await assert.rejects(agent.invoke('Hi'), /server down/)
})

test("a store's options reach the store of each thread", async () => {
  const replies = [{ text: 'Hi.', usage: { inputTokens: 1e6, outputTokens: 2e6 } }]
  const { threads } = tab({ replies, prices: { scripted: { input: 3, output: 10 } } })
  const { agent } = await started(threads, 'Hello')
  assert.equal(getAgentStore(agent).getSnapshot().usage.cost, 23)
  assert.throws(() => tab({ prices: 5 }), /createThreads: option "prices"/)
})

test('wrong calls are refused by name', async () => {
  const storage = new InMemoryStorage()
  assert.throws(() => createThreads({ storage }), /"createAgent" is required/)
  assert.throws(() => createThreads({ storage: {}, createAgent() {} }), /"storage" must be a Storage/)
  assert.throws(() => tab({ title: 'Chat' }), /"title" must be a function/)
  const { threads, model } = tab({ createAgent: () => new Agent({ model }) })
  const id = await threads.create()
  await assert.rejects(threads.open(id), /"createAgent" must give a new Agent with the sessionManager/)
  for (const wrong of ['nothing', '../up', '', `${id}/scopes`]) await assert.rejects(threads.open(wrong), /no thread/)
  await assert.rejects(threads.export('nothing'), StorageError)
  await assert.rejects(threads.remove(), /Expected the id of a thread, but got undefined/)
  await assert.rejects(threads.rename(id, 5), /the title must be a string/)
  assert.throws(() => threads.subscribe(), /must be a function/)
})

test('the title is the first prompt, shortened', async () => {
  const family = '👩‍👩‍👧‍👦'
  const source = { bytes: Uint8Array.of(1, 2) }
  const image = new ImageBlock({ format: 'png', source })
  const cases = [
    ['\ufeff  Plan\r\n\r\n\tmy\u00a0trip \0', 'Plan my trip'],
    [`${' '.repeat(5000)}Late`, 'Late'],
    ['x'.repeat(60), 'x'.repeat(60)],
    ['seven77 '.repeat(20), `${'seven77 '.repeat(7).trim()}…`],
    [`A ${'旅'.repeat(100)}`, `A ${'旅'.repeat(57)}…`],
    [family.repeat(70), `${family.repeat(59)}…`],
    ['<b>Hi</b>', '<b>Hi</b>'],
    [[new DocumentBlock({ name: 'Budget', format: 'pdf', source }), image, image], 'Budget, Image'],
    [[image, { text: 'What is this?' }].map((block) => block.toJSON?.() ?? block), 'What is this?'],
  ]
  const { threads } = tab()
  for (const [prompt, title] of cases) {
    const { id, agent } = await started(threads, prompt)
    await agent.invoke('Later')
    assert.equal(rowOf(threads, id).title, title)
  }
})

test('a title function is asked once, holds nothing up, and loses to a rename', async () => {
  const asked = []
  const slow = hang()
  async function title(prompt, { id, message }) {
    asked.push([prompt, id, message.role])
    await slow.stuck()
    return ` About\n${prompt} `
  }
  const { threads, storage } = tab({ title })
  const [cats, dogs] = [await started(threads, 'cats'), await started(threads, 'dogs')]
  await dogs.agent.invoke('and more')
  assert.deepEqual(titles(threads), ['dogs', 'cats'])
  await threads.rename(cats.id, ' My\ncats ')
  await threads.rename(cats.id, '  ')
  await slow.release()
  await eventually(() => titles(threads)[0] === 'About dogs')
  assert.deepEqual(titles(await reloaded(storage)), ['About dogs', 'My cats'])
  assert.deepEqual(asked, [
    ['cats', cats.id, 'user'],
    ['dogs', dogs.id, 'user'],
  ])
})

test('a title function that fails, or has nothing to say, leaves the prompt', async () => {
  for (const title of [() => assert.fail('no'), async () => assert.fail('no'), () => ' ', () => {}, () => 5]) {
    const { threads } = tab({ title })
    await started(threads, 'Hello')
    assert.deepEqual(titles(threads), ['Hello'])
  }
})

test('a prompt that a guardrail redacts does not stay in the title', async () => {
  for (const title of [undefined, (prompt) => `About ${prompt}`]) {
    const redaction = { type: 'modelRedactionEvent', inputRedaction: { replaceContent: '[gone]' } }
    const model = scriptedModel(belay, [[...says('No.'), redaction]], { requested() {} })
    const { threads, storage } = tab({ title, agent: { model } })
    await started(threads, 'my secret')
    assert.deepEqual(titles(threads), ['[gone]'])
    const stored = Object.values(await contentsOf(storage)).map((data) => new TextDecoder().decode(data))
    assert.doesNotMatch(stored.join(), /my secret/)
  }
})

test('nor does one that it redacts after a reload', async () => {
  const { threads, storage } = tab({ faults: ['drop'], agent: { retryStrategy: null } })
  const id = await threads.create()
  await getAgentStore(await threads.open(id)).send('my secret')
  const redaction = { type: 'modelRedactionEvent', inputRedaction: { replaceContent: '[gone]' } }
  const model = scriptedModel(belay, [[...says('No.'), redaction]], { requested() {} })
  const later = await reloaded(storage, { agent: { model } })
  await (await later.open(id)).resume()
  const stored = Object.values(await contentsOf(storage)).map((data) => new TextDecoder().decode(data))
  assert.doesNotMatch(stored.join(), /my secret/)
})

test('a thread runs on while another is used, and its status shows', async () => {
  const work = countingTool('work', { held: true })
  const replies = [{ toolCalls: [{ name: 'work' }] }, 'Quick.', 'Done.']
  const { threads } = tab({ replies, agent: { tools: [work.tool] } })
  const id = await threads.create()
  const agent = await threads.open(id)
  agent.addHook(BeforeToolCallEvent, (event) => void event.interrupt({ name: 'approve' }))
  const store = getAgentStore(agent)
  await store.send('Slow')
  assert.equal(rowOf(threads, id).status, 'paused')
  const approved = store.approve(store.getSnapshot().approvals[0].id)
  await eventually(() => work.runs === 1)
  await started(threads, 'Other')
  const statuses = () => threads.getSnapshot().threads.map(({ title, status }) => `${title} ${status}`)
  assert.deepEqual(statuses(), ['Other idle', 'Slow streaming'])
  work.release()
  await approved
  assert.deepEqual(statuses(), ['Slow idle', 'Other idle'])
})

test('retries, a stop and a failure show in the list', async () => {
  const { threads } = tab({ faults: [503, 401], agent: { retryStrategy: waiting(600_000) } })
  const id = await threads.create()
  const store = getAgentStore(await threads.open(id))
  void store.send('Hi')
  await eventually(() => rowOf(threads, id).status === 'retrying')
  await store.stop()
  assert.equal(rowOf(threads, id).status, 'idle')
  await store.send('Again')
  assert.equal(rowOf(threads, id).status, 'failed')
  await store.retry()
  assert.equal(rowOf(threads, id).status, 'idle')
})

test('a row that cannot be written fails no run, but does fail a rename', async () => {
  const { threads, storage } = tab()
  const id = await threads.create()
  const full = () => Promise.reject(new Error('full'))
  hangIn(storage, 'write', full, (key) => key.startsWith('belay.threads/'))
  await (await threads.open(id)).invoke('Hello')
  assert.deepEqual([rowOf(threads, id).title, rowOf(threads, id).status], ['Hello', 'idle'])
  await assert.rejects(threads.rename(id, 'New'), /Could not write .*: full/)
  await assert.rejects(threads.create(), /Could not write .*: full/)
  assert.deepEqual(titles(threads), ['Hello'])
})

test('an app that imports only the store has neither threads nor a session manager', async () => {
  const marksIn = async (name) => {
    const { code } = await bundleWithEsbuild(`export { ${name} } from 'belay-agents/ui'`)
    return ['belay.threads/', 'strands:session-manager'].map((mark) => Buffer.from(code).includes(mark))
  }
  assert.deepEqual(await marksIn('getAgentStore'), [false, false])
  assert.deepEqual(await marksIn('createThreads'), [true, true])
})
