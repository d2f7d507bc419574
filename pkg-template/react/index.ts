'use client'

export type { AgentSource, ToolCallProps } from '../mount/types.js'
export { AgentProvider, type AgentProviderProps } from './provider.js'
export { type UseAgentResult, type UseThreadsResult, useAgent, useThreads } from './state.js'
export { ToolCall, type UseToolOptions, useAgentContext, useTool } from './tools.js'
