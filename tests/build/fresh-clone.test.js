import assert from 'node:assert/strict'
import { test } from 'node:test'
import { build } from 'esbuild'
import { root } from '../../scripts/lib/shell.js'

for (const script of ['build', 'start', 'test', 'test-ci', 'lint']) {
  test(`scripts/${script}.js needs no npm package before it has installed them`, async () => {
    const entry = `scripts/${script}.js`
    const options = {
      bundle: true,
      format: 'esm',
      platform: 'node',
      packages: 'external',
      metafile: true,
      write: false,
    }
    const { inputs } = (await build({ absWorkingDir: root, entryPoints: [entry], ...options })).metafile
    const reached = new Set([entry])
    for (const file of reached) {
      for (const { path, kind } of inputs[file]?.imports ?? []) if (kind === 'import-statement') reached.add(path)
    }
    assert.deepEqual(
      [...reached].filter((path) => !inputs[path] && !path.startsWith('node:')),
      [],
    )
  })
}
