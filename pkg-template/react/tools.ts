import { createElement, type ReactElement, type ReactNode, useEffect, useId, useSyncExternalStore } from 'react'
import { checkDescription } from '../mount/mounts.js'
import { approvalOf, provided, toolCallProps } from '../mount/stores.js'
import type { RenderProps, ToolCallProps, ToolOptions, ToolSchema } from '../mount/types.js'
import type { ToolPart } from '../ui/types.js'
import { type Render, useProvided } from './provider.js'

export interface UseToolOptions<Schema extends ToolSchema = ToolSchema, Output = unknown>
  extends ToolOptions<Schema, Output> {
  /** Draws a call of this tool, wherever `<ToolCall>` is given its part. It may use hooks. */
  render?: (call: RenderProps<Schema, Output>) => ReactNode
}

/** Gives the provider's agent a tool for as long as the component is mounted. The latest render's options count. */
export function useTool<Schema extends ToolSchema = undefined, Output = unknown>(
  options: UseToolOptions<Schema, Output>,
): void {
  const { mounts } = useProvided()
  const key = useId()
  useEffect(() => mounts.setTool(key, options as never))
  useEffect(() => () => mounts.setTool(key), [mounts, key])
}

/** Tells the model this value, at the end of each request, for as long as the component is mounted. */
export function useAgentContext(description: string, value: unknown): void {
  checkDescription(description)
  const { contexts } = useProvided().mounts
  const key = useId()
  useEffect(() => void contexts.set(key, () => [description, value]))
  useEffect(() => () => void contexts.delete(key), [contexts, key])
}

/** Draws a tool's part with the `render` of its `useTool`, or with `fallback` if none is mounted. */
export function ToolCall({ part, fallback }: { part: ToolPart; fallback?: Render }): ReactElement {
  const { mounts, store: shown } = useProvided()
  const store = provided(shown, '<AgentProvider>')
  const mounted = useSyncExternalStore(mounts.subscribe, () => mounts.find(part.name), nothing)
  const approval = useSyncExternalStore(store.subscribe, () => approvalOf(part, store.getSnapshot()), nothing)
  // Each render makes a new function, which as a component would lose its state. The key parts one's hooks from another's.
  const key = mounted?.render && (mounted.key as string)
  return createElement(Drawn, { key, render: mounted?.render ?? fallback, call: toolCallProps(part, store, approval) })
}

function Drawn({ render, call }: { render: Render | undefined; call: ToolCallProps }): ReactNode {
  return render?.(call)
}

function nothing(): undefined {}
