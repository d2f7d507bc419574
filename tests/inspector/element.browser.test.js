import assert from 'node:assert/strict'
import { text } from 'node:stream/consumers'
import { after, before, test } from 'node:test'
import { build } from 'esbuild'
import { listen } from '../../scripts/lib/http.js'
import { root } from '../../scripts/lib/shell.js'
import { startBrowser } from '../../test-support/browser.js'

const POLICY = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; require-trusted-types-for 'script'"
const MARKUP = '<img src=x><b>bold</b>'

/** `early` is given its agent before the element is defined. */
const APP = `
  import { Agent, tool } from 'belay-agents'
  import { ScriptedModel } from 'belay-agents/testing'
  import { createElement, StrictMode } from 'react'
  import { createRoot } from 'react-dom/client'
  import { createApp, h } from 'vue'
  const violations = []
  addEventListener('securitypolicyviolation', (event) => violations.push(event.violatedDirective))
  const agentWith = (replies, config) => new Agent({ model: new ScriptedModel({ replies }), ...config })
  const mount = (agent) => document.body.appendChild(Object.assign(document.createElement('belay-inspector'), { agent }))
  const early = Object.assign(document.createElement('belay-inspector'), { agent: agentWith(['Hi']) })
  globalThis.app = import('belay-agents/inspector').then(() => (
    { agentWith, mount, early, tool, violations, createElement, StrictMode, createRoot, createApp, h }
  ))`

let browser
let site
before(async () => {
  const define = { 'process.env.NODE_ENV': '"development"' }
  const options = { bundle: true, format: 'esm', write: false, define, external: ['@modelcontextprotocol/*'] }
  const { outputFiles } = await build({ stdin: { contents: APP, resolveDir: root }, ...options })
  site = await listen(({ url }, response) => {
    const [type, body] =
      url === '/'
        ? ['html', '<!doctype html><script type="module" src="/app.js"></script>']
        : ['javascript', outputFiles[0].text]
    response
      .writeHead(200, { 'content-type': `text/${type}; charset=utf-8`, 'content-security-policy': POLICY })
      .end(body)
  })
  browser = await startBrowser()
})
after(() => Promise.all([browser?.close(), site?.close()]))

async function open(t, options) {
  const page = await browser.newPage({ url: site.url, ...options })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  t.after(async () => {
    const violations = await page.evaluate(async () => (await app).violations)
    await page.close()
    assert.deepEqual([...errors, ...violations], [])
  })
  return page
}

test('on a phone and under a strict policy, keys alone arm a fault, open a row and export; all stays text', async (t) => {
  const page = await open(t, { viewport: { width: 320, height: 600 }, colorScheme: 'dark' })
  await page.evaluate(async (markup) => {
    const { agentWith, mount, tool } = await app
    const fail = tool({ name: 'fail', description: markup, callback: () => Promise.reject(new Error(markup)) })
    const toolCalls = [{ name: 'fail', input: { markup } }, { name: markup + 'long'.repeat(50) }]
    globalThis.agent = agentWith([{ reasoning: markup, toolCalls }, markup], { tools: [fail] })
    mount(agent)
  }, MARKUP)
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  await page.getByText('Armed: drop').waitFor()
  await page.evaluate((markup) => agent.invoke(markup).then(() => {}), MARKUP)
  await page.locator('[data-kind=run][data-outcome=success]').waitFor()
  assert.match(await page.getByRole('list', { name: 'Timeline' }).ariaSnapshot(), /connection dropped injected: drop/)

  for (const row of await page.locator('.timeline summary').all()) await row.press('Enter')
  for (const name of ['input', 'output', 'reasoning', 'reply', 'prompt', 'error']) {
    await page.locator(`[data-text=${name}]`, { hasText: MARKUP }).first().waitFor()
  }
  assert.equal(await page.locator('img, b').count(), 0)
  const overflows = (nodes) => nodes.map((node) => node.scrollWidth - node.clientWidth)
  assert.deepEqual(await page.locator('html, .timeline').evaluateAll(overflows), [0, 0])
  const background = await page.locator('belay-inspector').evaluate((node) => getComputedStyle(node).backgroundColor)
  assert.equal(background, 'rgb(27, 28, 31)')

  const [file] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').press('Enter')])
  assert.match(file.suggestedFilename(), /^belay-run-[\dT-]+\.json$/)
  assert.equal(JSON.parse(await text(await file.createReadStream())).run.texts.output, MARKUP)
})

test('it mounts in React, in Vue and before it is defined, and lets go of the agent when it is removed', async (t) => {
  const page = await open(t)
  await page.evaluate(async () => {
    const { agentWith, early, createElement, StrictMode, createRoot, createApp, h } = await app
    const place = () => document.body.appendChild(document.createElement('div'))
    const agent = agentWith(['Hi', 'Again'])
    const react = createRoot(place())
    react.render(createElement(StrictMode, {}, createElement('belay-inspector', { agent })))
    const vue = createApp({ render: () => h('belay-inspector', { '.agent': agent }) })
    vue.mount(place())
    document.body.append(early)
    Object.assign(globalThis, { agent, early, unmount: () => [react.unmount(), vue.unmount()] })
  })
  await page.getByText('No runs yet').nth(2).waitFor()
  await page.evaluate(() => Promise.all([agent.invoke('Hello'), early.agent.invoke('Hello')]).then(() => {}))
  await page.getByText('answered').nth(2).waitFor()
  const runs = await page.evaluate(async () => {
    const recorders = [...document.querySelectorAll('div belay-inspector')].map(({ recorder }) => recorder)
    await unmount()
    await agent.invoke('Unseen')
    return recorders.map(({ runs }) => runs.length)
  })
  assert.deepEqual(runs, [1, 1])
})

test('a long stream changes the page only by the frame, and an earlier run can be chosen', async (t) => {
  const page = await open(t)
  await page.evaluate(async () => {
    const { agentWith, mount } = await app
    const agent = agentWith(['Short', `${'word '.repeat(3000)}last`])
    const inspector = mount(agent)
    await agent.invoke('First')
    const stream = agent.stream('Second')
    globalThis.pull = async (count) => {
      while (count-- > 0) await stream.next()
    }
    await pull(20)
    globalThis.changes = 0
    const observer = new MutationObserver((records) => (globalThis.changes += records.length))
    observer.observe(inspector.shadowRoot, { childList: true, subtree: true })
  })
  await page.locator('[data-kind=attempt][data-outcome=running]').click()
  const reply = page.getByRole('group', { name: 'Reply' })
  const [changes, frames] = await page.evaluate(async () => {
    let frames = 0
    const count = () => requestAnimationFrame(() => frames++ < 1e6 && count())
    count()
    globalThis.changes = 0
    await pull(2500)
    return [globalThis.changes, frames]
  })
  assert.ok(changes <= 10 * (frames + 1), `${changes} changes in ${frames} frames`)
  await reply.getByText('…').waitFor()
  assert.equal((await reply.textContent()).length, 2001)
  await page.evaluate(() => pull(600))
  await reply.getByText('last').waitFor()
  assert.equal((await reply.textContent()).length, 15_004)

  await page.getByLabel('Run', { exact: true }).selectOption({ index: 1 })
  await page.locator('[data-kind=run]').click()
  assert.equal(await page.getByRole('group', { name: 'Output' }).textContent(), 'Short')
})
