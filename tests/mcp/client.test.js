// McpClient in Node, over real sockets.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { describe, test } from 'node:test'
import { inspect } from 'node:util'
import { InMemoryTaskStore } from '@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js'
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { ListToolsRequestSchema, UrlElicitationRequiredError } from '@modelcontextprotocol/sdk/types.js'
import { McpClient, tool } from 'belay-agents'
import { warnings } from '../../test-support/logs.js'
import { createMcpServer, says, startMcpServer } from '../../test-support/mcp-server.js'
import { STUB_URL } from '../../test-support/providers/protocols.js'
import { agentWith, inMemory, namesIn, never, ORDER, stage, stageFor } from './stage.js'

describe('options', () => {
  const transport = new InMemoryTransport()
  const url = STUB_URL
  const refused = [
    [undefined, /exactly one of the options "url" and "transport"/],
    [{ url, transport }, /exactly one/],
    [{ url: 'localhost:3000/mcp' }, /option "url"/],
    [{ url: new URL('ws://127.0.0.1/mcp') }, /"url" must be a URL that starts with https/],
    [{ url: new URL('http://me:dummy@127.0.0.1/mcp') }, /"url" holds a user name or password/],
    [{ transport, headers: {} }, /need "url"/],
    [{ url, auth: { clientId: 'a', clientSecret: 'b' }, authProvider: {} }, /only one of the options "auth"/],
    [{ url, auth: { clientId: 'a', clientSecret: 12345 } }, /"auth.clientSecret" must be .* but got a number$/],
    [{ url, headers: { authorization: 'a\nb' } }, /"authorization", that holds a line break/],
    [{ url, toolFilters: { allowed: [5] } }, /"toolFilters.allowed\[0\]"/],
    [{ url, timeoutMs: 0 }, /"timeoutMs" must be a positive number/],
    [{ url, sdkVersion: '2' }, /"sdkVersion"/],
    [{ command: 'npx' }, /"command" is not supported.*StdioClientTransport/],
  ]
  for (const [options, message] of refused) {
    test(`construction fails with ${message}`, () => assert.throws(() => new McpClient(options), message))
  }

  test('loadServers is refused by name, and the SDK client needs a connection', async () => {
    await assert.rejects(McpClient.loadServers({}), /loadServers is not supported/)
    assert.throws(() => new McpClient({ url }).client, /await connect\(\)/)
  })

  test('a relative URL where there is no page is named, without its key', async () => {
    await assert.rejects(new McpClient({ url: '/mcp?key=dummy-in-query' }).connect(), (error) => {
      assert.match(error.message, /"url" is relative, but there is no page/)
      assert.doesNotMatch(inspect(error), /dummy-in/)
      return true
    })
  })

  test('headers and a token from client credentials go to the server', async (t) => {
    const seen = []
    function intercept({ url, headers }, response) {
      const send = (status, body) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
      if (url === '/token')
        return send(200, { access_token: `for ${atob(headers.authorization.slice(6))}`, token_type: 'bearer' })
      if (url !== '/mcp') return send(404, {})
      seen.push([headers['x-team'], headers.authorization])
      return !headers.authorization && send(401, {})
    }
    const auth = { clientId: ' till', clientSecret: 'dummy\r\n' }
    const headers = { 'X-Team': ' a\n', Authorization: undefined }
    const { call } = await stage(t, ORDER, { auth, headers, server: { intercept } })
    assert.deepEqual(await call(), says('Ordered'))
    assert.deepEqual(seen.at(-1), ['a', 'Bearer for till:dummy'])
  })
})

describe('tools', () => {
  test('a name that models refuse is changed for the agent only', async (t) => {
    const { client, server } = await stage(t, { 'files.read': ORDER.order }, { prefix: 'my shop' })
    const [found] = await client.listTools()
    await client.callTool(found, {})
    assert.deepEqual([found.name, server.calls], ['my_shop_files_read', ['files.read']])
  })

  test('input that is no object is refused, and not sent', async (t) => {
    const { call, server } = await stage(t)
    await assert.rejects(call([1]), /must be an object, but got an array/)
    assert.deepEqual(server.calls, [])
  })

  test('the model is told of a page that the user has to visit', async () => {
    const page = { mode: 'url', message: 'Sign in', url: 'https://shop.test/in', elicitationId: '1' }
    const run = () => Promise.reject(new UrlElicitationRequiredError([page]))
    const agent = await agentWith(await inMemory(createMcpServer({ order: { run } })))
    await agent.invoke('Go')
    assert.match(agent.messages[2].content[0].content[0].text, /shop\.test\/in/)
  })

  test("every agent follows a change, and a server's tool never replaces the app's", async () => {
    const tools = { ...ORDER }
    const server = createMcpServer(tools)
    const client = await inMemory(server)
    const own = tool({ name: 'pay', description: 'Pays.', callback() {} })
    const agents = [await agentWith(own, [client]), await agentWith(client)]
    for (const agent of agents) await agent.initialize()
    const changed = new Promise((resolve) => Object.assign(client, { onToolsChanged: resolve }))
    Object.assign(tools, { pay: {}, refund: {} })
    delete tools.order
    await server.sendToolListChanged()
    await changed
    assert.deepEqual(agents.map(namesIn), [
      ['pay', 'refund'],
      ['pay', 'refund'],
    ])
    assert.equal(agents[0].toolRegistry.get('pay'), own)
  })

  test('a list with no end is cut short, and a server with no tools has none', async () => {
    const server = createMcpServer({})
    server.setRequestHandler(ListToolsRequestSchema, ({ params: { cursor = 'a' } = {} }) => ({
      tools: [{ name: cursor }],
      nextCursor: `${cursor}a`,
    }))
    assert.equal((await (await inMemory(server)).listTools()).length, 200)
    assert.match(warnings().join('\n'), /first 200 pages/)
    const empty = createMcpServer({})
    empty.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [], nextCursor: 'again' }))
    await assert.rejects((await inMemory(empty)).listTools(), /200 pages/)
    assert.deepEqual(await (await inMemory(new McpServer({ name: 'bare', version: '1' }))).listTools(), [])
  })

  test('a task is followed to its result, or until pollTimeout', async (t) => {
    const taskStore = new InMemoryTaskStore()
    t.after(() => taskStore.cleanup())
    async function run(isFinished, tasksConfig) {
      const capabilities = { tasks: { requests: { tools: { call: {} } } } }
      const server = new McpServer({ name: 'slow', version: '1' }, { capabilities, taskStore })
      async function createTask({ taskStore }) {
        const task = await taskStore.createTask({ pollInterval: 5 })
        if (isFinished) await taskStore.storeTaskResult(task.taskId, 'completed', says('Baked'))
        return { task }
      }
      server.experimental.tasks.registerToolTask('bake', { execution: { taskSupport: 'required' } }, { createTask })
      const client = await inMemory(server, { tasksConfig })
      return client.callTool((await client.listTools())[0], {})
    }
    assert.deepEqual((await run(true, {})).content, says('Baked').content)
    await assert.rejects(run(false, { pollTimeout: 20 }), /unknown.*pollTimeout of 20 ms/)
  })

  test('a cancel ends the run, and reaches the server', async (t) => {
    let stopped
    function run(_, { signal }) {
      stopped = once(signal, 'abort')
      agent.cancel()
      return never()
    }
    const { client } = await stage(t, { order: { run } })
    const agent = await agentWith(client)
    assert.equal((await agent.invoke('Go')).stopReason, 'cancelled')
    await stopped
  })
})

function brokenSetUps(sdkVersion) {
  const stage = stageFor({ sdkVersion })
  const answering = (status, body = '') => ({
    intercept: (_, response) => response.writeHead(status, { 'content-type': 'text/html' }).end(body),
  })

  for (const [status, message] of [
    [404, /HTTP 404.*ends in \/mcp/],
    [200, /text\/html.*Streamable HTTP endpoint/],
  ]) {
    test(`a ${status} with a web page is named`, async (t) => {
      const { client } = await stage(t, ORDER, { server: answering(status, '<p>Hello') })
      await assert.rejects(client.connect(), message)
      assert.equal(client.connectionState, 'disconnected')
    })
  }

  test('a refused key is named, and is in no part of the error', async (t) => {
    const server = await startMcpServer(ORDER, answering(401, 'Neither dummy-in-header nor dummy-in-query will do'))
    t.after(server.stop)
    const headers = { authorization: 'Bearer dummy-in-header' }
    await assert.rejects(
      new McpClient({ url: `${server.url}?key=dummy-in-query`, headers, sdkVersion }).connect(),
      (error) => {
        assert.match(error.message, /HTTP 401.*will do.*Check "headers"/)
        assert.doesNotMatch(inspect(error), /dummy-in/)
        return true
      },
    )
  })

  test('a server that is down fails the invocation, and the next one works', async (t) => {
    const { client, server } = await stage(t)
    const agent = await agentWith(client)
    await server.stop()
    await assert.rejects(agent.invoke('Go'), /127\.0\.0\.1:\d+\/mcp could not be reached/)
    await server.start()
    await agent.invoke('Go')
    assert.deepEqual(server.calls, ['order'])
  })

  test('with continueOnError the agent goes on without its tools, and has them after connect(true)', async (t) => {
    const { client, server, call } = await stage(t, ORDER, { continueOnError: true })
    const agent = await agentWith(client)
    await server.stop()
    await agent.initialize()
    assert.deepEqual([client.connectionState, namesIn(agent)], ['failed', []])
    assert.match(warnings().join('\n'), /could not be reached.*continueOnError/)
    await assert.rejects(call(), /connect\(true\)/)
    await server.start()
    await client.connect(true)
    assert.deepEqual([client.connectionState, namesIn(agent)], ['connected', ['order']])
  })
}

function flakyNetworks(sdkVersion) {
  const stage = stageFor({ sdkVersion })
  const UNKNOWN = /whether the tool ran is unknown/

  test('a blip while connecting, listing or checking the session costs nothing', async (t) => {
    const struck = new Set()
    function intercept(request, _, body) {
      if (!['initialize', 'tools/list', 'ping'].includes(body?.method) || struck.has(body.method)) return false
      return struck.add(body.method) && request.socket.destroy()
    }
    const { client, server } = await stage(t, ORDER, { server: { intercept } })
    await (await agentWith(client)).invoke('Go')
    assert.deepEqual([struck.size, server.calls], [3, ['order']])
  })

  test('calls made at once after a restart share one new session, and each is sent once', async (t) => {
    const { client, server, call } = await stage(t)
    await client.connect()
    await server.stop()
    await server.start()
    assert.deepEqual(await Promise.all([call(), call(), call()]), Array(3).fill(says('Ordered')))
    assert.deepEqual([server.sessions.size, server.calls.length], [1, 3])
  })

  const FAULTS = {
    'a reset': [(request) => request.socket.destroy(), UNKNOWN],
    'a 503': [(_, response) => response.writeHead(503).end(), UNKNOWN],
    'a stream that ends early': [
      (_, response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end('data: {"js'),
      UNKNOWN,
    ],
    'a session that ends just then': [(_, response) => response.writeHead(404).end(), /HTTP 404/],
  }
  for (const [name, [strike, message]] of Object.entries(FAULTS)) {
    test(`a call that meets ${name} fails at once, and is not sent again`, async (t) => {
      const intercept = (request, response, body) => body?.params?.arguments?.strike && strike(request, response)
      const { server, call } = await stage(t, ORDER, { server: { intercept } })
      await assert.rejects(call({ strike: true }), message)
      assert.deepEqual(server.calls, ['order'])
      assert.deepEqual(await call(), says('Ordered'))
    })
  }

  /** A tool that runs `interrupt` once the client has had the start of its stream. */
  async function interrupted(t, interrupt) {
    let heard
    const started = new Promise((resolve) => {
      heard = resolve
    })
    async function run(_, extra) {
      await extra.sendNotification({ method: 'notifications/message', params: { level: 'info', data: 'Started' } })
      await started
      return interrupt(staged.server, extra)
    }
    const staged = await stage(t, { order: { run } }, { logHandler: heard, server: { resumable: true } })
    return staged
  }

  test('a stream that the server can resume brings its result after a break', async (t) => {
    const { server, call } = await interrupted(t, (_, { closeSSEStream }) => {
      closeSSEStream()
      return says('Ordered')
    })
    assert.deepEqual([await call(), server.calls], [says('Ordered'), ['order']])
  })

  test('a stream that cannot be resumed after all does not wait out its timeout', async (t) => {
    const { server, call } = await interrupted(t, (server) => server.stop().then(never))
    await assert.rejects(call(), /unknown.*Connection closed/)
    assert.deepEqual(server.calls, ['order'])
  })
}

for (const version of [1, 2]) {
  describe(`a broken set-up, with SDK ${version}`, { concurrency: true }, () => brokenSetUps(version))
  describe(`a flaky network, with SDK ${version}`, { concurrency: true, timeout: 50_000 }, () => flakyNetworks(version))
}
