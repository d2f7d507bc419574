// A page with the inspector, under a strict policy, in Chromium.
import assert from 'node:assert/strict'
import { after, before } from 'node:test'
import { build } from 'esbuild'
import { listen } from '../../scripts/lib/http.js'
import { root } from '../../scripts/lib/shell.js'
import { startBrowser } from '../../test-support/browser.js'

const POLICY = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; require-trusted-types-for 'script'"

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

export async function open(t, options) {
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
