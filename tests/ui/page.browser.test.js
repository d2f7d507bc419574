// What only a browser has: frames, workers, going offline, and React's DOM.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { build } from 'esbuild'
import { createElement } from 'react'
import { renderToString } from 'react-dom/server'
import { root } from '../../scripts/lib/shell.js'
import { startBrowser } from '../../test-support/browser.js'
import { Chat, createAgent } from './react-app.js'

const APP = `
  export { Agent } from 'belay-agents'
  export { OpenAIModel } from 'belay-agents/models/openai'
  export { ScriptedModel } from 'belay-agents/testing'
  export { getAgentStore } from 'belay-agents/ui'
  export { createElement as h, StrictMode } from 'react'
  export { createRoot, hydrateRoot } from 'react-dom/client'
  export * from './tests/ui/react-app.js'
  export * from './tests/ui/support.js'
  export * as chat from './test-support/providers/chat-wire.js'`

let browser
let script
before(async () => {
  // React's development build, in which StrictMode does its checks.
  const options = { bundle: true, write: false, globalName: 'app', define: { 'process.env.NODE_ENV': '"development"' } }
  const { outputFiles } = await build({ stdin: { contents: APP, resolveDir: root }, ...options, logLevel: 'error' })
  script = outputFiles[0].text
  browser = await startBrowser()
})
after(() => browser?.close())

/** A page in which `app` has the exports above. Its errors, React's warnings among them, must be `expectedErrors`. */
async function openPage(t, expectedErrors = []) {
  const page = await browser.newPage()
  const errors = []
  page.on('pageerror', (error) => errors.push(error.message))
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
  t.after(async () => {
    await page.close()
    assert.deepEqual(errors, expectedErrors)
  })
  await page.addScriptTag({ content: script })
  return page
}

test('listeners hear at most once a frame, with a delta in every task', async (t) => {
  const page = await openPage(t)
  const frames = await page.evaluate(async () => {
    const live = app.openResponse()
    const store = app.fed([live.response])
    const frames = []
    store.subscribe(() => frames.push(document.timeline.currentTime))
    const sent = store.send('Hi')
    while (frames.length < 20) {
      live.say('x')
      await scheduler.postTask(() => {})
    }
    live.finish()
    await sent
    return frames
  })
  assert.equal(new Set(frames).size, frames.length)
})

test('listeners hear in a tab that draws no frames, and past one that throws', async (t) => {
  const page = await openPage(t, ['A bad listener'])
  const lines = await page.evaluate(async () => {
    // Headless Chromium never hides a tab.
    globalThis.requestAnimationFrame = () => 1
    const { store } = app.scripted(['Hello'])
    const unsubscribe = store.subscribe(() => {
      unsubscribe()
      throw new Error('A bad listener')
    })
    store.send('Hi')
    await app.untilStatus(store, 'idle')
    return app.screen(store)
  })
  assert.deepEqual(lines, ['user: Hi', 'assistant: Hello'])
})

test('works in a worker, and its snapshots can be posted to the page', async (t) => {
  const page = await openPage(t)
  const main = `
    const { store } = app.scripted(['Hello'])
    store.send('Hi')
    app.untilStatus(store, 'idle').then(({ messages }) => postMessage(messages))`
  const lines = await page.evaluate(async (code) => {
    const worker = new Worker(URL.createObjectURL(new Blob([code], { type: 'text/javascript' })))
    const { data } = await new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror }))
    return data.map(app.line)
  }, `${script};${main}`)
  assert.deepEqual(lines, ['user: Hi', 'assistant: Hello'])
})

test('is offline while the browser is, and then finishes', async (t) => {
  const page = await openPage(t)
  await page.context().setOffline(true)
  await page.evaluate(async () => {
    const fetch = async () => {
      if (!navigator.onLine) throw new TypeError('Failed to fetch')
      return app.chat.response(app.chat.textReply('Hello'))
    }
    // Loopback is never taken to be offline. The stub answers for this name.
    const clientConfig = { baseURL: 'https://model.invalid/v1', fetch }
    const model = new app.OpenAIModel({ api: 'chat', modelId: 'test', apiKey: 'dummy-key', clientConfig })
    globalThis.store = app.getAgentStore(new app.Agent({ model }))
    globalThis.sent = store.send('Hi')
    await app.untilStatus(store, 'offline')
  })
  await page.context().setOffline(false)
  assert.deepEqual(await page.evaluate(() => sent.then(() => app.screen(store))), ['user: Hi', 'assistant: Hello'])
})

test('under StrictMode, a run that starts on mounting is made once and not stopped', async (t) => {
  const page = await openPage(t)
  await page.evaluate(() => {
    const { h, StrictMode, Chat, createAgent } = app
    globalThis.agents = new Set()
    const chat = h(Chat, { source: () => createAgent(), greeting: 'Hi', onAgent: (agent) => agents.add(agent) })
    app.createRoot(document.body.appendChild(document.createElement('main'))).render(h(StrictMode, null, chat))
  })
  await page.locator('.idle p').nth(1).waitFor()
  assert.deepEqual(await page.locator('p').allInnerTexts(), ['Earlier', 'Hi', 'One two three'])
  assert.deepEqual(await page.evaluate(() => [...agents].map(({ model }) => model.calls.length)), [1])
})

test('unmounting stops the run of an agent that the component made, and of no other', async (t) => {
  const page = await openPage(t)
  const outcome = await page.evaluate(async () => {
    const { h, Chat, createAgent, getAgentStore, until, untilStatus } = app
    const [own, given] = [createAgent({ faults: ['stall'] }), createAgent({ faults: ['stall'] })]
    const root = app.createRoot(document.createElement('main'))
    root.render(
      h('div', null, h(Chat, { source: () => own, greeting: 'Hi' }), h(Chat, { source: given, greeting: 'Hi' })),
    )
    await Promise.all([own, given].map((agent) => until(getAgentStore(agent), ({ reply }) => reply)))
    root.unmount()
    const { status } = await untilStatus(getAgentStore(own), 'idle')
    return [status.result.stopReason, given.isInvoking && !given.cancelSignal.aborted]
  })
  assert.deepEqual(outcome, ['cancelled', true])
})

test('a component follows the agent that it is given, and then one that it makes', async (t) => {
  const page = await openPage(t)
  await page.evaluate(() => {
    const root = app.createRoot(document.body.appendChild(document.createElement('main')))
    globalThis.show = (text, wrap) => {
      const agent = app.createAgent({ messages: [{ role: 'user', content: [{ text }] }] })
      root.render(app.h(app.Chat, { source: wrap ? () => agent : agent }))
    }
  })
  for (const [text, wrap] of [['First'], ['Second'], ['Third', true]]) {
    await page.evaluate((args) => show(...args), [text, wrap])
    await page.getByText(text).waitFor()
    assert.equal(await page.locator('p').count(), 1)
  }
})

test('a server renders the history and starts nothing, and the page hydrates it, even late', async (t) => {
  const plugins = [{ name: 'watch', initAgent: t.mock.fn() }]
  const html = renderToString(createElement(Chat, { source: () => createAgent({ plugins }) }))
  assert.equal(html, '<section class="loading"><p id="1">Earlier</p></section>')

  const page = await openPage(t)
  await page.evaluate(async (html) => {
    const source = app.createAgent()
    const hydrate = (greeting) => {
      const main = Object.assign(document.createElement('main'), { innerHTML: html })
      app.hydrateRoot(document.body.appendChild(main), app.h(app.Chat, { source, greeting }))
    }
    hydrate('Hi')
    await app.until(app.getAgentStore(source), ({ messages }) => messages.length === 3)
    hydrate()
  }, html)
  await page.locator('.idle').nth(1).waitFor()
  assert.equal(await page.getByText('One two three').count(), 2)
  assert.equal(plugins[0].initAgent.mock.callCount(), 0)
})
