// What each framework has to do, in Chromium. The apps are described in apps/shared.js.
import assert from 'node:assert/strict'
import { after, before, describe, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { bundleForPage, importOnServer } from './bundle.js'

const at = (name, count) => `Adds to counter ${name}, which is at ${count}`
const told = (name, count) => `"Counter ${name}": ${count}`
const MISSING = "Tool 'add' not found in registry"

/** One tab, whose framework must neither warn nor fail. Its `agent` is the first one shown. */
class Tab {
  constructor(page, script) {
    Object.assign(this, { page, script })
  }

  async load() {
    await this.page.addScriptTag({ content: this.script })
    await this.page.evaluate(() => {
      globalThis.main = document.body.appendChild(document.createElement('main'))
    })
  }

  async reload() {
    await this.page.reload()
    await this.load()
  }

  start(replies, counters, config = {}) {
    return this.page.evaluate(
      ([replies, counters, { asStore, ...config }]) => {
        globalThis.agent = app.createAgent(replies, config)
        globalThis.shown = app.start(main, { agent: asStore ? app.getAgentStore(agent) : agent, counters })
      },
      [replies, counters, config],
    )
  }

  async show(counters) {
    await this.page.evaluate((counters) => void shown.update({ counters }), counters)
    await this.page.waitForFunction((count) => main.querySelectorAll('output').length === count, counters.length)
  }

  hold() {
    return this.page.evaluate(() => {
      app.control.held = new Promise((release) => Object.assign(globalThis, { release }))
    })
  }

  release = () => this.page.evaluate(() => release())
  click = (name) => this.page.getByRole('button', { name }).dispatchEvent('click')
  sees = (text) => this.page.getByText(text, { exact: true }).waitFor()
  lines = () => this.page.locator('p').allTextContents()
  requests = () => this.page.evaluate(() => app.requestsOf(agent))

  async ends(text = 'Done') {
    await this.sees(text)
    await this.page.locator('.idle').waitFor()
  }
}

const FIRST_SCENE = {
  async 'the next request has the state that a tool has set, and each call the latest callback'(tab) {
    await tab.start([1, [2, -1], 'Done'], ['a'], { toolExecutor: 'sequential' })
    await tab.page.locator('.idle').waitFor()
    await tab.page.evaluate(() => {
      globalThis.registered = 0
      const { addOrReplace } = agent.toolRegistry
      agent.toolRegistry.addOrReplace = (tools) => ++registered && addOrReplace.call(agent.toolRegistry, tools)
    })
    await tab.click('Send')
    await tab.ends()
    assert.deepEqual(await tab.requests(), [
      [at('a', 0), told('a', 0)],
      [at('a', 1), 'a was 0', told('a', 1)],
      [at('a', 2), 'a was 1', 'a was 3', told('a', 2)],
    ])
    const cards = [1, 2, -1].map((by) => `a at 2: success ${by}`)
    assert.deepEqual(await tab.lines(), ['Go', ...cards, 'Done'])
    assert.equal(await tab.page.evaluate(() => registered), 0)
  },
}

const SCENES = {
  ...FIRST_SCENE,

  async 'after a reload, an approval waits for a tool that is loaded late'(tab) {
    await tab.start([100], ['a'], { durable: true })
    await tab.click('Send')
    await tab.sees('a at 0: paused 100')
    await tab.reload()
    await tab.start(['Done'], [], { durable: true })
    await tab.sees('add: paused')
    await tab.click('Approve')
    await tab.page.locator('.streaming').waitFor()
    await tab.show(['a'])
    await tab.ends()
    assert.deepEqual(await tab.requests(), [[at('a', 100), 'a was 0', told('a', 100)]])
  },

  async 'it needs no frame and no timer, which a hidden tab holds back'(tab) {
    await tab.start([1, -3, 'Done'], ['a'])
    await tab.page.locator('.idle').waitFor()
    await tab.page.evaluate(async () => {
      const real = { requestAnimationFrame, setTimeout }
      Object.assign(globalThis, { requestAnimationFrame: () => 0, setTimeout: () => 0 })
      await app.getAgentStore(agent).send('Go')
      Object.assign(globalThis, real)
    })
    const lastLines = (await tab.requests()).map((lines) => lines.at(-1))
    assert.deepEqual(lastLines, [told('a', 0), told('a', 1), told('a', -2)])
  },

  async 'a store does as well as an agent, and a card keeps its state while its owner changes'(tab) {
    await tab.start([[100, 200], 'Done'], ['a'], { asStore: true })
    await tab.click('Send')
    await tab.page.locator('input').nth(1).fill('typed')
    await tab.page.getByText('Approve').first().click()
    await tab.sees('a at 100: success 100')
    await tab.sees('a at 100: paused 200')
    assert.equal(await tab.page.locator('input').inputValue(), 'typed')
    await tab.click('Deny')
    await tab.ends()
    await tab.sees('a at 100: denied 200')
  },

  async 'a card can edit the input or give a reason, and is given the output'(tab) {
    await tab.start([[100, 200], 'Done'], ['a'])
    await tab.click('Send')
    await tab.sees('a at 0: paused 200')
    await tab.page.evaluate(() => app.control.calls.get(100).approve({ input: { by: 7 } }))
    await tab.sees('a at 7: success 7')
    await tab.page.evaluate(() => app.control.calls.get(200).deny({ reason: 'Too many' }))
    await tab.ends()
    assert.equal(await tab.page.evaluate(() => app.control.calls.get(7).output), 'a was 0')
    assert.match(await tab.page.evaluate(() => JSON.stringify(agent.messages[2])), /Too many/)
  },

  async 'of two tools with one name the later serves, and then the earlier again'(tab) {
    await tab.start([1, 'One', 2, 'Two', 'Done'], ['a'])
    await tab.show(['a', 'b'])
    for (const [answer, next] of [
      ['One', ['a']],
      ['Two', []],
      ['Done', []],
    ]) {
      await tab.click('Send')
      await tab.ends(answer)
      await tab.show(next)
    }
    assert.deepEqual(await tab.requests(), [
      [at('b', 0), told('a', 0), told('b', 0)],
      [at('b', 1), 'b was 0', told('a', 0), told('b', 1)],
      [at('a', 0), told('a', 0)],
      [at('a', 2), 'a was 0', told('a', 2)],
      [],
    ])
  },

  async 'a call outlives its component'(tab) {
    await tab.start([1, 'Done'], ['a'])
    await tab.hold()
    await tab.click('Send')
    await tab.sees('a at 0: running 1')
    await tab.show([])
    await tab.release()
    await tab.ends()
    assert.deepEqual((await tab.requests())[1], ['a was 0'])
    await tab.sees('add: success')
  },

  async 'a call that is approved after its component has gone is not run, and the model is told'(tab) {
    await tab.start([100, 'Done'], ['a'])
    await tab.click('Send')
    await tab.sees('a at 0: paused 100')
    await tab.show([])
    await tab.sees('add: paused')
    await tab.click('Approve')
    await tab.ends()
    assert.deepEqual((await tab.requests())[1], [MISSING])
  },

  async 'after a reload, a run that was cut in a model call waits for the tools that it had'(tab) {
    await tab.start(['Half an answer'], ['a'], { durable: true, faults: ['stall'] })
    await tab.click('Send')
    await tab.page.locator('p').nth(1).waitFor()
    await tab.reload()
    await tab.start([1, 'Done'], [], { durable: true })
    await tab.page.locator('.streaming').waitFor()
    await tab.show(['a'])
    await tab.ends()
    assert.deepEqual((await tab.requests())[0], [at('a', 0), told('a', 0)])
  },

  async 'a thread that is left running keeps its tools until it ends'(tab) {
    await tab.hold()
    await tab.page.evaluate(async () => {
      const createAgent = (sessionManager) => app.createAgent([1, 2, 'Done'], { sessionManager })
      const threads = app.createThreads({ storage: new app.IndexedDbStorage(), createAgent })
      globalThis.ids = [await threads.create(), await threads.create()]
      ;[globalThis.agent, globalThis.other] = await Promise.all(ids.map((id) => threads.open(id)))
      globalThis.shown = app.start(main, { threads, threadId: ids[0], counters: ['a'] })
    })
    await tab.click('Send')
    await tab.sees('a at 0: running 1')
    await tab.page.locator('li', { hasText: 'Go' }).waitFor()
    await tab.page.evaluate(() => void shown.update({ threadId: ids[1] }))
    await tab.page.locator('.idle').waitFor()
    assert.deepEqual(await tab.lines(), [])
    await tab.release()
    await tab.page.waitForFunction(() => agent.tools.length === 0)
    assert.deepEqual((await tab.requests())[2], [at('a', 3), 'a was 1', told('a', 3)])
    assert.equal(await tab.page.evaluate(() => other.tools.length), 1)

    await tab.page.evaluate(() => void shown.update({ threadId: 'no-such-thread' }))
    await tab.page.locator('em').waitFor()
    await tab.page.evaluate(() => void shown.update({ threadId: ids[0] }))
    await tab.ends()
    await tab.page.evaluate(() => shown.stop())
    await tab.page.waitForFunction(() => agent.tools.length + other.tools.length === 0)
  },
}

const SERVER_SCENE = {
  async 'a server starts nothing, and the page hydrates what it drew, even late'(tab, framework) {
    const server = await importOnServer(framework)
    const messages = [{ role: 'user', content: [{ text: 'Earlier' }] }]
    let hasStarted = false
    const agent = server.createAgent([], {
      messages,
      plugins: [{ name: 'watch', initAgent: () => (hasStarted = true) }],
    })
    const html = await server.renderOnServer({ agent, counters: ['a'] })
    assert.match(html, /class="loading".*Earlier/s)
    await new Promise(setImmediate)
    assert.deepEqual([hasStarted, agent.tools], [false, []])

    await tab.page.evaluate(
      async ([html, messages]) => {
        main.innerHTML = html
        globalThis.fromServer = main.querySelector('output')
        globalThis.agent = app.createAgent(['Early', 1, 'Done'], { messages })
        await app.getAgentStore(agent).send('Hi')
        app.start(main, { agent, counters: ['a'] })
      },
      [html, messages],
    )
    await tab.sees('Early')
    await tab.click('Send')
    await tab.ends()
    assert.deepEqual(await tab.page.evaluate(() => [fromServer.isConnected, fromServer.textContent]), [true, '1'])
  },
}

const REACT_SCENE = {
  async 'a click that comes before the first passive effects has the tools'(tab) {
    await tab.page.evaluate(() => {
      const observer = new MutationObserver(() => {
        observer.disconnect()
        main.querySelector('button').click()
      })
      observer.observe(main, { childList: true })
    })
    await tab.start([1, 'Done'], ['a'])
    await tab.ends()
    assert.deepEqual((await tab.requests())[0], [at('a', 0), told('a', 0)])
  },
}

const REACT_19_SCENE = {
  async 'a run that a form action awaits does not wait for that action'(tab) {
    await tab.start([1, 'Done'], ['a'])
    await tab.page.getByText('Submit').click()
    await tab.ends()
    assert.equal((await tab.requests())[1].at(-1), told('a', 1))
  },
}

export const QUICK = { react: FIRST_SCENE }

export const ALL = {
  react: { ...SCENES, ...SERVER_SCENE, ...REACT_SCENE, ...REACT_19_SCENE },
  vue: { ...SCENES, ...SERVER_SCENE },
  svelte: { ...SCENES, ...SERVER_SCENE },
}

export const REACT_18 = { react: { ...SCENES, ...REACT_SCENE } }

/** Declares each framework's scenes. `alias` gives the page other versions of packages. */
export function testScenes(plan, alias) {
  let browser
  before(async () => (browser = await startBrowser()))
  after(() => browser?.close())

  for (const [framework, scenes] of Object.entries(plan)) {
    describe(framework, () => {
      let script
      before(async () => (script = await bundleForPage(framework, alias)))
      for (const [name, scene] of Object.entries(scenes)) {
        test(name, async (t) => {
          const page = await browser.newPage()
          t.after(() => page.close())
          const complaints = []
          page.on('pageerror', (error) => complaints.push(error.message))
          page.on('console', (line) => ['error', 'warning'].includes(line.type()) && complaints.push(line.text()))
          const tab = new Tab(page, script)
          await tab.load()
          await scene(tab, framework)
          assert.deepEqual(complaints, [])
        })
      }
    })
  }
}
