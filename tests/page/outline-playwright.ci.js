// The outline against Playwright's `ariaSnapshot`, on the examples and on Shoelace. Both must have the same elements
// in the same order, with the same roles, names and states, and the outline must have every word. Each exception is below.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { compile } from 'svelte/compiler'
import { root } from '../../scripts/lib/shell.js'
import { pagesWithReader, read } from './outline-support.js'

const open = pagesWithReader()

/** Roles that are compared by their words alone. */
const TEXT_ONLY = new Set([
  // A row is one line. A line for each cell is most of what makes Playwright's tables five times as long.
  ...['cell', 'columnheader', 'rowheader', 'rowgroup', 'caption'],
  // Markup within running text, which would break a sentence over several lines.
  ...['text', 'strong', 'emphasis', 'code', 'time', 'term', 'definition'],
  // It has nothing to read or to act on.
  'separator',
  // Ours alone: what is clickable without a role.
  'generic',
])
/** The states that both give. We add those that say why an action would fail, such as `required`. */
const SHARED_STATES = /\[(checked(=mixed)?|disabled|expanded|level=\d|pressed|selected)\]/g

function elementsOf(outline) {
  return outline.split('\n').flatMap((line, index, lines) => {
    const [, role, name = '', states, rest] =
      /^ *- '?([a-z]+)(?: "((?:[^"\\]|\\.)*)")?((?: \[[^\]]*\])*)(.*)/.exec(line) ?? []
    if (!role || TEXT_ONLY.has(role)) return []
    const hasChildren = lines[index + 1]?.indexOf('-') > line.indexOf('-')
    // An empty container, such as a status with nothing to say yet, gets no line of ours.
    if (!name && !rest && !hasChildren && /^(status|alert|list|paragraph|log|img)$/.test(role)) return []
    // Playwright names a row by its cells, which we give as its text.
    return [role, role === 'row' ? '' : name, ...(states.match(SHARED_STATES) ?? []).sort()].filter(Boolean).join(' ')
  })
}

/** Links' addresses are left out, since they carry tokens and a link is followed by its ref. So is a named field's placeholder. */
const wordsOf = (outline) =>
  new Set(outline.replace(/^ *- \/(url|placeholder):.*|^ *- '?[a-z]+|\[[^\]]*\]/gm, '').match(/[\p{L}\d]+/gu))

/** `differences` has each element that Playwright lists otherwise, with ours or with nothing. */
async function compare(page, { differences = {}, withheld = [] } = {}) {
  // The agent's own UI is left out.
  await page.evaluate(() => document.querySelector('belay-inspector')?.remove())
  const [ours, theirs] = [await read(page), await page.locator('body').ariaSnapshot()]
  const expected = elementsOf(theirs)
  assert.ok(expected.length >= 3, theirs)
  for (const difference of Object.keys(differences))
    assert.ok(expected.includes(difference), `${difference} is no difference now`)
  assert.deepEqual(
    elementsOf(ours),
    expected.flatMap((element) => differences[element] ?? element),
  )
  const words = wordsOf(ours)
  assert.deepEqual(
    [...wordsOf(theirs)].filter((word) => !words.has(word)),
    withheld,
  )
}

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
