// The root, the providers and graphs, without the inlined wasm.
export * from '../core.js'
export { McpClient } from '../mcp/client.js'
export * from '../models/anthropic.js'
export * from '../models/google.js'
export * from '../models/openai.js'
export * from '../models/vercel.js'
export * from '../multiagent/exports.js'
export { init, type WasmSource } from './init.js'
