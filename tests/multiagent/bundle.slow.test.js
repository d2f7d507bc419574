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

test('the store brings no graph into a bundle, and a graph no store', async () => {
  const filesFor = async (source) => (await bundleWithEsbuild(source)).files.map(({ name }) => name).join()
  assert.doesNotMatch(await filesFor("export { getAgentStore } from 'belay-agents/ui'"), /multiagent/)
  assert.doesNotMatch(await filesFor("export { Graph } from 'belay-agents'"), /\bui\//)
})
