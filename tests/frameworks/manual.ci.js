// The first sample of each framework in the manual, compiled as its users would and run in Chromium.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { after, before, test } from 'node:test'
import { build } from 'esbuild'
import { compile } from 'svelte/compiler'
import { compileScript, parse } from 'vue/compiler-sfc'
import { root } from '../../scripts/lib/shell.js'
import { startBrowser } from '../../test-support/browser.js'

const manual = readFileSync(new URL('../../docs/frameworks.md', import.meta.url), 'utf8')

const SAMPLES = {
  tsx: {
    toScript: (code) => `${code}; export default App`,
    start: `import { createRoot } from 'react-dom/client'; createRoot(main).render(<App />)`,
  },
  vue: {
    toScript: (code) => compileScript(parse(code).descriptor, { id: 'app', inlineTemplate: true }).content,
    start: `import { createApp } from 'vue'; createApp(App).mount(main)`,
  },
  svelte: {
    toScript: (code) => compile(code, {}).js.code,
    start: `import { mount } from 'svelte'; mount(App, { target: main })`,
  },
}

const SET_UP = `
  import App from 'sample'
  import { ScriptedModel } from 'belay-agents/testing'
  globalThis.model = new ScriptedModel({ replies: [{ toolCalls: [{ name: 'add_todo', input: { text: 'milk' } }] }, 'Added'] })
  const main = document.body.appendChild(document.createElement('main'));`

let browser
before(async () => (browser = await startBrowser()))
after(() => browser?.close())

for (const [language, { toScript, start }] of Object.entries(SAMPLES)) {
  test(`the ${language} sample adds an item, draws the call, and tells the model`, async () => {
    const source = (contents) => ({ contents, loader: 'tsx', resolveDir: root })
    const script = toScript(manual.split(`\`\`\`${language}\n`)[1].split('```')[0])
    const sample = {
      name: 'sample',
      setup(bundler) {
        bundler.onResolve({ filter: /^sample$/ }, ({ path }) => ({ path, namespace: 'manual' }))
        bundler.onLoad({ filter: /./, namespace: 'manual' }, () => source(script))
      },
    }
    const options = { bundle: true, write: false, jsx: 'automatic', logLevel: 'error', plugins: [sample] }
    const { outputFiles } = await build({ stdin: source(SET_UP + start), ...options })

    const page = await browser.newPage()
    await page.addScriptTag({ content: outputFiles[0].text })
    await page.getByRole('button', { name: 'Add milk' }).click()
    if (script.includes('needsApproval')) await page.getByText('Approve').click()
    await page.getByText('Add milk: success').waitFor()
    await page.getByText('Added').waitFor()
    const context = await page.evaluate(() => model.calls[1].messages.at(-1).content.at(-1).text)
    assert.match(context, /\n"The to-do list": \["milk"\]$/)
    await page.close()
  })
}
