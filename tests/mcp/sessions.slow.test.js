// A session can end at any moment, and the newer protocol has none.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { inputRequired } from '@modelcontextprotocol/server'
import { McpClient } from 'belay-agents'
import { says } from '../../test-support/mcp-server.js'
import { agentWith, namesIn, never, ORDER, stage, stageFor } from './stage.js'

const TOOLS = { a: {}, b: {}, ...ORDER }
const FALSE_ADVICE = /CORS|URL|endpoint\b(?!:)/

for (const sdkVersion of [1, 2]) {
  describe(`a session that ends, with SDK ${sdkVersion}`, { concurrency: true }, () => {
    /** Ends the session at the first `times` requests that match, and refuses it with `status` from then on. */
    function expiring(t, matches, { status = 404, times = 1 } = {}) {
      const ended = new Set()
      function intercept({ headers: { 'mcp-session-id': id } }, response, body) {
        if (id && ended.size < times && matches(body ?? {})) ended.add(id)
        return ended.has(id) && response.writeHead(status).end('No valid session ID provided')
      }
      return stageFor({ sdkVersion })(t, TOOLS, { server: { intercept } })
    }

    const MOMENTS = {
      'during the handshake': ({ method }) => method === 'notifications/initialized',
      'before the list': ({ method }) => method === 'tools/list',
      'between pages': ({ params }) => params?.cursor,
      'before a call': ({ method }) => method === 'ping',
    }
    for (const [moment, matches] of Object.entries(MOMENTS)) {
      for (const status of [404, 400]) {
        test(`${moment}, with a ${status}, twice running, costs nothing`, async (t) => {
          const { client, server } = await expiring(t, matches, { status, times: 2 })
          const agent = await agentWith(client)
          await agent.invoke('Go')
          assert.deepEqual([namesIn(agent), server.calls], [['a', 'b', 'order'], ['order']])
          assert.equal(agent.messages[2].content[0].status, 'success')
        })
      }

      test(`${moment}, every time, is named`, async (t) => {
        const { client, call } = await expiring(t, matches, { times: Infinity })
        await assert.rejects(
          client.listTools().then(() => call()),
          ({ message }) => {
            assert.match(message, /has ended the session/)
            assert.doesNotMatch(message, FALSE_ADVICE)
            return true
          },
        )
      })
    }

    for (const status of [404, 400]) {
      test(`at a call, with a ${status}, is said not to have run the tool, and the next call works`, async (t) => {
        const { call } = await expiring(t, ({ method }) => method === 'tools/call', { status })
        await assert.rejects(call(), /The tool did not run.*has ended the session. The next request opens a new one.$/)
        assert.deepEqual(await call(), says('Ordered'))
      })
    }

    test('at a call is left behind even if a gateway answers pings for it', async (t) => {
      let ended
      function intercept({ headers: { 'mcp-session-id': id } }, response, body) {
        if (body?.method !== 'tools/call') return false
        ended ??= id
        return id === ended && response.writeHead(404).end()
      }
      const { call } = await stageFor({ sdkVersion })(t, TOOLS, { server: { intercept } })
      await assert.rejects(call(), /The next request opens a new one/)
      assert.deepEqual(await call(), says('Ordered'))
    })

    test('while the tool runs is an unknown outcome', async (t) => {
      const run = (_, { server, report }) => report({ progress: 0 }).then(() => server.close().then(never))
      const { call, server } = await stageFor({ sdkVersion })(t, { order: { run } })
      await assert.rejects(call(), /whether the tool ran is unknown/)
      assert.deepEqual(server.calls, ['order'])
    })

    test("a server's own error is not taken for the network's or the session's", async (t) => {
      const run = ({ code }) => Promise.reject(Object.assign(new Error('fetch failed'), { code }))
      const { call } = await stageFor({ sdkVersion })(t, { order: { run } })
      for (const code of [-32000, -32001, 404]) await assert.rejects(call({ code }), { code })
    })
  })
}

test("with the user's own transport, an ended session is said to need a url", async (t) => {
  const { server } = await stage(t)
  const client = new McpClient({ transport: new StreamableHTTPClientTransport(new URL(server.url)) })
  t.after(() => client.disconnect())
  await client.connect()
  server.sessions.clear()
  await assert.rejects(client.listTools(), /ended the session. Only an McpClient with a "url"/)
})

describe('a server of version 2', { concurrency: true }, () => {
  const newer = stageFor({ sdkVersion: 2, legacy: 'reject' })

  for (const [legacy, sdkVersion, protocol] of [
    ['reject', undefined, '2026-07-28'],
    ['stateless', 2, '2026-07-28'],
    ['stateless', undefined, '2025-11-25'],
  ]) {
    test(`with legacy: ${legacy} and sdkVersion: ${sdkVersion} is spoken to in ${protocol}`, async (t) => {
      const { client, call } = await stageFor({ sdkVersion, legacy })(t, TOOLS)
      assert.deepEqual(
        [(await client.listTools()).length, await call().then(({ content }) => ({ content }))],
        [3, says('Ordered')],
      )
      const { serverVersion, serverInstructions } = client
      assert.deepEqual(
        [client.client.transport.protocolVersion, serverVersion.name, serverInstructions],
        [protocol, 'shop', 'Be kind.'],
      )
    })
  }

  test('that refuses version 1 says what to install', async (t) => {
    const { client } = await stageFor({ sdkVersion: 1, legacy: 'reject' })(t)
    await assert.rejects(
      client.connect(),
      /refused the version.*install "@modelcontextprotocol\/client" and set "sdkVersion" to 2.$/,
    )
  })

  test("asks the user, logs, and gets a tool's argument as a header", async (t) => {
    const requestedSchema = { type: 'object', properties: { size: { type: 'string' } } }
    async function run(_, { inputResponses, log }) {
      if (!inputResponses)
        return inputRequired({ inputRequests: { q: inputRequired.elicit({ message: 'Size?', requestedSchema }) } })
      await log('info', 'Baking')
      return says(inputResponses.q.content.size)
    }
    const [logs, regions] = [[], new Set()]
    const inputSchema = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } }
    const { client } = await newer(
      t,
      { order: { run, inputSchema } },
      {
        elicitationCallback: async ({ signal }, { message }) => ({
          action: 'accept',
          content: { size: `${message} ${signal.aborted}` },
        }),
        logHandler: ({ data }) => logs.push(data),
        server: { intercept: ({ headers }) => void regions.add(headers['mcp-param-region']) },
      },
    )
    const { content } = await client.callTool((await client.listTools())[0], { region: 'north' })
    assert.deepEqual([content[0].text, logs, regions.has('north')], ['Size? false', ['Baking'], true])
  })

  test('has its changes followed, also those made while it was away', async (t) => {
    const tools = { ...ORDER }
    const { client, server, call } = await newer(t, tools)
    const agent = await agentWith(client)
    const changed = () => new Promise((resolve) => Object.assign(client, { onToolsChanged: resolve }))
    await agent.initialize()
    tools.pay = {}
    const announcing = setInterval(() => server.notify.toolsChanged(), 100)
    await changed().finally(() => clearInterval(announcing))
    assert.deepEqual(namesIn(agent), ['order', 'pay'])

    await server.stop()
    await assert.rejects(call(), /The call was not sent.*could not be reached/)
    tools.refund = {}
    await server.start()
    await Promise.all([changed(), call()])
    assert.deepEqual([namesIn(agent), server.calls], [['order', 'pay', 'refund'], ['order']])
  })

  test('whose connection is cut during a call gives an unknown outcome at once', async (t) => {
    const { call, server } = await newer(t, { order: { run: (_, { report }) => report({ progress: 0 }).then(never) } })
    await assert.rejects(call({}, { onProgress: server.cut }), /unknown.*Connection closed/)
    assert.deepEqual(server.calls, ['order'])
  })
})
