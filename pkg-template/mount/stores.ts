// What every binding reads from a store, or does with one.

import { toError } from '../base/errors.js'
import { isSameJson } from '../content/json.js'
import type { GraphState } from '../ui/graph-types.js'
import { asksChild } from '../ui/parts.js'
import { getAgentStore } from '../ui/store.js'
import type { AgentStore, Approval, ChatState, ToolPart } from '../ui/types.js'
import type { Actions, ChatSource, OpenThread, Subscribable, ThreadSource, ToolCallProps } from './types.js'

export function toStore(source: ChatSource): AgentStore {
  return source && 'getSnapshot' in Object(source) ? (source as AgentStore) : getAgentStore(source as never)
}

export function actionsOf<Store extends Subscribable>(store: Store): Actions<Store> {
  const { subscribe: _subscribe, getSnapshot: _getSnapshot, getInitialSnapshot: _getInitial, ...actions } = store
  return actions
}

/** Actions that stay the same functions, and act on whichever store is the current one. */
export function currentActions(getStore: () => Subscribable): object {
  const current = () => actionsOf(getStore()) as Record<string, (...args: unknown[]) => unknown>
  const names = Object.keys(current())
  return Object.fromEntries(names.map((name) => [name, (...args: unknown[]) => current()[name]?.(...args)]))
}

/** For what a hook needs of its provider. */
export function provided<T>(value: T | undefined, provider: string): T {
  if (!value) throw new TypeError(`This must be used under ${provider}, and useAgent() only while that has an agent`)
  return value
}

export const NO_THREAD = { agent: undefined, openError: undefined }

/** Opens a thread and reports the outcome, unless the function that it returns has been called by then. */
export function openThread<Threads extends ThreadSource>(
  threads: Threads,
  id: string | undefined,
  report: (opened: OpenThread<Threads>) => void,
): () => void {
  let isWanted = true
  Promise.resolve(id ? threads.open(id) : undefined)
    .then(
      (agent) => ({ agent }),
      (error) => ({ openError: toError(error) }),
    )
    .then((outcome) => isWanted && report({ ...NO_THREAD, ...outcome } as OpenThread<Threads>))
  return () => {
    isWanted = false
  }
}

export function approvalOf(
  part: ToolPart,
  state: ChatState & Partial<Pick<GraphState, 'nodes'>>,
): Approval | undefined {
  // Some servers use a call's id again in a later reply.
  if (part.status !== 'paused') return undefined
  const isOwn = ({ toolUseId }: Approval) => toolUseId === part.toolUseId
  // And two nodes' models may use one at the same time.
  const node = state.nodes?.find(({ reply }) => reply?.parts.includes(part))?.id
  const approvals = state.approvals.filter(
    (approval) => (!node || approval.node === node) && (isOwn(approval) || asksChild(approval, part.toolUseId)),
  )
  // So may an agent's and its children's.
  const isShown = ({ toolName, input = null }: Approval) =>
    toolName === part.name && isSameJson(input, part.input ?? null)
  return approvals.find(isShown) ?? approvals.find(isOwn) ?? approvals[0]
}

export function toolCallProps(part: ToolPart, store: AgentStore, approval: Approval | undefined): ToolCallProps {
  return {
    ...part,
    input: part.input ?? part.partialInput ?? {},
    approval,
    approve: async (options) => approval && store.approve(approval.id, options),
    deny: async (options) => approval && store.deny(approval.id, options),
  } as ToolCallProps
}
