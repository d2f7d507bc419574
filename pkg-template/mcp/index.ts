export { McpClient } from './client.js'
export type {
  ElicitationCallback,
  ElicitationContext,
  McpCallToolOptions,
  McpClientConfig,
  McpClientCredentials,
  McpClientOptions,
  McpConnectionState,
  McpListToolsOptions,
  McpProgress,
  McpToolFilterCallback,
  McpToolFilters,
  McpToolMatcher,
  TasksConfig,
} from './config.js'
export type { McpTransport } from './sdk.js'
