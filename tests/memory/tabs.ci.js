import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { newProfile } from '../../test-support/durable/profile.js'
import { startSite } from '../../test-support/durable/site.js'

const site = await startSite()
const profile = newProfile()
const browser = await profile.launch()
after(() => Promise.all([browser.close(), site.close()]).then(() => profile.remove()))

async function open(name, page) {
  page ??= await browser.newPage()
  await page.goto(site.url)
  await page.evaluate(async (name) => {
    const { FileMemoryStore } = await import('belay-agents/vended-memory-stores/file-memory-store')
    Object.assign(globalThis, await import('belay-agents'), await import('/test-support/memory.js'))
    globalThis.store = new FileMemoryStore({ name, extraction: true })
  }, name)
  return page
}

const search = (page, query) => page.evaluate(async (query) => contents(await store.search(query)), query)

test('two tabs that add at once lose nothing, and each sees what the other added or deleted', async () => {
  const tabs = [await open('tabs'), await open('tabs')]
  const [first, second] = tabs
  assert.deepEqual(await search(second, 'tea'), [])
  const addTen = (tab) => Promise.all([...'0123456789'].map((n) => store.add(`# Tea\n- ${tab}${n}`)))
  await Promise.all(tabs.map((page, tab) => page.evaluate(addTen, tab)))
  for (const page of tabs) assert.equal(new Set((await search(page, 'tea'))[0].split('\n')).size, 21)

  await first.evaluate(() => store.add('Thé vert').then(() => store.delete('tea.md')))
  assert.deepEqual(await search(second, 'tea the'), ['Thé vert'])

  // More changes than are listed for a tab to catch up by.
  await first.evaluate(() => Promise.all(Array.from({ length: 101 }, (_, n) => store.add(`Note ${n}`))))
  assert.deepEqual(await search(second, '0'), ['Note 0'])
  await first.evaluate(() => store.clear())
  assert.deepEqual(await search(second, 'note the'), [])
})

test('an extraction that a reload cut off is finished by the next agent, which then recalls it', async () => {
  const page = await open('reload')
  await page.evaluate(async () => {
    let reach
    const reached = new Promise((resolve) => (reach = resolve))
    const hangs = [() => new Promise(() => reach())]
    const agent = new Agent({ model: modelOf([undefined, hangs]), memoryManager: { stores: [store] } })
    await agent.invoke('I drink oolong')
    agent.memoryManager.flush()
    await reached
  })
  await open('reload', page)
  const [extracted, recalled] = await page.evaluate(async () => {
    const model = modelOf([facts('# Drinks\n- Oolong')])
    const agent = new Agent({ model, memoryManager: { stores: [store] } })
    await agent.initialize()
    await agent.memoryManager.flush()
    await agent.invoke('Which drinks do I like?')
    return model.requests.map(({ messages }) => textsOf(messages).at(-1))
  })
  assert.match(extracted, /user: I drink oolong/)
  assert.match(recalled, /<entry source="reload"># Drinks\n- Oolong<\/entry>/)
})
