import {
  computed,
  type DefineSetupFnComponent,
  defineComponent,
  isRef,
  type MaybeRefOrGetter,
  onMounted,
  onUnmounted,
  type SlotsType,
  shallowRef,
  toValue,
  type VNodeChild,
  watch,
} from 'vue'
import { checkDescription, type MountedTool, spellOut } from '../mount/mounts.js'
import { approvalOf, toolCallProps } from '../mount/stores.js'
import type { RenderProps, ToolCallProps, ToolOptions, ToolSchema } from '../mount/types.js'
import type { ToolPart } from '../ui/types.js'
import { type Render, useProvided } from './provider.js'
import { useSnapshot, useStore, watchInPage } from './state.js'

export interface UseToolOptions<Schema extends ToolSchema = ToolSchema, Output = unknown>
  extends ToolOptions<Schema, Output> {
  /** Draws a call of this tool, wherever `<ToolCall>` is given its part. */
  render?: (call: RenderProps<Schema, Output>) => VNodeChild
}

/** Gives the provided agent a tool for as long as the component is mounted. Pass a getter if the options change. */
export function useTool<Schema extends ToolSchema = undefined, Output = unknown>(
  options: MaybeRefOrGetter<UseToolOptions<Schema, Output>>,
): void {
  const { mounts } = useProvided()
  const key = {}
  const read = () => ({ ...toValue(options) })
  onMounted(() => watch(read, (latest) => mounts.setTool(key, latest as never), { immediate: true }))
  onUnmounted(() => mounts.setTool(key))
}

/** Tells the model this value, at the end of each request, for as long as the component is mounted. */
export function useAgentContext(description: MaybeRefOrGetter<string>, value: MaybeRefOrGetter<unknown>): void {
  checkDescription(toValue(description))
  const { contexts } = useProvided().mounts
  const read = (): [string, unknown, typeof spellOut] => [toValue(description), toValue(value), withoutRefs]
  onMounted(() => contexts.set(read, read))
  onUnmounted(() => contexts.delete(read))
}

/** JSON would write the workings of a ref that is inside the value, as in `{ rows, filter }`. */
function withoutRefs(key: string, value: unknown): unknown {
  return spellOut(key, isRef(value) ? (Object(value.value).toJSON?.(key) ?? value.value) : value)
}

/** Draws a tool's part with the `render` of its `useTool`, or with its own slot if none is mounted. */
export const ToolCall: DefineSetupFnComponent<
  { part: ToolPart },
  Record<never, never>,
  SlotsType<{ default?: ToolCallProps }>
> = /* @__PURE__ */ defineComponent(
  (props: { part: ToolPart }, { slots }) => {
    const { mounts } = useProvided()
    const store = useStore()
    const state = useSnapshot(() => store.value)
    const approval = computed(() => approvalOf(props.part, state.value))
    const mounted = shallowRef<MountedTool<Render>>()
    watchInPage(
      () => props.part.name,
      (name) => {
        const find = () => (mounted.value = mounts.find(name))
        find()
        return mounts.subscribe(find)
      },
    )
    return () => (mounted.value?.render ?? slots.default)?.(toolCallProps(props.part, store.value, approval.value))
  },
  { props: ['part'] },
) as never
