import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { pack, run, toolsFolder } from '../../test-support/project.js'

const lint = async (tool, ...args) => run(toolsFolder, [join('node_modules/.bin', tool), await pack(), ...args])

test('publint has nothing to say', async () => {
  assert.match(await lint('publint', '--strict'), /All good/)
})

test('the types resolve for every ES module consumer', async () => {
  await lint('attw', '--profile', 'esm-only', '--no-definitely-typed', '--exclude-entrypoints', 'belay.wasm')
})

test('the tarball holds the build, the licences, the README and what that links to, and nothing else', async () => {
  const paths = (await run(toolsFolder, ['tar', '-tf', await pack()])).trim().split('\n')
  const others = paths.filter((path) => !/^package\/pkg\/.*\.(js|d\.ts|wasm)$/.test(path))
  const isLinked = (path) =>
    /^package\/(docs\/|examples\/|www\/|tests\/\w+\/(format|thread|transcript)-[\w-]+\.json$)/.test(path)
  assert.deepEqual(
    others.filter((path) => !isLinked(path) || /node_modules|\/dist\/|package-lock|\/\.env/.test(path)).sort(),
    [
      'package/CONTRIBUTING.md',
      'package/LICENSE',
      'package/README.md',
      'package/package.json',
      'package/pkg/page/outline/dom-accessibility-api.LICENSE.md',
      'package/tests/local/wllama/format-1.json',
    ],
  )
})
