import './with-wasm.js'

export { McpClient } from '../mcp/client.js'
