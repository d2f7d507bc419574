import './with-wasm.js'

export { McpClient } from '../mcp/index.js'
