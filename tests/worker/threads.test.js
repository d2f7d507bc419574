// Threads that are in a worker.
import assert from 'node:assert/strict'
import { EventEmitter, once } from 'node:events'
import { test } from 'node:test'
import { Agent, StorageError, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { createThreads } from 'belay-agents/ui'
import { useAgentContext, useTool } from 'belay-agents/vue'
import { serveThreads } from 'belay-agents/worker'
import { shallowRef } from 'vue'
import { mount } from '../frameworks/support.js'
import { loaded, screen, shout, until } from '../ui/support.js'
import { threadsIn } from './support.js'

function served(replies, options) {
  const storage = new InMemoryStorage()
  const createAgent = (sessionManager) => new Agent({ model: new ScriptedModel({ replies }), sessionManager })
  const { store, workers } = threadsIn(() => serveThreads(createThreads({ storage, createAgent })), options)
  return { threads: store, workers, newChat: async () => store.open(await store.create()) }
}

/** Calls `work`, and then says the last line of its request. */
function callsWork({ messages }) {
  const { content } = messages.at(-1)
  if (content[0].type !== 'toolResultBlock') return { toolCalls: [{ name: 'work' }] }
  return content[1]?.text.split('\n').at(-1) ?? 'Done'
}

test('threads have their list, stores and files in the page, and come back after a death', async () => {
  const { threads, workers } = served(shout)
  const id = await threads.create()
  const chat = await threads.open(id)
  assert.equal(await threads.open(id), chat)
  await chat.send('a')
  const [row] = (await until(threads, (state) => state.threads[0]?.title && state.threads[0].status === 'idle')).threads
  const copy = await threads.import(new Blob([await threads.export(id)]))
  await threads.create()
  assert.ok(threads.getSnapshot().threads.includes(row))

  workers[0].crash('Boom')
  assert.deepEqual(
    [threads, chat].map((each) => each.getSnapshot().status.type),
    ['failed', 'failed'],
  )
  await chat.send('b')
  assert.deepEqual(screen(chat), ['user: a', 'assistant: A', 'user: b', 'assistant: B'])
  await until(threads, ({ status }) => status.type === 'ready')
  await threads.remove(copy)
  await assert.rejects(threads.open(copy), StorageError)
  assert.equal(workers.length, 2)
})

test("two threads run at once with the page's tool, and a stop ends only its own", async () => {
  const calls = new EventEmitter()
  async function callback(_, { cancelSignal }) {
    calls.emit('start', cancelSignal)
    await Promise.race([once(cancelSignal, 'abort'), once(calls, 'release')])
  }
  const { newChat } = served(callsWork, { tools: [tool({ name: 'work', description: 'Works', callback })] })
  const [first, second] = [await newChat(), await newChat()]
  const sent = [first.send('One')]
  const signals = await once(calls, 'start')
  sent.push(second.send('Two'))
  signals.push(...(await once(calls, 'start')))
  await first.stop()
  assert.deepEqual(
    signals.map(({ aborted }) => aborted),
    [true, false],
  )
  calls.emit('release')
  await Promise.all(sent)
  assert.deepEqual(screen(second), ['user: Two', 'assistant: [work success]', 'assistant: Done'])
})

test('a renamed thread has its title, and one that is removed in mid-run has its call cancelled', async () => {
  const calls = new EventEmitter()
  const started = once(calls, 'start')
  async function callback(_, { cancelSignal }) {
    calls.emit('start', cancelSignal)
    await once(cancelSignal, 'abort')
  }
  const { threads } = served(callsWork, { tools: [tool({ name: 'work', description: 'Works', callback })] })
  const id = await threads.latest()
  const chat = await threads.open(id)
  const sent = chat.send('One')
  const [signal] = await started
  await threads.rename(id, 'Mine')
  const [{ title, status }] = threads.getSnapshot().threads
  assert.deepEqual([title, status], ['Mine', 'streaming'])
  await Promise.all([threads.remove(id), sent])
  assert.deepEqual([signal.aborted, threads.getSnapshot().threads, chat.getSnapshot().busy], [true, [], false])
})

test('an approval outlives the worker, and its call runs once', async () => {
  let runs = 0
  const work = tool({ name: 'work', description: 'Works', needsApproval: true, callback: () => ++runs })
  const { newChat, workers } = served(callsWork, { tools: [work] })
  const chat = await newChat()
  await chat.send('One')
  const { approvals } = chat.getSnapshot()
  workers[0].crash('Boom')
  await chat.retry()
  assert.deepEqual(chat.getSnapshot().approvals, approvals)
  await chat.approve(approvals[0].id)
  assert.deepEqual([runs, ...screen(chat)], [1, 'user: One', 'assistant: [work success]', 'assistant: Done'])
})

test('a thread that is left before the worker has answered its send keeps the tools and the context', async () => {
  const { newChat } = served(callsWork)
  const [first, second] = [await newChat(), await newChat()]
  const shown = shallowRef(first)
  const unmount = mount(shown, () => {
    useTool({ name: 'work', description: 'Works', callback: () => 'worked' })
    useAgentContext('Page', 'home')
  })
  await loaded(first)
  const sent = first.send('One')
  shown.value = second
  await sent
  assert.deepEqual(screen(first), ['user: One', 'assistant: [work success]', 'assistant: "Page": "home"'])
  unmount()
})
