// Each entry has the parts that it needs, and no part is compiled early. Each case has a thread, and so a runtime, of its own.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { packageImports } from '../../scripts/lib/http.js'
import { PARTS } from '../../scripts/lib/parts.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { inThread } from './thread.js'

const wasm = readFileSync(new URL(import.meta.resolve('belay-agents/belay.wasm')))

/** Runs `script` with `hello(protocol)`, a `fetch` that answers in that protocol, and `compiled()`, a count of modules. */
function play(script, data = {}) {
  const setUp = async (given, script) => {
    let count = 0
    WebAssembly.Module = new Proxy(WebAssembly.Module, {
      construct: (Module, args) => ++count && new Module(...args),
    })
    const { PROTOCOLS } = await given.load('../../test-support/providers/protocols.js')
    const hello = (name) => async () => PROTOCOLS[name].wire.response(PROTOCOLS[name].wire.textReply('Hello'))
    return script({ ...given, PROTOCOLS, hello, compiled: () => count })
  }
  return inThread(`(given) => (${setUp})(given, ${script})`, data)
}

for (const name of Object.keys(PROTOCOLS)) {
  test(`${name} needs only its own entry, and is linked again after a trap`, async () => {
    const script = async ({ load, name, PROTOCOLS, hello, compiled }) => {
      const { Agent } = await load('belay-agents')
      const agent = new Agent({ model: await PROTOCOLS[name].belay({ fetch: hello(name) }), printer: false })
      const first = String(await agent.invoke('Hi'))
      const before = compiled()
      const { abandon, instance } = await load('../../pkg/runtime/wasm.js')
      abandon(instance(), 'a test')
      return [first, String(await agent.invoke('Hi')), compiled() - before]
    }
    assert.deepEqual(await play(script, { name }), ['Hello', 'Hello', 0])
  })
}

test('importing compiles nothing, and a part waits for its first use', async () => {
  const script = async ({ load, PROTOCOLS, hello, compiled }) => {
    const { Agent } = await load('belay-agents')
    await load('belay-agents/models/openai')
    const counts = [compiled()]
    const [chat, google] = await Promise.all(
      ['chat', 'google'].map((name) => PROTOCOLS[name].belay({ fetch: hello(name) })),
    )
    for (const model of [undefined, chat, google, chat]) {
      if (model) await new Agent({ model, printer: false }).invoke('Hi')
      counts.push(compiled())
    }
    return counts
  }
  const [imported, constructed, chat, google, again] = await play(script)
  assert.deepEqual([imported, constructed], [0, 0])
  assert.ok(constructed < chat && chat < google, `${constructed}, ${chat}, ${google}`)
  assert.equal(again, google)
})

test('ScriptedModel needs no provider', async () => {
  const script = async ({ load }) => {
    const [{ Agent }, { ScriptedModel }] = await Promise.all(['belay-agents', 'belay-agents/testing'].map(load))
    return String(await new Agent({ model: new ScriptedModel({ replies: ['Hello'] }), printer: false }).invoke('Hi'))
  }
  assert.equal(await play(script), 'Hello')
})

test("slim's models work in an app that has started on the inlined core", async () => {
  const script = async ({ load, wasm, PROTOCOLS, hello }) => {
    const [{ Agent }, slim] = await Promise.all(['belay-agents', 'belay-agents/slim'].map(load))
    const ask = async (model) => String(await new Agent({ model, printer: false }).invoke('Hi'))
    const inlined = await PROTOCOLS.chat.belay({ fetch: hello('chat') })
    const first = await ask(inlined)
    await slim.init(wasm)
    const clientConfig = { baseURL: 'http://127.0.0.1:9', fetch: hello('anthropic') }
    return [first, await ask(new slim.AnthropicModel({ apiKey: 'dummy', clientConfig })), await ask(inlined)]
  }
  assert.deepEqual(await play(script, { wasm }), ['Hello', 'Hello', 'Hello'])
})

test('each part that an entry has to supply is supplied by one', async () => {
  const script = async ({ load, entries }) => {
    await Promise.all(entries.map(load))
    return Object.keys((await load('../../pkg/runtime/source.js')).supplied.parts).sort()
  }
  const entries = Object.keys(packageImports()).filter((name) => name.includes('/models/'))
  const expected = Object.keys(PARTS).filter((part) => PARTS[part].byEntry)
  assert.deepEqual(await play(script, { entries }), expected.sort())
})
