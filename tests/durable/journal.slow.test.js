// biome-ignore-all lint/performance/noDynamicNamespaceImportAccess: classes are listed by name, and nothing is bundled

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, messageStart, messageStop, says, text } from '../../test-support/agents/script.js'
import { carryOn, PROMPT, stateOf, tripAgent } from '../../test-support/durable/trip.js'
import { seeded } from '../../test-support/random.js'
import { contentsOf, copyOf, FOLDER, LATEST, put, readJson } from '../../test-support/storage.js'
import { strands } from '../../test-support/strands/compare.js'
import { assertPromisesKept } from './promises.js'

const { Message, SessionManager, TextBlock } = belay
const message = (words, role = 'user') => new Message({ role, content: [new TextBlock(words)] })
const dataOf = (agent) => JSON.stringify(agent.takeSnapshot({ preset: 'session', exclude: ['interrupts'] }).data)
const entriesOf = (storage) => storage.list(`${FOLDER}journal/`)

function durableAgent(storage, replies, { saveLatestOn, ...config } = {}) {
  const sessionManager = new SessionManager({ storage, durable: true, saveLatestOn })
  return agentOf(belay, replies, { sessionManager, tools: [toolOf(belay, 'clock')], ...config })
}

async function reopened(storage) {
  const agent = durableAgent(await copyOf(storage))
  await agent.initialize()
  return agent
}

/** The storage as it was while the trip's `book` was running, and `search` had finished. */
async function cutTrip() {
  const storage = new InMemoryStorage()
  let searched, copy
  const hasSearched = new Promise((resolve) => (searched = resolve))
  const note = (what) => what === 'saw search ok' && searched()
  async function work(name) {
    if (name === 'book') copy = await hasSearched.then(() => copyOf(storage))
  }
  await carryOn(tripAgent({ storage, work }), note)
  return copy
}

describe('what is stored at each step is what the agent has', () => {
  const CHANGES = [
    () => {},
    ({ messages }, pick) => messages.splice(pick([0, 1, 3]), pick([1, 2])),
    ({ messages }, pick) => messages.splice(pick([0, 2]), pick([0, 1]), message('summary')),
    ({ messages }) => messages.reverse(),
    ({ messages }) => messages.push(...messages.slice(0, 2)),
    ({ messages }) => messages.splice(0, messages.length, message('only')),
    ({ messages }) => messages[0]?.content.push(new TextBlock('added in place')),
    ({ messages }) => messages[0]?.content.splice(0, 1, new TextBlock('replaced in place')),
    ({ messages }, pick) => Object.assign(messages[0] ?? {}, { metadata: { custom: { n: pick([1, 2]) } } }),
    (agent) => (agent.messages = agent.messages.map((each) => each.clone())),
    (agent) => (agent.messages = agent.messages.filter((_, index) => index % 3)),
    (agent, pick) => (agent.systemPrompt = pick([undefined, 'Be brief.', [new TextBlock('Be kind.')]])),
    ({ appState }, pick) => appState.delete(pick(['a', 'b'])),
    ({ appState }, pick) =>
      appState.set(pick(['a', 'b', '__proto__']), pick([0, null, [], {}, [1, { x: 1 }], [1, { x: 2 }]])),
    ({ appState }, pick) => appState.set('a', pick([{ x: 1, y: 2 }, { y: 2, x: 1 }, { 0: 1 }, [1], '\ud800'])),
    ({ modelState }, pick) => modelState.set('id', pick(['r1', 'r2'])),
  ]

  for (const saveLatestOn of ['invocation', 'trigger']) {
    test(`whatever hooks change, with saveLatestOn: ${saveLatestOn}`, async () => {
      for (let seed = 1; seed <= 12; seed++) {
        const { pick } = seeded(seed)
        const storage = new InMemoryStorage()
        const stored = []
        const look = async () => stored.push([dataOf(agent), dataOf(await reopened(storage))])
        const agent = durableAgent(
          storage,
          Array(4)
            .fill([calls('look'), calls('look'), says('ok')])
            .flat(),
          {
            saveLatestOn,
            tools: [toolOf(belay, 'look', look)],
            conversationManager: new belay.SlidingWindowConversationManager({ windowSize: 8, pinFirst: 1 }),
          },
        )
        const change = () => void pick(CHANGES)(agent, pick)
        for (const type of ['BeforeModelCall', 'BeforeToolCall', 'AfterInvocation'])
          agent.addHook(belay[`${type}Event`], change)
        for (let run = 0; run < 4; run++) {
          await agent.invoke('next')
          await look()
          change()
        }
        assert.equal(stored.length, 12)
        for (const [inMemory, inStorage] of stored) assert.equal(inStorage, inMemory, `seed ${seed}`)
      }
    })
  }
})

describe('the bytes written', () => {
  async function writesAt(length, { runs = 1, ...config } = {}) {
    const storage = new InMemoryStorage()
    const messages = Array.from({ length }, (_, n) => message('word '.repeat(40), n % 2 ? 'assistant' : 'user'))
    const conversationManager = new belay.NullConversationManager()
    const replies = [
      says('ready'),
      ...Array(runs)
        .fill([calls('clock', 'clock'), says('noon')])
        .flat(),
    ]
    const agent = durableAgent(storage, replies, { messages, conversationManager, ...config })
    await agent.invoke('first')
    const writes = { entries: [], snapshots: [] }
    const write = storage.write.bind(storage)
    storage.write = (key, data) => {
      writes[key === LATEST ? 'snapshots' : 'entries'].push(data.length)
      return write(key, data)
    }
    for (let run = 0; run < runs; run++) await agent.invoke('What time is it?')
    assert.equal(dataOf(await reopened(storage)), dataOf(agent))
    return { ...writes, left: await entriesOf(storage) }
  }

  test('for a step do not depend on the length of the conversation', async () => {
    const [short, long] = [await writesAt(200), await writesAt(800)]
    assert.ok(short.entries.length >= 5)
    assert.deepEqual(long.entries, short.entries)
    assert.deepEqual([long.snapshots.length, long.left], [1, []])
  })

  test('include a snapshot, with saveLatestOn: trigger, only once the journal outweighs it', async () => {
    assert.deepEqual((await writesAt(200, { saveLatestOn: 'trigger', runs: 5 })).snapshots, [])
    const { snapshots } = await writesAt(20, { saveLatestOn: 'trigger', runs: 20 })
    assert.ok(snapshots.length > 0 && snapshots.length < 6, String(snapshots))
  })
})

test('a save by hand, from any hook, never stores a turn by halves', async () => {
  const disks = []
  const storage = new InMemoryStorage()
  const notes = []
  const note = (what) => notes.push(what)
  const agent = tripAgent({ storage, note })
  for (const type of ['MessageAdded', 'BeforeTools', 'AfterToolCall', 'AfterTools', 'AfterInvocation']) {
    agent.addHook(belay[`${type}Event`], async () => {
      await agent.sessionManager.saveSnapshot({ target: agent, isLatest: true })
      disks.push([await copyOf(storage), [...notes, 'cut']])
    })
  }
  await carryOn(agent, note)
  assert.ok(disks.length > 12)
  for (const [disk, story] of disks) {
    const tell = (what) => story.push(what)
    assertPromisesKept(story, (await carryOn(tripAgent({ storage: disk, note: tell }), tell)).left)
  }
})

test('a tool can store state before it acts', async () => {
  const storage = new InMemoryStorage()
  let stored
  async function charge(_input, { agent: target }) {
    target.appState.set('receipt', 7)
    await target.sessionManager.saveSnapshot({ target, isLatest: true })
    stored = (await reopened(storage)).appState.getAll()
  }
  await durableAgent(storage, [calls('charge')], { tools: [toolOf(belay, 'charge', charge)] }).invoke('Pay')
  assert.deepEqual(stored, { receipt: 7 })
})

test('a run that the model failed is unfinished after a reload, and one that was cancelled is not', async () => {
  const storage = new InMemoryStorage()
  await assert.rejects(durableAgent(storage, [calls('clock'), [boom()]]).invoke('hi'), /boom/)
  const agent = await reopened(storage)
  assert.equal(agent.unfinished, true)
  await agent.resume()
  assert.deepEqual(transcript(agent.messages), ['user: hi', 'assistant: clock()', 'user: ok', 'assistant: done'])

  const other = new InMemoryStorage()
  const tools = [toolOf(belay, 'clock', (_input, context) => context.agent.cancel())]
  assert.equal((await durableAgent(other, [calls('clock')], { tools }).invoke('hi')).stopReason, 'cancelled')
  assert.equal((await reopened(other)).unfinished, false)
})

test('redacted input leaves the storage before the run goes on', async () => {
  const storage = new InMemoryStorage()
  const redaction = { type: 'modelRedactionEvent', inputRedaction: { replaceContent: '[gone]' } }
  const replies = [says('hello'), [messageStart, ...text('no'), messageStop('guardrailIntervened'), redaction]]
  const agent = durableAgent(storage, replies, { saveLatestOn: 'trigger' })
  await agent.invoke('hi')
  const holdsIt = async () =>
    Object.values(await contentsOf(storage)).some((bytes) => Buffer.from(bytes).includes('swordfish'))
  const held = []
  for await (const { type } of agent.stream('swordfish')) if (/ModelCallEvent$/.test(type)) held.push(await holdsIt())
  assert.deepEqual(held, [true, false])
})

describe('a run that was cut', () => {
  test('is closed by new input, without running anything', async () => {
    const notes = []
    const agent = tripAgent({ storage: await cutTrip(), note: (what) => notes.push(what) })
    await agent.initialize()
    assert.equal(agent.unfinished, true)
    for await (const { type } of agent.stream('Never mind')) if (type === 'beforeModelCallEvent') break
    const history = stateOf(agent).history.flat()
    assert.deepEqual([history[4], history.at(-1), notes], ['search ok', 'Never mind', []])
    assert.match(history[5], /outcome is unknown/)
  })

  test('is not lost by a SessionManager that is not durable', async () => {
    const notes = []
    const agent = tripAgent({ storage: await cutTrip(), durable: false, note: (what) => notes.push(what) })
    const { left } = await carryOn(agent)
    assert.deepEqual(
      notes.filter((note) => note.startsWith('ran')),
      ['ran pay', 'ran notify'],
    )
    assert.equal(left.history[2][0], 'search ok')
  })

  test('gives way to what Strands saves over it', async () => {
    const storage = await cutTrip()
    const theirs = agentOf(strands, [], { sessionManager: new strands.SessionManager({ storage }) })
    await theirs.invoke('from Strands')
    const agent = durableAgent(storage)
    await agent.invoke('from Belay')
    assert.deepEqual(transcript(agent.messages).slice(0, -2), transcript(theirs.messages))
    assert.deepEqual(await entriesOf(storage), [])
  })

  test('asks its open question again when it is resumed', async () => {
    const agent = tripAgent({ storage: await cutTrip() })
    const { stopReason, interrupts } = await agent.resume()
    assert.deepEqual(
      [stopReason, interrupts.map(({ name }) => name), agent.unfinished],
      ['interrupt', ['approve'], false],
    )
  })

  const DAMAGE = {
    'cut short': [(storage, key) => put(storage, key, '{"version":1,"se'), /not JSON/],
    missing: [(storage, key) => storage.delete(key), /missing from the journal/],
    newer: [(storage, key) => put(storage, key, { version: 3 }), /newer version of Belay/],
    'for another history': [
      (storage, key) => put(storage, key, { version: 1, messages: [{ keep: [0, 9] }] }),
      /0 to 9/,
    ],
    'for other state': [(storage, key) => put(storage, key, { version: 1, set: [[['__proto__', 'x'], 1]] }), /absent/],
  }
  for (const [name, [damage, cause]] of Object.entries(DAMAGE)) {
    test(`is refused and left untouched when an entry is ${name}`, async () => {
      const storage = await cutTrip()
      const [key] = await entriesOf(storage)
      await damage(storage, key)
      const before = await contentsOf(storage)
      const error = await tripAgent({ storage })
        .invoke('hi')
        .catch((thrown) => thrown)
      assert.ok(error instanceof belay.StorageError && error.message.includes(key), error)
      assert.match(error.message, cause)
      assert.deepEqual(await contentsOf(storage), before)
    })
  }
})

describe('two agents on one conversation', () => {
  for (const saveLatestOn of ['invocation', 'trigger']) {
    test(`take turns, and neither overwrites the other, with saveLatestOn: ${saveLatestOn}`, async () => {
      const storage = new InMemoryStorage()
      const systemPrompt = 'long '.repeat(2000)
      const agents = [0, 1].map(() => durableAgent(storage, [], { saveLatestOn, systemPrompt }))
      await Promise.all(agents.map((agent) => agent.initialize()))
      for (const turn of [0, 1, 2, 3]) await agents[turn % 2].invoke(String(turn))
      const inputs = transcript((await reopened(storage)).messages).filter((line) => line.startsWith('user'))
      assert.deepEqual(inputs, ['user: 0', 'user: 1', 'user: 2', 'user: 3'])
    })
  }

  test('cannot run, save or delete it at once, while other conversations go on', async () => {
    const storage = new InMemoryStorage()
    const sessionManager = new SessionManager({ storage, durable: true })
    const second = agentOf(belay, [], { sessionManager })
    const running = durableAgent(storage).stream('first')
    while ((await running.next()).value.type !== 'beforeModelCallEvent');
    const busy = { name: 'ConcurrentInvocationError', message: /Another tab or agent is running/ }
    await assert.rejects(second.invoke('second'), busy)
    await assert.rejects(sessionManager.saveSnapshot({ target: second, isLatest: true }), busy)
    await assert.rejects(sessionManager.deleteSession(), busy)
    await durableAgent(storage, [], { id: 'other' }).invoke('hi')
    await durableAgent(storage.namespace('ann')).invoke('hi')
    await durableAgent(new InMemoryStorage()).invoke('hi')

    await running.return()
    await second.invoke('second')
    assert.deepEqual(transcript(second.messages), ['user: first', 'user: second', 'assistant: done'])
  })

  test('a stale one cannot save by hand until it has restored', async () => {
    const storage = new InMemoryStorage()
    const manager = new SessionManager({ storage, durable: true })
    const target = agentOf(belay, [], { sessionManager: manager })
    await target.initialize()
    await durableAgent(storage).invoke('hi')
    await assert.rejects(manager.saveSnapshot({ target, isLatest: true }), /has changed .* Call restoreSnapshot/)
    await manager.restoreSnapshot({ target })
    target.appState.set('title', 'Greetings')
    await manager.saveSnapshot({ target, isLatest: true })
    const { data } = await readJson(storage, LATEST)
    assert.deepEqual([data.messages.length, data.state], [2, { title: 'Greetings' }])
  })

  for (const isDeleted of [false, true]) {
    test(`an approval given in both runs its tool once${isDeleted ? ', even if the session is deleted' : ''}`, async () => {
      const storage = new InMemoryStorage()
      const notes = []
      const [first, second] = [0, 1].map(() => tripAgent({ storage, note: (what) => notes.push(what) }))
      const [{ id }] = (await first.invoke(PROMPT)).interrupts
      await carryOn(second)
      if (isDeleted) await new SessionManager({ storage, durable: true }).deleteSession()
      await assert.rejects(first.invoke([{ interruptResponse: { interruptId: id, response: 'yes' } }]))
      assert.deepEqual([notes.filter((note) => note === 'ran pay').length, first.pendingInterrupts], [1, []])
    })
  }

  test('one opens it while the other replaces the snapshot', async (t) => {
    const storage = await cutTrip()
    const list = storage.list.bind(storage)
    const listThenFinish = async (prefix) => {
      const keys = await list(prefix)
      await carryOn(tripAgent({ storage }))
      return keys
    }
    t.mock.method(storage, 'list').mock.mockImplementationOnce(listThenFinish)
    const agent = tripAgent({ storage })
    await agent.initialize()
    assert.deepEqual(stateOf(agent).history.at(-1), ['All done'])
  })
})
