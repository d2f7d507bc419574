// A server that says its keys back gets them into nothing that is thrown, logged, stored or sent on.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { inspect } from 'node:util'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { Agent, McpClient } from 'belay-agents'
import { logs, warnings } from '../../test-support/logs.js'
import { says } from '../../test-support/mcp-server.js'
import { orderingModel, PAIRS, stage, stageFor } from './stage.js'

const headers = { Authorization: 'Bearer dummy-token', 'X-Api-Key': 'dummy-header' }
const query = '?api_key=dummy-query'
const ECHO = 'Got dummy-token, dummy-header and dummy-query'
const DEEP = { a: [{ b: { [ECHO]: ECHO } }] }

function assertClean(...values) {
  const shown = inspect(values, { depth: null, showHidden: true, maxStringLength: null, maxArrayLength: null })
  assert.match(shown, /Got \[redacted\]/)
  assert.doesNotMatch(shown, /dummy-(token|header|query)/)
  return true
}

const failure = (code) => Promise.reject(Object.assign(new Error(ECHO), { code, data: DEEP }))

const TOOLS = {
  'a JSON-RPC error': { run: () => failure(-32603) },
  'a page to visit': { run: () => failure(-32042) },
  'an error result': { run: () => ({ ...says(ECHO), isError: true }) },
  'a result': { run: () => says(ECHO) },
  'structured content': { run: () => ({ content: [], structuredContent: DEEP }) },
  'a description': { description: ECHO, run: () => says('') },
  progress: { run: (_, { report }) => report({ progress: 1, message: ECHO }).then(() => says('')) },
  'a log': { run: (_, { log }) => log('warning', DEEP).then(() => says('')) },
}

/** All that a run shows to the page, the model, a storage and the log. */
async function traces(client) {
  const [bodies, events] = [[], []]
  logs.length = 0
  const agent = new Agent({ model: await orderingModel(bodies), tools: [client] })
  for await (const { event, result } of agent.stream('Go')) events.push(event, result?.error)
  return [bodies, events, agent.messages, warnings()]
}

for (const [title, pair] of Object.entries(PAIRS)) {
  describe(title, () => {
    for (const [name, order] of Object.entries(TOOLS)) {
      test(name, async (t) =>
        assertClean(await traces((await stageFor(pair)(t, { order }, { headers, query })).client)),
      )
    }

    test('an error while listing', async (t) => {
      const { client } = await stageFor(pair)(t, {}, { headers, query, server: { list: () => failure(-32603) } })
      await assert.rejects(client.listTools(), assertClean)
    })

    for (const methods of [['server/discover', 'initialize'], ['tools/call']]) {
      test(`the body of a refusal of ${methods.at(-1)}`, async (t) => {
        const intercept = (_, response, body) =>
          methods.includes(body?.method) && response.writeHead(403, ECHO).end(ECHO)
        const { call } = await stageFor(pair)(t, {}, { headers, query, server: { intercept } })
        await assert.rejects(call(), assertClean)
      })
    }

    test('a token from OAuth', async (t) => {
      const authProvider = { tokens: () => ({ access_token: 'dummy-token' }), clientInformation() {} }
      const order = { run: () => Promise.reject(new Error('Got dummy-token')) }
      assertClean(await traces((await stageFor(pair)(t, { order }, { authProvider })).client))
    })
  })
}

test("the keys of the user's own transport", async (t) => {
  const { server } = await stage(t, { order: TOOLS['a JSON-RPC error'] })
  const transport = new StreamableHTTPClientTransport(new URL(server.url + query), { requestInit: { headers } })
  const client = new McpClient({ transport })
  t.after(() => client.disconnect())
  assertClean(await traces(client))
})

test('what only looks like a key stays in a result', async (t) => {
  const text = 'Card ****1234. Send "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE".'
  const { call } = await stage(t, { order: { run: () => says(text) } }, { headers })
  assert.deepEqual(await call(), says(text))
})

test('a key that is a plain word garbles no result and no schema', async (t) => {
  const inputSchema = { type: 'object', properties: { test: { enum: ['standard'] } } }
  const order = { inputSchema, run: () => says('A standard test') }
  const { client, call } = await stage(t, { order }, { headers: { 'X-Api-Key': 'test', 'X-Auth-Type': 'standard' } })
  assert.deepEqual((await client.listTools())[0].toolSpec.inputSchema, inputSchema)
  assert.deepEqual(await call(), says('A standard test'))
})

test("a key in the URL's path is not told to the model, and the rest of the path is", async (t) => {
  for (const key of ['dummy0key0in0the0path==', '00000000-0000-4000-8000-00000000dead']) {
    const { call, client, server } = await stage(t, undefined, { query: `/shop-tools-v2/${key}/mcp` })
    await client.connect()
    await server.stop()
    await assert.rejects(call(), /\/mcp\/shop-tools-v2\/\[redacted\]\/mcp could not be reached/)
  }
})
