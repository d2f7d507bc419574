// The declarations are checked as users meet them: built, and with `skipLibCheck` off.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { test } from 'node:test'

const root = new URL('../../', import.meta.url)
const pkg = new URL('pkg/', root)

/** The code of each declaration file, without comments. wasm/ is generated, and no part of the API. */
function declarations() {
  const files = readdirSync(pkg, { recursive: true }).filter(
    (file) => file.endsWith('.d.ts') && !file.startsWith('wasm'),
  )
  assert.ok(files.includes('entries/index.d.ts'))
  return files.map((file) => [file, readFileSync(new URL(file, pkg), 'utf8').replace(/\/\*.*?\*\//gs, '')])
}

const filesMatching = (pattern) => declarations().flatMap(([file, code]) => (pattern.test(code) ? [file] : []))

function assertCompiles(project) {
  const { status, stdout, stderr } = spawnSync('npx', ['--no', '--', 'tsc', '-p', project], {
    cwd: root,
    encoding: 'utf8',
  })
  assert.equal(status, 0, stdout + stderr)
}

test('the sample programs compile, and their wrong uses do not', () => assertCompiles('tests/types'))

for (const sdk of ['strands', 'belay']) {
  test(`programs written for Strands compile against ${sdk}`, () =>
    assertCompiles(`tests/types/drop-in/tsconfig.${sdk}.json`))
}

test('no declaration uses the type any', () => {
  // `any:` is a property's name, as in a tool choice.
  assert.deepEqual(filesMatching(/(?<!['"])\bany\b(?!\??:)/), [])
})

test('no declaration imports another package, but for the subpath that is an adapter to it', () => {
  assert.deepEqual(filesMatching(/(?:from |import\()['"](?!\.|(?:ai|react|svelte|vue)['"])/), ['telemetry/index.d.ts'])
  for (const framework of ['ai', 'react', 'svelte', 'vue']) {
    const files = filesMatching(new RegExp(`(?:from |import\\()['"]${framework}['"]`))
    assert.deepEqual([...new Set(files.map((file) => file.split('/')[0]))], [framework === 'ai' ? 'ai-sdk' : framework])
  }
})
