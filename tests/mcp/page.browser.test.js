// An agent in Chromium, with the tools of a real MCP server on another origin.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { EmptyResultSchema } from '@modelcontextprotocol/sdk/types.js'
import { startBrowser } from '../../test-support/browser.js'
import { says, startMcpServer } from '../../test-support/mcp-server.js'

const SDK = ['client/index', 'client/streamableHttp', 'client/auth-extensions', 'types']
const bundled = [...SDK.map((name) => `@modelcontextprotocol/sdk/${name}.js`), '@modelcontextprotocol/client']
const browser = await startBrowser({ bundled })
after(() => browser.close())

/** Runs in the page. `order()` has the model call that tool once, and gives what the model then saw. */
async function setUp(config) {
  const { Agent, McpClient } = await import('belay-agents')
  const { wire, belay } = (await import('/test-support/providers/protocols.js')).PROTOCOLS.chat
  const fetch = async (_, { body }) => {
    const last = JSON.parse(body).messages.at(-1)
    return wire.response(
      last.role === 'tool' ? wire.textReply(last.content) : wire.toolCallReply({ name: 'order', input: { size: 2 } }),
    )
  }
  globalThis.client = new McpClient(config)
  globalThis.agent = new Agent({ model: await belay({ fetch }), tools: [client] })
  globalThis.order = async () => String(await agent.invoke('Order one'))
}

async function stage(t, tools, { sdkVersion, ...options } = {}) {
  const server = await startMcpServer(tools, options)
  const page = await browser.newPage()
  t.after(() => page.close().then(server.stop))
  await page.evaluate(setUp, { url: server.url, sdkVersion })
  return { server, page, order: () => page.evaluate(() => order()) }
}

const ordering = () => ({ order: { run: ({ size }) => says(`Ordered size ${size}`) } })

test('a restart between calls costs nothing, and brings the new tools', async (t) => {
  const tools = ordering()
  const { server, page, order } = await stage(t, tools)
  assert.equal(await order(), 'Ordered size 2')
  await server.stop()
  tools.refund = {}
  await server.start()
  assert.equal(await order(), 'Ordered size 2')
  assert.deepEqual(server.calls, ['order', 'order'])
  await page.waitForFunction(() => agent.toolRegistry.get('refund'))
})

test('a crash during a call is an unknown outcome, and the call is not sent again', { timeout: 50_000 }, async (t) => {
  let restarted
  const tools = ordering()
  const { run } = tools.order
  tools.order.run = async (_, { sendRequest }) => {
    tools.order.run = run
    // The page's answer shows that the call is under way at both ends.
    await sendRequest({ method: 'ping' }, EmptyResultSchema)
    restarted = server.stop().then(server.start)
    return new Promise(() => {})
  }
  const { server, order } = await stage(t, tools)
  assert.match(await order(), /whether the tool ran is unknown/)
  await restarted
  assert.deepEqual(server.calls, ['order'])
  assert.equal(await order(), 'Ordered size 2')
  assert.deepEqual(server.calls, ['order', 'order'])
})

test('cancelled calls do not use up the connections that a page has for a server', { timeout: 50_000 }, async (t) => {
  const hang = { run: (_, { report }) => report({ progress: 1 }).then(() => new Promise(() => {})) }
  const { page, order } = await stage(t, { ...ordering(), hang })
  await page.evaluate(async () => {
    for (let count = 0; count < 7; count++) {
      const stop = new AbortController()
      const options = { signal: stop.signal, onProgress: () => stop.abort() }
      await client.callTool({ name: 'hang' }, {}, options).catch(() => {})
    }
  })
  assert.equal(await order(), 'Ordered size 2')
})

test('a call that the browser itself sends again has the same id, by which a server can know it', async (t) => {
  const ids = []
  const intercept = ({ socket }, _, body) =>
    body?.method === 'tools/call' && ids.push(body.id) === 1 && socket.destroy()
  const { order } = await stage(t, ordering(), { intercept })
  await order()
  assert.equal(new Set(ids).size, 1)
})

test('while the server is down, the model is told that the call was not sent', async (t) => {
  const { server, order } = await stage(t, ordering())
  await order()
  await server.stop()
  assert.match(await order(), /The call was not sent.*could not be reached/)
  await server.start()
  assert.equal(await order(), 'Ordered size 2')
  assert.deepEqual(server.calls, ['order', 'order'])
})

for (const sdkVersion of [1, 2]) {
  test(`a session id that CORS hides is named, with SDK ${sdkVersion}`, async (t) => {
    const { order } = await stage(t, ordering(), { hidesSession: true, sdkVersion })
    await assert.rejects(order(), /expose the Mcp-Session-Id header/)
  })
}

test('a server that takes only the newer protocol works, and is not blamed on CORS where it cannot', async (t) => {
  assert.equal(await (await stage(t, ordering(), { legacy: 'reject' })).order(), 'Ordered size 2')
  const { order } = await stage(t, ordering(), { legacy: 'reject', sdkVersion: 1 })
  await assert.rejects(
    order(),
    ({ message }) => /install "@modelcontextprotocol\/client"/.test(message) && !/CORS/.test(message),
  )
})

test("CORS rules that lack the newer protocol's headers are named, unless the older one will do", async (t) => {
  const options = { allowedHeaders: 'content-type, mcp-protocol-version, mcp-session-id', sdkVersion: 2 }
  assert.equal(await (await stage(t, ordering(), options)).order(), 'Ordered size 2')
  const { order } = await stage(t, ordering(), { ...options, legacy: 'reject' })
  await assert.rejects(order(), /CORS rules allow the Mcp-Method/)
})

test('a tool with an output schema works where `new Function` is forbidden', async (t) => {
  const tools = ordering()
  const { run } = tools.order
  tools.order = { outputSchema: { type: 'object' }, run: (input) => ({ ...run(input), structuredContent: input }) }
  const { page } = await stage(t, tools)
  const answer = await page.evaluate(async () => {
    const content = "script-src 'self' 'wasm-unsafe-eval'"
    document.head.append(
      Object.assign(document.createElement('meta'), { httpEquiv: 'Content-Security-Policy', content }),
    )
    // The debugger's own turn is exempt from the policy.
    await new Promise((resolve) => setTimeout(resolve))
    let isForbidden = false
    try {
      Function('')
    } catch {
      isForbidden = true
    }
    return [isForbidden, await order()]
  })
  assert.deepEqual(answer, [true, 'Ordered size 2'])
})
