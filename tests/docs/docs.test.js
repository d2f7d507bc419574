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

/** The repository's files that a page links to. */
function linksFrom(name) {
  const prose = pages[name].replace(/```.*?```|`[^`\n]*`/gs, '')
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]+)[^)]*\)/g)].map(([, path]) => join(dirname(name), path))
}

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

test('every link leads to a file', () => {
  const broken = names.flatMap((name) =>
    linksFrom(name).flatMap((path) => (existsSync(join(root, path)) ? [] : `${name}: ${path}`)),
  )
  assert.deepEqual(broken, [])
})

test('the README lists every page of the manual', () => {
  const listed = ['README.md', 'docs/providers.md'].flatMap(linksFrom)
  assert.deepEqual(
    pagesIn('docs').filter((name) => !listed.includes(name)),
    [],
  )
})
