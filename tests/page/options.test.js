import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent } from 'belay-agents'
import { PageTools } from 'belay-agents/page'
import { ScriptedModel } from 'belay-agents/testing'
import { Origins } from '../../pkg/page/origins.js'

test('origins are taken as people type them', () => {
  for (const [typed, origin] of [
    ['shop.example', 'https://shop.example'],
    [' HTTPS://Shop.Example:443/\r\n', 'https://shop.example'],
    ['localhost:3000', 'http://localhost:3000'],
    ['localhost.example', 'https://localhost.example'],
    ['bücher.example', 'https://xn--bcher-kva.example'],
  ]) {
    assert.equal(new Origins([typed]).objection(new URL(`${origin}/any?where`)), undefined, typed)
  }
})

test('bad options are refused by name', () => {
  for (const origin of ['*', '*.shop.example', 'https://shop.example/only', 'mailto:', 'a b', '']) {
    assert.throws(() => new PageTools({ allowedOrigins: [origin] }), /"allowedOrigins\[0\]" must be/, origin)
  }
  assert.throws(() => new PageTools({ root: null }), /"root" must be an element or a CSS selector, but got null/)
  assert.throws(() => new PageTools({ needsApproval: 'no' }), /"needsApproval" must be/)
})

test('it can be made where there is no page, and says so when it is used', async () => {
  const agent = new Agent({ model: new ScriptedModel({ replies: [] }), plugins: [new PageTools()] })
  await assert.rejects(agent.initialize(), /PageTools needs a page/)
})
