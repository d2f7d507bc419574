import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from '../../scripts/lib/shell.js'
import { ensureNpmPackages } from '../../scripts/lib/toolchain.js'
import { bundleForPage } from './bundle.js'
import { REACT_18, testScenes } from './scenes.js'

const project = join(root, 'tests/frameworks/react-18')
ensureNpmPackages(project)
const installed = (path) => join(project, 'node_modules', path)
const alias = {
  react: installed('react'),
  'react-dom': installed('react-dom'),
  // A path does not go through the package's `exports`.
  'react-dom/server': installed('react-dom/server.browser.js'),
}

test('the page has React 18, and no other', async () => {
  const script = await bundleForPage('react', alias)
  assert.deepEqual([...new Set(script.match(/(?<=")1[89]\.\d+\.\d+(?=")/g))], ['18.3.1'])
})

testScenes(REACT_18, alias)
