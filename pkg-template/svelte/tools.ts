import { onMount, type Snippet } from 'svelte'
import { checkDescription } from '../mount/mounts.js'
import { approvalOf, toolCallProps } from '../mount/stores.js'
import type { RenderProps, ToolCallProps, ToolOptions, ToolSchema } from '../mount/types.js'
import type { ToolPart } from '../ui/types.js'
import { useProvided } from './provider.js'
import { type MaybeGetter, read, snapshotOf, track, watch } from './reactivity.js'
import { useStore } from './state.js'

export interface UseToolOptions<Schema extends ToolSchema = ToolSchema, Output = unknown>
  extends ToolOptions<Schema, Output> {
  /** Draws a call of this tool. `useToolCalls` hands it out. */
  render?: Snippet<[RenderProps<Schema, Output>]>
}

/** A call, with the `render` of its `useTool` if one is mounted. */
export type DrawnCall = ToolCallProps & { readonly render: Snippet<[ToolCallProps]> | undefined }

/** Gives the provided agent a tool for as long as the component is mounted. Pass a getter if the options change. */
export function useTool<Schema extends ToolSchema = undefined, Output = unknown>(
  options: MaybeGetter<UseToolOptions<Schema, Output>>,
): void {
  const { mounts } = useProvided()
  const key = {}
  watch(
    () => ({ ...read(options) }),
    (latest) => mounts.setTool(key, latest as never),
    () => mounts.setTool(key),
  )
}

/** Tells the model this value, at the end of each request, for as long as the component is mounted. */
export function useAgentContext(description: MaybeGetter<string>, value: MaybeGetter<unknown>): void {
  checkDescription(read(description))
  const { contexts } = useProvided().mounts
  const readBoth = (): [string, unknown] => [read(description), read(value)]
  onMount(() => {
    contexts.set(readBoth, readBoth)
    return () => contexts.delete(readBoth)
  })
}

/** Gives a function for a template to call on a tool's part: `{@render (call.render ?? fallback)(call)}` draws its result. */
export function useToolCalls(): (part: ToolPart) => DrawnCall {
  const { mounts } = useProvided()
  const getStore = useStore()
  return (part) => {
    track(mounts)
    const store = getStore()
    // Only a call that waits follows the store, so that a long chat's other calls are not drawn again each frame.
    const approval = part.status === 'paused' ? approvalOf(part, snapshotOf(store)) : undefined
    return { ...toolCallProps(part, store, approval), render: mounts.find(part.name)?.render }
  }
}
