import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bundleWithEsbuild } from '../../scripts/lib/size.js'

test('only an app with a graph downloads its code and its part of the wasm', async () => {
  const filesFor = async (names) => {
    const { files } = await bundleWithEsbuild(`export { ${names} } from 'belay-agents'`)
    return files.map(({ name }) => name).filter((name) => name.includes('multiagent'))
  }
  assert.deepEqual(await filesFor('Agent, SessionManager'), [])
  assert.ok((await filesFor('Graph')).some((name) => name.includes('wasm')))
})
