// What the tests of McpClient in Node share.
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js'
import { Agent, McpClient } from 'belay-agents'
import '../../test-support/logs.js'
import { says, startMcpServer } from '../../test-support/mcp-server.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

export const ORDER = { order: { run: () => says('Ordered') } }
export const never = () => new Promise(() => {})
export const namesIn = (agent) => agent.toolRegistry.list().map(({ name }) => name)

/** Each version of the SDK, with each protocol that it speaks. */
export const PAIRS = {
  'SDK 1': { sdkVersion: 1 },
  'SDK 2 and the older protocol': { sdkVersion: 2 },
  'SDK 2 and the newer protocol': { sdkVersion: 2, legacy: 'reject' },
}

/** Gives a function that starts a server, and makes a client for it. */
export function stageFor({ sdkVersion, legacy }) {
  return async (t, tools = ORDER, { server: serverOptions, query = '', ...options } = {}) => {
    const server = await startMcpServer(tools, { legacy, ...serverOptions })
    const client = new McpClient({ url: server.url + query, sdkVersion, ...options })
    t.after(() => client.disconnect().then(server.stop))
    return { server, client, call: async (input, options) => client.callTool({ name: 'order' }, input, options) }
  }
}

export const stage = stageFor({})

/** A model that calls `order` and then answers, on each invocation. The body of each request goes into `bodies`. */
export function orderingModel(bodies = []) {
  const { wire, belay } = PROTOCOLS.chat
  const fetch = async (_, { body }) =>
    wire.response(bodies.push(body) % 2 ? wire.toolCallReply({ name: 'order' }) : wire.textReply('Done'))
  return belay({ fetch })
}

export async function agentWith(...tools) {
  return new Agent({ model: await orderingModel(), tools })
}

export async function inMemory(server, options) {
  const [transport, serversEnd] = InMemoryTransport.createLinkedPair()
  await server.connect(serversEnd)
  return new McpClient({ transport, ...options })
}
