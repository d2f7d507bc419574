export * from './entries/core.js'
// Apart and by name, so that webpack looks for the MCP SDK, and warns of its absence, only in an app that uses this.
export { McpClient } from './entries/mcp.js'
