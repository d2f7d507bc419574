import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { filesIn } from '../../scripts/lib/files.js'
import { root } from '../../scripts/lib/shell.js'
import { typeErrors } from './snippets.js'

const pagesIn = (folder) =>
  filesIn(join(root, folder)).flatMap((name) => (name.endsWith('.md') ? join(folder, name) : []))
const names = ['README.md', 'CONTRIBUTING.md', ...pagesIn('docs'), ...pagesIn('examples')]
const pages = Object.fromEntries(names.map((name) => [name, readFileSync(join(root, name), 'utf8')]))

const withoutCode = (name) => pages[name].replace(/```.*?```/gs, '')

/** A page's links within the repository. `heading` is what follows the `#`, if anything does. */
function linksFrom(name) {
  const prose = withoutCode(name).replace(/`[^`\n]*`/g, '')
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].map(([, path, heading]) => ({
    path: path ? join(dirname(name), path) : name,
    heading,
  }))
}

/** A page's headings, as GitHub spells them in a link. */
const headingsOf = (name) =>
  [...withoutCode(name).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test('every snippet type-checks', async () => {
  assert.deepEqual(await typeErrors(pages), [])
})

test('a wrong option, a wrong method, a missing import and what only strict mode refuses are each caught', async () => {
  const fenced = (language, code) => `\`\`\`${language}\n${code}\n\`\`\`\n`
  const page = [
    fenced('ts', "import { Agent } from 'belay-agents'\nconst first = new Agent({ modle: model })"),
    fenced('js', 'show(await first.invoek(), new Agent())'),
    fenced('js', 'tool({})'),
    fenced('js', 'show(first.description.length)'),
  ]
  const places = (await typeErrors({ page: page.join('') })).map((error) => error.split(': ')[0])
  assert.deepEqual(new Set(places), new Set(['page:3', 'page:6', 'page:9', 'page:12']))
})

test('every link leads to a file, and to a heading that it has', () => {
  const isSound = ({ path, heading }) =>
    existsSync(join(root, path)) && (!heading || headingsOf(path).includes(heading))
  const broken = names.flatMap((name) =>
    linksFrom(name).flatMap((link) => (isSound(link) ? [] : `${name}: ${link.path}#${link.heading}`)),
  )
  assert.deepEqual(broken, [])
})

test('the README lists every page of the manual', () => {
  const listed = ['README.md', 'docs/providers.md'].flatMap(linksFrom).map(({ path }) => path)
  assert.deepEqual(
    pagesIn('docs').filter((name) => !listed.includes(name)),
    [],
  )
})
