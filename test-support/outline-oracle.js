// The outline against Playwright's `ariaSnapshot`. Both must have the same elements in the same order, with the same
// roles, names and states, and the outline must have every word. Each exception is below.
import assert from 'node:assert/strict'
import { build } from 'esbuild'
import { root } from '../scripts/lib/shell.js'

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
export async function compare(page, { differences = {}, withheld = [] } = {}) {
  // The agent's own UI is left out.
  await page.evaluate(() => document.querySelector('belay-inspector')?.remove())
  const [ours, theirs] = [await page.evaluate(() => reader.read()), await page.locator('body').ariaSnapshot()]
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

/** Gives a page that knows nothing of the page tools the `reader` that `compare` reads it with. */
export async function addReader(page) {
  const contents = `import 'belay-agents'
    import { PageReader } from './pkg/page/outline/reader.js'
    globalThis.reader = new PageReader()`
  const { outputFiles } = await build({ stdin: { contents, resolveDir: root }, bundle: true, write: false })
  await page.addScriptTag({ content: outputFiles[0].text })
}
