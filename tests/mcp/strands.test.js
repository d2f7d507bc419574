// Strands' McpClient and ours, each against the same server.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js'
import * as belay from 'belay-agents'
import { loggerOf } from '../../test-support/logs.js'
import { createMcpServer, says } from '../../test-support/mcp-server.js'
import { onBoth, strands } from '../../test-support/strands/compare.js'

const plain = (value) => JSON.parse(JSON.stringify(value))
const resource = (fields) => ({ type: 'resource', resource: { uri: 'file:///a', ...fields } })
const logs = []
const logger = loggerOf((level, line) => logs.push([level, line]))
for (const sdk of [belay, strands]) sdk.configureLogging(logger)

const createTools = () => ({
  echo: { description: 'Echoes.', annotations: { readOnlyHint: true }, run: (input) => says(JSON.stringify(input)) },
  give: { annotations: {}, run: (result) => result },
  fail: { outputSchema: { type: 'object' }, run: () => Promise.reject(new Error('No stock')) },
  ask: { run: async (question, { server }) => says(JSON.stringify(await server.elicitInput(question))) },
  re_echo: { run: () => says('again') },
})

/** What `use` makes of each SDK's client: Belay's first. */
function inBoth(options, use) {
  return onBoth(async (sdk) => {
    const tools = createTools()
    const server = createMcpServer(tools)
    const [transport, serversEnd] = InMemoryTransport.createLinkedPair()
    await server.connect(serversEnd)
    const client = new sdk.McpClient({ transport, ...options })
    logs.length = 0
    const seen = plain(await use({ sdk, client, server, tools }))
    await client.disconnect()
    return seen
  })
}

const agree = async (options, use) => assert.deepEqual(...(await inBoth(options, use)))

const resultOf =
  (name, input) =>
  async ({ client }) => {
    const tool = (await client.listTools()).find((tool) => tool.name === name)
    const context = { toolUse: { name, toolUseId: '1', input }, cancelSignal: new AbortController().signal }
    return (await tool.stream(context).next()).value.toJSON().toolResult
  }

test("each of Strands' public members is there", () => {
  const members = (type) => [type, type.prototype].flatMap(Reflect.ownKeys).map(String)
  const missing = members(strands.McpClient).filter((name) => !members(belay.McpClient).includes(name))
  assert.deepEqual(
    missing.filter((name) => !name.startsWith('_')),
    [],
  )
})

const LISTS = {
  'every page': {},
  'a prefix': { prefix: 'shop' },
  "filters, which go by the server's names": {
    prefix: 'shop',
    toolFilters: { allowed: [/echo/g, 'give', 'shop_ask'] },
  },
  "a function, which gets the agent's name": {
    prefix: 'a',
    toolFilters: { rejected: [({ name }) => name === 'a_give'] },
  },
  'a tool both allowed and rejected': { toolFilters: { allowed: ['echo', 'give'], rejected: ['echo'] } },
  'nothing allowed': { toolFilters: { allowed: [] } },
}

for (const [name, options] of Object.entries(LISTS)) {
  test(`lists the same tools: ${name}`, () =>
    agree(options, async ({ client }) => {
      const lists = [await client.listTools(), await client.listTools({ prefix: '', toolFilters: {} })]
      return lists.map((tools) => tools.map(({ name, description, toolSpec }) => ({ name, description, toolSpec })))
    }))
}

const CALLS = {
  input: ['echo', { b: 1, a: [null] }],
  'no input': ['echo', null],
  'no output': ['give', { content: [] }],
  'an error result': ['give', { ...says('Sold out'), isError: true }],
  'structured content beside text': ['give', { ...says('One'), structuredContent: { count: 1 } }],
  'a server that throws': ['fail', {}],
  'images, resources and links': [
    'give',
    {
      content: [
        { type: 'image', data: 'AAAA', mimeType: 'image/png' },
        resource({ text: 'Notes' }),
        resource({ blob: 'AAAA', mimeType: 'image/JPEG' }),
        { type: 'resource_link', uri: 'file:///b', name: 'b' },
      ],
    },
  ],
}

for (const [name, call] of Object.entries(CALLS)) {
  test(`gives the same result: ${name}`, () => agree({}, resultOf(...call)))
}

test("passes on a server's question in the same way", () => {
  const question = { message: 'Size?', requestedSchema: { type: 'object', properties: { size: { type: 'string' } } } }
  const elicitationCallback = async ({ signal }, { message }) => ({
    action: 'accept',
    content: { size: `${message} ${signal.aborted}` },
  })
  return agree({ elicitationCallback }, resultOf('ask', question))
})

test('goes through the same states, and tells the server the same', () =>
  agree({ applicationName: 'till', applicationVersion: '2' }, async ({ client, server }) => {
    const state = () => [
      client.connectionState,
      client.clientName,
      client.serverVersion,
      client.serverInstructions,
      client.serverCapabilities,
    ]
    const states = [state()]
    await client.connect()
    states.push(state(), await client.client.ping(), server.getClientVersion(), server.getClientCapabilities())
    await client[Symbol.asyncDispose]()
    return [...states, state()]
  }))

test("logs a server's messages at the same levels", () =>
  agree({}, async ({ client, server }) => {
    await client.connect()
    for (const level of ['debug', 'info', 'notice', 'warning', 'error', 'emergency']) {
      await server.sendLoggingMessage({ level, logger: 'db', data: { level } })
    }
    await client.client.ping()
    return logs
  }))

test('reports a change of tools in the same way', () =>
  agree({ prefix: 'a' }, async ({ client, server, tools }) => {
    await client.listTools()
    const changed = new Promise((resolve) => {
      client.onToolsChanged = (oldNames, newTools) => resolve([oldNames, newTools.map(({ name }) => name)])
    })
    delete tools.give
    await server.sendToolListChanged()
    return changed
  }))

const DIFFERENCES = {
  'structured content is the result when there is nothing else': [
    { content: [], structuredContent: { count: 1 } },
    [{ json: { count: 1 } }],
  ],
  'a failure with no output is not said to have succeeded': [
    { content: [], isError: true },
    [{ text: 'The tool failed with no output.' }],
  ],
  'bytes that a result cannot hold are named, and not sent as base64': [
    { content: [{ type: 'audio', data: 'AAAA', mimeType: 'audio/wav' }] },
    [{ text: '(audio/wav content, which cannot be shown.)' }],
  ],
}

for (const [name, [given, expected]] of Object.entries(DIFFERENCES)) {
  test(`unlike Strands, ${name}`, async () => {
    const [ours, theirs] = await inBoth({}, resultOf('give', given))
    assert.deepEqual(ours.content, expected)
    assert.notDeepEqual(theirs.content, expected)
  })
}
