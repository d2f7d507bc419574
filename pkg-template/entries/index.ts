import './with-wasm.js'

export * from '../core.js'
export { McpClient } from '../mcp/client.js'
