import { McpClient } from 'belay-agents'

/** The names of a server's tools, or why there are none. */
export function listTools(url) {
  const client = new McpClient({ url })
  return client
    .listTools()
    .then((tools) => tools.map(({ name }) => name).join())
    .catch((error) => error.message)
    .finally(() => client.disconnect())
}
