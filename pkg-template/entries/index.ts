import './with-wasm.js'

export * from '../core.js'
export { McpClient } from '../mcp/client.js'
export { BedrockModel } from './pure/bedrock.js'
