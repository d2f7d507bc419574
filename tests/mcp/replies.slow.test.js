// Replies that cannot be read, that refuse for now, or that nobody waits for any longer.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { describe, test } from 'node:test'
import { says } from '../../test-support/mcp-server.js'
import { agentWith, never, ORDER, PAIRS, stageFor } from './stage.js'

const UNKNOWN = /whether the tool ran is unknown/
const typed = (type) => ({ 'content-type': type })
const sendJson = (response, text) => response.writeHead(200, typed('application/json')).end(text)
const sendResult = (response, id, result) => sendJson(response, JSON.stringify({ jsonrpc: '2.0', id, result }))

const BAD_REPLIES = {
  'half of its JSON': (response) => sendJson(response, '{"jsonrpc":'),
  'JSON that is not MCP': (response) => sendJson(response, '{"ok":true}'),
  'a web page': (response) => response.writeHead(200, typed('text/html')).end('<p>Sign in'),
  "a gateway's 408": (response) => response.writeHead(408).end(),
  'a result with an odd item': (response, id) =>
    sendResult(response, id, { resultType: 'complete', content: [{ type: 'text', text: null }] }),
}

for (const [pair, setting] of Object.entries(PAIRS)) {
  const stage = stageFor(setting)
  const isCheck = (body) => body?.method === (setting.legacy ? 'server/discover' : 'ping')

  describe(pair, { concurrency: true, timeout: 50_000 }, () => {
    for (const [name, reply] of Object.entries(BAD_REPLIES)) {
      test(`a call that is answered with ${name} may have run`, async (t) => {
        const intercept = (_, response, body) => body?.method === 'tools/call' && reply(response, body.id)
        const { call, server } = await stage(t, ORDER, { server: { intercept } })
        await assert.rejects(call(), UNKNOWN)
        assert.deepEqual(server.calls, ['order'])
      })
    }

    test('a URL of some other JSON API is named', async (t) => {
      const intercept = (_, response) => sendJson(response, '{"ok":true}')
      const { client } = await stage(t, ORDER, { server: { intercept } })
      await assert.rejects(client.connect(), /\/mcp answered oddly.*ends in \/mcp/)
    })

    test('a stream with ids, from a server that resumes none, does not wait out its timeout', async (t) => {
      function intercept({ method }, response, body) {
        if (method === 'GET') return response.writeHead(405).end()
        if (body?.method !== 'tools/call') return false
        return response.writeHead(200, typed('text/event-stream')).end('id: 1\nretry: 10\ndata: \n\n')
      }
      const { call } = await stage(t, ORDER, { timeoutMs: Infinity, server: { intercept } })
      await assert.rejects(call(), /unknown.*Connection closed/)
    })

    for (const status of [408, 429]) {
      test(`one ${status} at the check before a call costs nothing`, async (t) => {
        let refusals = 0
        const intercept = (_, response, body) => isCheck(body) && refusals-- > 0 && response.writeHead(status).end()
        const { client, call } = await stage(t, ORDER, { server: { intercept } })
        await client.connect()
        refusals = 1
        assert.deepEqual([(await call()).content, refusals], [says('Ordered').content, -1])
      })
    }

    if (!setting.legacy) {
      test('a ping that is answered with a word stops no call', async (t) => {
        const intercept = (_, response, body) => isCheck(body) && sendResult(response, body.id, { status: 'pong' })
        const { call } = await stage(t, ORDER, { server: { intercept } })
        assert.deepEqual(await call(), says('Ordered'))
      })
    }

    for (const resumable of setting.legacy ? [false] : [false, true]) {
      test(`a cancelled call may have run, and frees its connection (resumable: ${resumable})`, async (t) => {
        let closed
        const resumed = []
        function intercept({ headers }, response, body) {
          if (body?.method === 'tools/call') closed = once(response, 'close')
          if (headers['last-event-id']) resumed.push(headers['last-event-id'])
        }
        const tools = { order: { run: (_, { report }) => report({ progress: 1 }).then(never) } }
        const { client } = await stage(t, tools, { server: { intercept, resumable } })
        const agent = await agentWith(client)
        for await (const { type } of agent.stream('Go')) if (type === 'toolStreamUpdateEvent') agent.cancel()
        assert.match(agent.messages[2].content[0].content[0].text, /cancelled, and its outcome is unknown/)
        await closed
        // Longer than the server's delay for a resumption.
        await new Promise((resolve) => setTimeout(resolve, 200))
        assert.deepEqual(resumed, [])
      })
    }
  })
}
