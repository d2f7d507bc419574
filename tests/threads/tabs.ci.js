import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'

const browser = await startBrowser()
after(() => browser.close())

/** Gives the page `threads`, on IndexedDB. A prompt of "Work" calls a tool that lasts until it is told to stop. */
async function setUp(page) {
  await page.evaluate(async () => {
    const { Agent, tool } = await import('belay-agents')
    const { IndexedDbStorage } = await import('belay-agents/storage')
    const { ScriptedModel } = await import('belay-agents/testing')
    const { createThreads, getAgentStore } = await import('belay-agents/ui')
    const replies = ({ messages }) =>
      messages.at(-1).content[0].text === 'Work' ? { toolCalls: [{ name: 'work' }] } : 'Done.'
    const callback = (_, { agent }) => {
      window.isWorking = true
      return new Promise((resolve) => agent.cancelSignal.addEventListener('abort', () => resolve('stopped')))
    }
    const tools = [tool({ name: 'work', description: 'Works.', callback })]
    window.model = new ScriptedModel({ replies })
    window.storage = new IndexedDbStorage()
    window.threads = createThreads({
      storage,
      createAgent: (sessionManager) => new Agent({ model, tools, sessionManager }),
    })
    window.storeOf = async (id) => getAgentStore(await threads.open(id))
    threads.subscribe(() => {
      window.shown = threads.getSnapshot().threads.map(({ title, status }) => `${title}: ${status}`)
    })
  })
  return page
}

async function twoTabs() {
  const first = await setUp(await browser.newPage())
  const [second] = await Promise.all([
    first.waitForEvent('popup'),
    first.evaluate(() => void open('/', '', 'noopener')),
  ])
  await second.waitForLoadState()
  return [first, await setUp(second)]
}

const shows = (page, ...rows) => page.waitForFunction((text) => window.shown?.join() === text, rows.join())

async function work(page) {
  const id = await page.evaluate(async () => {
    const id = await threads.create()
    window.store = await storeOf(id)
    window.sent = store.send('Work')
    return id
  })
  await page.waitForFunction(() => window.isWorking)
  return id
}

test('a tab follows the list of another, and finds its run unfinished when it closes', async () => {
  const [first, second] = await twoTabs()
  const id = await work(second)
  await shows(first, 'Work: streaming')
  await first.evaluate((id) => threads.rename(id, 'Job'), id)
  await shows(second, 'Job: streaming')
  await second.close()
  await shows(first, 'Job: unfinished')
  await first.evaluate(async (id) => (await storeOf(id)).resume(), id)
  await shows(first, 'Job: idle')

  await first.evaluate(async (id) => threads.import(new File([await threads.export(id)], 'job.json')), id)
  await first.reload()
  await shows(await setUp(first), 'Job: idle', 'Job: idle')
  await first.close()
})

test('a thread that is removed while another tab runs it stops there, and stays removed', async () => {
  const [first, second] = await twoTabs()
  const id = await work(second)
  await first.evaluate((id) => threads.remove(id), id)
  await shows(second)
  const left = await second.evaluate(async () => {
    await sent
    await store.send('Still there?')
    return { calls: model.calls.length, keys: await storage.list('') }
  })
  assert.deepEqual(left, { calls: 1, keys: [`belay.threads/${id}/removed`] })
  await first.close()
})

test('sessions are found in IndexedDB, in a namespace, and through a subclass that changes their bytes', async () => {
  const page = await browser.newPage()
  const found = await page.evaluate(async () => {
    const { Agent, SessionManager } = await import('belay-agents')
    const { IndexedDbStorage } = await import('belay-agents/storage')
    const { ScriptedModel } = await import('belay-agents/testing')
    const { createThreads } = await import('belay-agents/ui')
    class Scrambled extends IndexedDbStorage {
      write(key, data) {
        return super.write(key, data.toReversed())
      }
      async read(key) {
        return (await super.read(key))?.toReversed() ?? null
      }
    }
    const model = new ScriptedModel({ replies: () => 'Yes.' })
    const createAgent = (sessionManager) => new Agent({ model, sessionManager })
    const found = []
    for (const storage of [
      new IndexedDbStorage(),
      new IndexedDbStorage().namespace('ann'),
      new Scrambled({ name: 's' }),
    ]) {
      for (const sessionId of ['a', 'a-1', 'a0'])
        await createAgent(new SessionManager({ storage, sessionId })).invoke(sessionId)
      await storage.write('session/a.txt', Uint8Array.of(1))
      // More keys than are listed at a time.
      if (found.length === 0) {
        await Promise.all(Array.from({ length: 110 }, (_, n) => storage.write(`session/a-1/${n}`, Uint8Array.of(1))))
      }
      const threads = createThreads({ storage, createAgent })
      await threads.refresh()
      found.push(
        threads
          .getSnapshot()
          .threads.map(({ title }) => title)
          .sort(),
      )
    }
    return found
  })
  assert.deepEqual(found, Array(3).fill(['a', 'a-1', 'a0']))
  await page.close()
})
