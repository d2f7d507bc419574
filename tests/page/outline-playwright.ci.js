// The outline against Playwright's, on Shoelace and on the examples. tests/examples has those that need an install.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { compile } from 'svelte/compiler'
import { root } from '../../scripts/lib/shell.js'
import { compare } from '../../test-support/outline-oracle.js'
import { pagesWithReader, read } from './outline-support.js'

const open = pagesWithReader()

async function run(page, options) {
  const setup = (bundler) => {
    bundler.onResolve({ filter: /^belay-agents/ }, ({ path }) => ({ path: fileURLToPath(import.meta.resolve(path)) }))
    bundler.onLoad({ filter: /\.svelte$/ }, ({ path }) => ({
      contents: compile(readFileSync(path, 'utf8'), { filename: path }).js.code,
    }))
  }
  const { outputFiles } = await build({
    bundle: true,
    write: false,
    format: 'esm',
    jsx: 'automatic',
    define: { 'import.meta.env': '{}' },
    external: ['node:*'],
    plugins: [{ name: 'examples', setup }],
    ...options,
  })
  const start = (code) => import(URL.createObjectURL(new Blob([code], { type: 'text/javascript' }))).then(() => {})
  await page.evaluate(start, outputFiles[0].text)
}

const bodyOf = (file) => /<body>(.*)<\/body>/s.exec(readFileSync(join(root, file), 'utf8'))[1]

for (const [example, entry] of Object.entries({ graph: 'main.js', react: 'src/main.jsx', svelte: 'main.js' })) {
  test(`examples/${example}, after a message`, async () => {
    const page = await open(bodyOf(`examples/${example}/index.html`))
    await run(page, { entryPoints: [join(root, 'examples', example, entry)] })
    await page.getByLabel(/^(Message|Task)$/).fill('Rope')
    await page.getByRole('button', { name: 'Send' }).click()
    // Until the scripted reply has ended.
    for (let last, now; last === undefined || last !== now; await page.waitForTimeout(1500))
      [last, now] = [now, await read(page)]
    await compare(page)
  })
}

for (const file of ['plain/index.html', 'shop/index.html', 'shop/order.html', 'shop/receipt.html']) {
  test(`examples/${file}, as it is served`, async () => {
    await compare(await open(bodyOf(`examples/${file}`)))
  })
}

test('Shoelace', async () => {
  const page = await open(readFileSync(join(import.meta.dirname, 'outline-shoelace.html'), 'utf8'))
  await page.addStyleTag({ path: join(root, 'node_modules/@shoelace-style/shoelace/dist/themes/light.css') })
  await run(page, { stdin: { contents: "import '@shoelace-style/shoelace'", resolveDir: root } })
  await page.locator('sl-tab-group').scrollIntoViewIfNeeded()
  await page.getByText('It boils.').waitFor()
  await page.waitForFunction(
    () => document.querySelector('sl-select').displayLabel && document.getAnimations().length === 0,
  )
  await compare(page, {
    // The library takes an item's open group into its name, as the specification has it. Playwright leaves that out.
    differences: { 'treeitem Pots [expanded]': 'treeitem Pots Pans [expanded]' },
    // Playwright prints a password.
    withheld: ['correct', 'horse'],
  })
})
