// A tab that dies tells nobody, so the others have to find out from the lock.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { InMemoryStorage } from 'belay-agents/storage'
import { seeded, spread } from '../../test-support/random.js'
import { copyOf } from '../../test-support/storage.js'
import { SimulatedBrowser } from './simulated-browser.js'
import { countingTool, heard, idOf, kept, loaded, screen, scripted, sessionIn, shout } from './support.js'

const ACTIONS = {
  send: (store) => store.send('c'),
  edit: (store) => store.edit(idOf(store, 'b'), 'c'),
  switchBranch: (store) => store.switchBranch(store.getSnapshot().messages[0].siblings[0]),
}

/** Gives what a tab that was open shows after the other has died, and what a new one does. Nothing if it did not die. */
async function dieAfterWrite(fatalWrite, action) {
  const browser = new SimulatedBrowser(seeded(spread(fatalWrite)))
  const inTab = async (tab, work) => {
    tab.run(work)
    await browser.pass(60_000)
  }
  const open = async () => {
    const tab = browser.openTab()
    await inTab(tab, () => {
      Object.assign(tab, scripted(shout, sessionIn(tab.storage)))
      tab.store.subscribe(() => {})
    })
    return tab
  }
  try {
    const [here, there] = [await open(), await open()]
    await inTab(here, () => here.store.send('a'))
    await inTab(here, () => here.store.edit(idOf(here.store, 'a'), 'b'))
    let writes = 0
    browser.faultOf = (tab, method) => {
      if (tab !== here || method !== 'write' || ++writes < fatalWrite) return undefined
      here.close()
      return 'after'
    }
    await inTab(here, () => action(here.store))
    const shown = ({ store }) => [store.getSnapshot().status.type, kept(store)]
    return here.isClosed && [shown(there), shown(await open())]
  } finally {
    browser.restore()
  }
}

for (const [name, action] of Object.entries(ACTIONS)) {
  test(`whichever write of ${name} a tab dies in, the other shows what a reload would`, async () => {
    for (let write = 1; ; write++) {
      const shown = await dieAfterWrite(write, action)
      if (!shown) return assert.ok(write > 2)
      assert.deepEqual(...shown)
    }
  })
}

test('whichever write a tab dies in, going back to a finished call gives the model its result', async () => {
  const [data, cuts] = [new InMemoryStorage(), []]
  const write = data.write.bind(data)
  data.write = async (key, bytes) => {
    await write(key, bytes)
    cuts.push(await copyOf(data))
  }
  const tools = [countingTool('pay').tool]
  const failing = (call) =>
    call.messages.length === 1 ? { toolCalls: [{ name: 'pay' }] } : Promise.reject(new Error('No'))
  await scripted(failing, { tools, ...sessionIn(data) }).store.send('a')

  let checked = 0
  for (const storage of cuts) {
    const { store, model } = scripted(() => 'Paid', { tools, ...sessionIn(storage) })
    await loaded(store)
    if (!screen(store).includes('assistant: [pay success]')) continue
    await store.regenerate()
    assert.deepEqual(heard(model.calls[0]), ['a', 'pay()', '<toolResultBlock>'])
    checked++
  }
  assert.ok(checked > 0)
})
