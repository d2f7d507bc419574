// The root entry, for webpack. It has no side effect of its own and exports McpClient by name, so webpack looks for the
// MCP SDK, and warns of its absence, only in an app that uses it. Turbopack would skip the wasm behind such a file.
export * from './entries/core.js'
export { McpClient } from './entries/mcp.js'
