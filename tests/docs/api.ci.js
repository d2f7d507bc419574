import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { filesIn, readJson } from '../../scripts/lib/files.js'
import { packageImports } from '../../scripts/lib/http.js'
import { root } from '../../scripts/lib/shell.js'
import { run, tempFolder } from '../../test-support/project.js'

test('npm run api describes all that each subpath exports', async () => {
  const out = tempFolder()
  // Without the build that comes first, which the suite has made.
  await run(root, ['npm', 'run', '--ignore-scripts', 'api', '--', out])

  const modules = readJson(join(out, 'api.json')).children
  assert.deepEqual(modules.map(({ name }) => name).sort(), Object.keys(packageImports()).sort())
  // An entry can also export what is internal, which no declaration has.
  const declarations = filesIn(join(root, 'pkg')).filter((path) => path.endsWith('.d.ts'))
  const code = declarations.map((path) => readFileSync(join(root, 'pkg', path), 'utf8')).join('\n')
  const declared = new Set(code.match(/(?<=declare (abstract class|class|const|function) )\w+/g))
  assert.ok(declared.has('Agent') && declared.has('tool'))
  for (const { name, children } of modules) {
    const described = children.map((child) => child.name)
    const missing = Object.keys(await import(name)).filter((each) => declared.has(each) && !described.includes(each))
    assert.deepEqual(missing, [], name)
  }

  const page = filesIn(out).find((path) => /^classes.belay-agents\.Agent\.html$/.test(path))
  const html = readFileSync(join(out, page), 'utf8')
  assert.match(html, /Runs the agent on the input/)
  assert.doesNotMatch(html, /runScope/)
  assert.ok(!html.includes(root))
})
