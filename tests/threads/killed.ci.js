// A thread on IndexedDB, in a browser that is killed.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { kill, newProfile } from '../../test-support/durable/profile.js'
import { startSite } from '../../test-support/durable/site.js'
import { line } from '../ui/support.js'

/** Gives the page `threads`. "Fix it" goes to a child, whose second tool never ends. */
async function setUp() {
  const { Agent, SlidingWindowConversationManager, tool } = await import('belay-agents')
  const { IndexedDbStorage } = await import('belay-agents/storage')
  const { ScriptedModel } = await import('belay-agents/testing')
  const { createThreads, getAgentStore } = await import('belay-agents/ui')
  const ran = []
  const newTool = (name, work) => tool({ name, description: name, callback: () => ran.push(name) && work() })
  const tools = [newTool('pay', () => 'Paid'), newTool('drill', () => new Promise(() => {}))]
  const call = (name) => ({ toolCalls: [{ name, input: { input: 'Go' } }] })
  const childReplies = ({ messages }) => [call('pay'), call('drill'), 'Fixed'][(messages.length - 1) / 2]
  const replies = ({ messages }) => {
    const [last] = messages.at(-1).content
    return last.text === 'Fix it' ? call('plumber') : `Heard: ${last.text ?? last.content[0].text}`
  }
  const createAgent = (sessionManager) =>
    new Agent({
      model: new ScriptedModel({ replies }),
      tools: [new Agent({ name: 'plumber', model: new ScriptedModel({ replies: childReplies }), tools })],
      conversationManager: new SlidingWindowConversationManager({ windowSize: 4 }),
      sessionManager,
    })
  const threads = createThreads({ storage: new IndexedDbStorage(), createAgent })
  const open = async (id) => {
    window.store = getAgentStore(await threads.open(id))
    store.subscribe(() => {})
  }
  Object.assign(window, { ran, threads, open })
}

test('a killed browser keeps a thread’s transcript, branch and queue, and its child carries on', async (t) => {
  const [site, profile] = [await startSite(), newProfile()]
  let browser, page
  t.after(async () => {
    await Promise.all([browser.close(), site.close()])
    profile.remove()
  })
  const start = async () => {
    browser = await profile.launch()
    page = await browser.newPage()
    await page.goto(site.url)
    await page.evaluate(setUp)
  }
  const until = (holds) => page.waitForFunction(holds, null, { polling: 20 })
  const state = () => page.evaluate(() => JSON.parse(JSON.stringify(store.getSnapshot())))

  await start()
  await page.evaluate(async () => {
    await open(await threads.create())
    for (const prompt of ['One', 'Two', 'Three', 'Fuor']) await store.send(prompt)
    await store.edit(store.getSnapshot().messages.at(-2).id, 'Four')
    store.send('Fix it')
  })
  await until(() => ran.includes('drill'))
  await page.evaluate(() => store.queue('Thanks'))
  const before = await state()
  await kill(browser)

  await start()
  await until(() => threads.getSnapshot().threads[0]?.status === 'unfinished')
  assert.equal(await page.evaluate(() => threads.getSnapshot().threads[0].title), 'One')
  await page.evaluate(() => open(threads.getSnapshot().threads[0].id))
  await until(() => store.getSnapshot().status.type === 'unfinished')
  const found = await state()
  assert.deepEqual([found.messages.slice(0, 9), found.queued], [before.messages, before.queued])

  await page.evaluate(() => store.resume())
  const { messages } = await state()
  assert.deepEqual(messages.slice(8).map(line), [
    'user: Fix it',
    'assistant: [plumber success]',
    'assistant: Heard: Fixed',
    'user: Thanks',
    'assistant: Heard: Thanks',
  ])
  assert.deepEqual(messages[9].parts[0].steps.map(line), [
    'user: Go',
    'assistant: [pay success]',
    'assistant: [drill error]',
    'assistant: Fixed',
  ])
  assert.deepEqual(await page.evaluate(() => ran), [])

  await page.evaluate((id) => store.switchBranch(id), messages[6].siblings[0])
  assert.deepEqual((await state()).messages.slice(6).map(line), ['user: Fuor', 'assistant: Heard: Fuor'])
})
