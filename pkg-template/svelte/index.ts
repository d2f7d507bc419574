export type { AgentSource, ToolCallProps } from '../mount/types.js'
export { provideAgent } from './provider.js'
export { type UseAgentResult, type UseThreadsResult, useAgent, useThreads } from './state.js'
export { type DrawnCall, type UseToolOptions, useAgentContext, useTool, useToolCalls } from './tools.js'
