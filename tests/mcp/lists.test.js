// No list of tools stops an agent from starting.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, tool } from 'belay-agents'
import { warnings } from '../../test-support/logs.js'
import { createMcpServer, says } from '../../test-support/mcp-server.js'
import { agentWith, inMemory, namesIn, ORDER, orderingModel, PAIRS, stageFor } from './stage.js'

const listed = (...names) => names.map((name) => ({ name, inputSchema: { type: 'object' } }))
const echoing = (names) => Object.fromEntries(names.map((name) => [name, { run: () => says(name) }]))

for (const [title, pair] of Object.entries(PAIRS)) {
  describe(title, () => {
    async function agentFor(t, pages) {
      const { client } = await stageFor(pair)(t, ORDER, { server: { list: (cursor = 'first') => pages[cursor] } })
      const agent = await agentWith(client)
      await agent.initialize()
      return agent
    }

    test('a name that comes twice is one tool, and a cursor that comes twice ends the list', async (t) => {
      const agent = await agentFor(t, {
        first: { tools: listed('a', 'a', 'b'), nextCursor: 'x' },
        x: { tools: listed('b', 'c'), nextCursor: 'y' },
        y: { tools: listed('d'), nextCursor: 'x' },
      })
      assert.deepEqual(namesIn(agent), ['a', 'b', 'c', 'd'])
    })

    test('an empty page or a null cursor is no failure', async (t) => {
      const pages = { first: { tools: [], nextCursor: 'x' }, x: { tools: listed('a'), nextCursor: null } }
      assert.deepEqual(namesIn(await agentFor(t, pages)), ['a'])
    })

    test('a later page that is refused costs only its own tools', async (t) => {
      const list = (cursor) =>
        cursor ? Promise.reject(new Error('Bad cursor')) : { tools: listed('a'), nextCursor: 'x' }
      const { client } = await stageFor(pair)(t, ORDER, { server: { list } })
      assert.deepEqual(
        (await client.listTools()).map(({ name }) => name),
        ['a'],
      )
      assert.match(warnings().join('\n'), /refused a later page/)
    })

    test('odd entries are mended or left out, and cost no other tool', async (t) => {
      const union = { anyOf: [{ type: 'object' }] }
      const tools = [
        { name: 'bare' },
        { name: 'go', description: null, annotations: null, inputSchema: { type: 'object', required: null } },
        { name: 'php', description: ' ', inputSchema: { type: 'object', properties: [] } },
        { name: 'union', description: 'Either.', inputSchema: union, outputSchema: { type: 'array' } },
        { name: 'text', inputSchema: { type: 'string' } },
        ...listed('', 7),
      ]
      const agent = await agentFor(t, { first: { tools } })
      assert.deepEqual(
        agent.toolRegistry.list().map(({ description, toolSpec }) => [description, toolSpec.inputSchema]),
        [
          ['Tool which performs bare', { type: 'object' }],
          ['Tool which performs go', { type: 'object' }],
          ['Tool which performs php', { type: 'object', properties: {} }],
          ['Either.', union],
        ],
      )
      assert.match(warnings().join('\n'), /"text" is no object.*has no name/s)
    })
  })
}

test('names that become one stay apart, each calls its own tool, and the order does not matter', async () => {
  const long = 'x'.repeat(70)
  const names = ['a.b', 'a b', 'a_b', 'c-d', 'c_d', '読む', '書く', `${long}1`, `${long}2`]
  async function meanings(order, prefix) {
    const client = await inMemory(createMcpServer(echoing(order)), { prefix })
    const agent = await agentWith(client)
    await agent.initialize()
    const called = async (tool) => [(await client.callTool(tool, {})).content[0].text, tool.name]
    return Object.fromEntries(await Promise.all(agent.toolRegistry.list().map(called)))
  }
  for (const prefix of [undefined, 'my shop', long]) {
    const found = await meanings(names, prefix)
    assert.deepEqual(Object.keys(found), names)
    assert.deepEqual(await meanings(names.toReversed(), prefix), found)
    if (!prefix) assert.equal(found.a_b, 'a_b')
  }
})

test("the app's tools, its plugins' and an earlier server's keep their names", async () => {
  const own = (name) => tool({ name, description: 'Mine.', callback() {} })
  const first = await inMemory(createMcpServer(echoing(['pay', 'look_up', 'search', 'ship'])))
  const second = await inMemory(createMcpServer(echoing(['search', 'order'])))
  const plugin = { name: 'shipping', getTools: () => [own('ship')], initAgent() {} }
  const tools = [first, second, own('pay'), own('look-up')]
  const agent = new Agent({ model: await orderingModel(), tools, plugins: [plugin] })
  await agent.invoke('Go')
  const mine = agent.toolRegistry.list().filter(({ description }) => description === 'Mine.')
  assert.deepEqual(namesIn(agent), ['pay', 'look-up', 'search', 'order', 'ship'])
  assert.equal(mine.length, 3)
  for (const name of ['pay', 'look_up', 'search', 'ship']) {
    assert.match(warnings().join('\n'), new RegExp(`"${name}" was left out.*"prefix"`))
  }
})

test('a server that cannot list has no tools, and with continueOnError neither has one that fails to', async () => {
  const failing = (code) => createMcpServer({}, () => Promise.reject(Object.assign(new Error('No list'), { code })))
  assert.deepEqual(await (await inMemory(failing(-32601))).listTools(), [])
  await assert.rejects((await inMemory(failing(-32603))).listTools(), /No list/)
  assert.deepEqual(await (await inMemory(failing(-32603), { continueOnError: true })).listTools(), [])
})
