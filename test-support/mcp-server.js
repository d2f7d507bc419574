// A real MCP server, made with either version of the official SDK, on loopback. Any page may call it.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { createMcpHandler, Server as NewServer } from '@modelcontextprotocol/server'

const PAGE_SIZE = 2

export const says = (text) => ({ content: [{ type: 'text', text }] })

const IDENTITY = { name: 'shop', version: '1.2.3' }
const OPTIONS = { capabilities: { tools: { listChanged: true }, logging: {} }, instructions: 'Be kind.' }

function pageOf(tools, cursor) {
  const all = Object.entries(tools).map(([name, { run, ...rest }]) => ({
    name,
    inputSchema: { type: 'object' },
    ...rest,
  }))
  const end = Number(cursor ?? 0) + PAGE_SIZE
  return { tools: all.slice(end - PAGE_SIZE, end), ...(end < all.length && { nextCursor: String(end) }) }
}

/** Version 1's server for `tools`, which maps names to `{ run, ...listing }` and may be changed later. */
export function createMcpServer(tools, list = (cursor) => pageOf(tools, cursor)) {
  const server = new Server(IDENTITY, OPTIONS)
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => list(params?.cursor))
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    tools[params.name].run(params.arguments, {
      ...extra,
      server,
      log: (level, data) => extra.sendNotification({ method: 'notifications/message', params: { level, data } }),
      report: reporter(extra.sendNotification, extra._meta),
    }),
  )
  return server
}

/** The same, from version 2. */
function createNewMcpServer(tools, list = (cursor) => pageOf(tools, cursor)) {
  const server = new NewServer(IDENTITY, OPTIONS)
  server.setRequestHandler('tools/list', ({ params }) => list(params?.cursor))
  server.setRequestHandler('tools/call', ({ params }, { mcpReq }) =>
    tools[params.name].run(params.arguments, { ...mcpReq, report: reporter(mcpReq.notify, mcpReq._meta) }),
  )
  return server
}

const reporter = (notify, meta) => (progress) =>
  notify({ method: 'notifications/progress', params: { progressToken: meta.progressToken, ...progress } })

/**
 * Serves `tools` over Streamable HTTP. `calls` has the name in each `tools/call` that arrived, run or not.
 *
 * @param {object} [options]
 * @param {'reject' | 'stateless'} [options.legacy] Serves with version 2, which does this with the older protocol.
 * @param {Function} [options.list] Gives the page for a cursor, in place of a list of `tools`.
 * @param {boolean} [options.resumable] Whether a broken stream can be picked up again.
 * @param {boolean} [options.hidesSession] Whether CORS keeps the session's id from a page.
 * @param {string} [options.allowedHeaders] What CORS lets a page send, in place of anything.
 * @param {Function} [options.intercept] Gets each request, its response and its JSON first. True means that it answered.
 */
export async function startMcpServer(tools, { legacy, list, resumable, hidesSession, allowedHeaders, intercept } = {}) {
  const handler = legacy && createMcpHandler(() => createNewMcpServer(tools, list), { legacy })
  const sessions = new Map()
  const calls = []

  async function openSession() {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      ...(resumable && { eventStore: new InMemoryEventStore(), retryInterval: 20 }),
    })
    await createMcpServer(tools, list).connect(transport)
    return transport
  }

  const http = createServer(async (request, response) => {
    response.setHeader('access-control-allow-origin', '*').setHeader('access-control-allow-headers', '*, authorization')
    if (!hidesSession) response.setHeader('access-control-expose-headers', 'mcp-session-id')
    if (request.method === 'OPTIONS') {
      if (allowedHeaders) response.setHeader('access-control-allow-headers', allowedHeaders)
      return response.end()
    }
    const isJson = request.headers['content-type'] === 'application/json'
    const body = isJson ? await json(request).catch(() => {}) : undefined
    if (body?.method === 'tools/call') calls.push(body.params.name)
    if (intercept?.(request, response, body)) return
    if (handler) return toNodeHandler(handler)(request, response, body)
    const id = request.headers['mcp-session-id']
    const transport = id ? sessions.get(id) : await openSession()
    return transport ? transport.handleRequest(request, response, body) : response.writeHead(404).end('No such session')
  })
  const listen = (port) => once(http.listen(port, '127.0.0.1'), 'listening')
  await listen(0)
  const { port } = http.address()

  return {
    url: `http://127.0.0.1:${port}/mcp`,
    calls,
    sessions,
    notify: handler?.notify,
    /** Drops every connection, as a proxy may. */
    cut: () => http.closeAllConnections(),
    /** As a crash would: nothing is said to clients, and sessions are forgotten. */
    async stop() {
      const closed = new Promise((resolve) => http.close(resolve))
      http.closeAllConnections()
      await closed
      await Promise.all([...sessions.values()].map((transport) => transport.close()))
      sessions.clear()
    },
    start: () => listen(port),
  }
}
