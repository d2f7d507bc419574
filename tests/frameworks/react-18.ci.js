import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from '../../scripts/lib/shell.js'
import { ensureNpmPackages } from '../../scripts/lib/toolchain.js'
import { bundleForPage } from './bundle.js'
import { REACT_18, testScenes } from './scenes.js'

const project = join(root, 'tests/frameworks/react-18')
ensureNpmPackages(project)
const alias = Object.fromEntries(['react', 'react-dom'].map((name) => [name, join(project, 'node_modules', name)]))

test('the page has React 18, and no other', async () => {
  const script = await bundleForPage('react', alias)
  assert.deepEqual([...new Set(script.match(/(?<=")1[89]\.\d+\.\d+(?=")/g))], ['18.3.1'])
})

testScenes(REACT_18, alias)
