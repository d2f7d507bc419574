// A reload and two tabs, on IndexedDB with Web Locks.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { line } from './support.js'

const browser = await startBrowser()
after(() => browser.close())

/** Gives the page `store`. "Pay" asks for an approval, and "Slow" is answered by half a reply that never ends. */
async function setUp(page) {
  await page.evaluate(async () => {
    const { Agent, SessionManager, tool } = await import('belay-agents')
    const { IndexedDbStorage } = await import('belay-agents/storage')
    const { ScriptedModel } = await import('belay-agents/testing')
    const { getAgentStore } = await import('belay-agents/ui')
    const prompt = () => model.calls.at(-1).messages.at(-1).content[0].text
    const model = new ScriptedModel({
      replies: () => (prompt() === 'Pay' ? { toolCalls: [{ name: 'pay' }] } : `One two three ${prompt() ?? 'paid'}`),
      faults: () => (prompt() === 'Slow' && !window.isQuick ? 'stall' : 'ok'),
    })
    const callback = () => localStorage.setItem('paid', Number(localStorage.getItem('paid')) + 1) ?? 'paid'
    const tools = [tool({ name: 'pay', description: 'Pays.', needsApproval: true, callback })]
    const sessionManager = new SessionManager({ storage: new IndexedDbStorage(), durable: true })
    window.store = getAgentStore(new Agent({ model, tools, sessionManager }))
    store.subscribe(() => {})
  })
  return page
}

const untilStatus = (page, type) =>
  page.waitForFunction((type) => store.getSnapshot().status.type === type, type, { polling: 20 })
const untilReply = (page) => page.waitForFunction(() => store.getSnapshot().reply?.parts[0].text, null, { polling: 20 })
const messagesIn = (page) => page.evaluate(() => JSON.parse(JSON.stringify(store.getSnapshot().messages)))

test('a reload shows the chat as it was, beyond the window and with its branches and media', async () => {
  const page = await setUp(await browser.newPage())
  await page.evaluate(async () => {
    await store.send([{ text: 'Look' }, { image: { format: 'png', source: { bytes: new Uint8Array([1, 2, 3]) } } }])
    for (let n = 0; n < 21; n++) await store.send(`Prompt ${n}`)
    await store.regenerate()
    store.send('Slow')
  })
  await untilReply(page)
  await page.evaluate(() => store.queue('Next').then(store.stop))
  const before = await messagesIn(page)
  assert.deepEqual([before.length, before.at(-1).status, before.at(-3).siblings.length], [46, 'stopped', 2])

  await page.reload()
  await untilStatus(await setUp(page), 'idle')
  assert.deepEqual(await messagesIn(page), before)
  await page.evaluate(() => store.resume())
  assert.equal(line((await messagesIn(page)).at(-1)), 'assistant: One two three Next')
  await page.close()
})

test('a second tab answers an approval, stops a run, and carries one on when the first closes', async () => {
  // Closing the page that opened the other would close both.
  const second = await setUp(await browser.newPage())
  const [first] = await Promise.all([
    second.waitForEvent('popup'),
    second.evaluate(() => void open('/', '', 'noopener')),
  ])
  await first.waitForLoadState()
  await untilStatus(await setUp(first), 'idle')

  await first.evaluate(() => store.send('Pay'))
  await untilStatus(second, 'paused')
  const id = await second.evaluate(() => store.getSnapshot().approvals[0].id)
  await Promise.all([second, first].map((page) => page.evaluate((id) => store.approve(id), id)))
  for (const page of [first, second]) await untilStatus(page, 'idle')
  assert.equal(await first.evaluate(() => localStorage.getItem('paid')), '1')

  await first.evaluate(() => void store.send('Slow'))
  await untilReply(second)
  await second.evaluate(() => store.stop())
  for (const page of [first, second]) await untilStatus(page, 'idle')
  assert.equal((await messagesIn(second)).at(-1).status, 'stopped')
  assert.deepEqual(await messagesIn(second), await messagesIn(first))

  await first.evaluate(() => void store.send('Slow'))
  await untilReply(second)
  await second.evaluate(() => store.queue('Next'))
  await first.close()
  await untilStatus(second, 'unfinished')
  await second.evaluate(() => {
    window.isQuick = true
    return store.resume()
  })
  assert.deepEqual((await messagesIn(second)).slice(-4).map(line), [
    'user: Slow',
    'assistant: One two three Slow',
    'user: Next',
    'assistant: One two three Next',
  ])
  await second.close()
})
