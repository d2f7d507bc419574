// A real MCP server, made with the official SDK, on loopback. Any page may call it.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'

const PAGE_SIZE = 2

export const says = (text) => ({ content: [{ type: 'text', text }] })

/** The SDK's server for `tools`, which maps names to `{ run, ...listing }` and may be changed later. */
export function createMcpServer(tools) {
  const capabilities = { tools: { listChanged: true }, logging: {} }
  const server = new Server({ name: 'shop', version: '1.2.3' }, { capabilities, instructions: 'Be kind.' })
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const all = Object.entries(tools).map(([name, { run, ...rest }]) => ({
      name,
      inputSchema: { type: 'object' },
      ...rest,
    }))
    const end = Number(params?.cursor ?? 0) + PAGE_SIZE
    return { tools: all.slice(end - PAGE_SIZE, end), ...(end < all.length && { nextCursor: String(end) }) }
  })
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    tools[params.name].run(params.arguments, { ...extra, server }),
  )
  return server
}

/**
 * Serves `tools` over Streamable HTTP. `calls` has the name in each `tools/call` that arrived, run or not.
 *
 * @param {object} [options]
 * @param {boolean} [options.resumable] Whether a broken stream can be picked up again.
 * @param {boolean} [options.hidesSession] Whether CORS keeps the session's id from a page.
 * @param {Function} [options.intercept] Gets each request, its response and its JSON first. True means that it answered.
 */
export async function startMcpServer(tools, { resumable, hidesSession, intercept } = {}) {
  const sessions = new Map()
  const calls = []

  async function openSession() {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      ...(resumable && { eventStore: new InMemoryEventStore(), retryInterval: 20 }),
    })
    await createMcpServer(tools).connect(transport)
    return transport
  }

  const http = createServer(async (request, response) => {
    response.setHeader('access-control-allow-origin', '*').setHeader('access-control-allow-headers', '*, authorization')
    if (!hidesSession) response.setHeader('access-control-expose-headers', 'mcp-session-id')
    if (request.method === 'OPTIONS') return response.end()
    const isJson = request.headers['content-type'] === 'application/json'
    const body = isJson ? await json(request).catch(() => {}) : undefined
    if (body?.method === 'tools/call') calls.push(body.params.name)
    if (intercept?.(request, response, body)) return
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
