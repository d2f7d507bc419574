// Only a browser's own `fetch` is given a body with media as a `Blob`.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { send, startServer } from '../../test-support/server.js'

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

const cases = [
  ...['bedrock', 'chat', 'responses', 'anthropic', 'google'].map((name) => ({ name })),
  { name: 'bedrock', lacks: 'WebCrypto' },
  { name: 'bedrock', lacks: 'room for blobs' },
]

for (const { name, lacks } of cases) {
  test(`${name}${lacks ? `, with no ${lacks}` : ''}: media goes whole, and not through wasm memory`, async (t) => {
    const protocol = PROTOCOLS[name]
    const server = await startServer(send(protocol.wire, protocol.wire.textReply('Hi')))
    t.after(() => server.close())
    const page = await browser.newPage()
    t.after(() => page.close())
    const { wasmBytes, bodies } = await page.evaluate(sendThrice, { name, lacks, url: server.url })

    assert.ok(wasmBytes < 2e6, `wasm memory grew to ${wasmBytes} bytes`)
    assert.deepEqual(bodies, [...Array(2).fill(lacks === 'room for blobs' ? 'String' : 'Blob'), 'Uint8Array'])
    const [first, edited, fresh] = server.requests
    assert.ok(first.body !== edited.body, 'the edit was not sent')
    assert.ok(edited.body === fresh.body, 'the body differs from a fresh one')
    assert.equal(edited.headers.authorization, fresh.headers.authorization)
  })
}

/** Runs in the page. Sends a photo, then that photo edited in place, and then the same as plain data. */
async function sendThrice({ name, lacks, url }) {
  let memory
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(...given) {
      super(...given)
      memory = this.exports.memory ?? memory
    }
  }
  const bodies = []
  Object.defineProperty(Object.prototype, 'body', {
    set(value) {
      if (this.method === 'POST') bodies.push(value.constructor.name)
      Object.defineProperty(this, 'body', { value, enumerable: true, writable: true })
    },
  })
  Date.now = () => 1_800_000_000_000
  const { Message } = await import('belay-agents')
  const { PROTOCOLS } = await import('/test-support/providers/protocols.js')
  const model = await PROTOCOLS[name].belay({ url })
  const call = (messages) => Array.fromAsync(model.stream(messages))

  const bytes = Uint8Array.from({ length: 2e6 }, (_, n) => n % 251)
  const content = [{ text: 'Déjà vu?' }, { image: { format: 'png', source: { bytes } } }]
  const messages = [new Message({ role: 'user', content })]
  if (lacks === 'WebCrypto') Object.defineProperty(crypto, 'subtle', { value: undefined, configurable: true })
  if (lacks === 'room for blobs') Blob.prototype.text = () => Promise.reject(new DOMException('', 'NotReadableError'))
  await call(messages)
  bytes[1e6] ^= 1
  await call(messages)
  const wasmBytes = memory.buffer.byteLength
  delete crypto.subtle
  await call(JSON.parse(JSON.stringify(messages)))
  return { wasmBytes, bodies }
}
