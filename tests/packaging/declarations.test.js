import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { filesIn } from '../../scripts/lib/files.js'
import { root } from '../../scripts/lib/shell.js'
import { run } from '../../test-support/project.js'

const pkg = join(root, 'pkg')
const declarations = filesIn(pkg).filter((name) => name.endsWith('.d.ts'))

test('no declaration needs something that was stripped as internal', async () => {
  assert.ok(declarations.includes('entries/index.d.ts'))
  const options = '--ignoreConfig --noEmit --strict --module nodenext --target es2022'.split(' ')
  const check = (...args) => run(pkg, [join(root, 'node_modules/.bin/tsc'), ...options, ...args])
  const isForAiSdk = (name) => name.startsWith('ai-sdk/')
  await check(...declarations.filter((name) => !isForAiSdk(name)))
  // The declarations of `ai` itself need Node's.
  await check('--types', 'node', ...declarations.filter(isForAiSdk))
})

test('nothing internal is declared', () => {
  assert.deepEqual(
    declarations.filter((name) => readFileSync(join(pkg, name), 'utf8').includes('@internal')),
    [],
  )
})
