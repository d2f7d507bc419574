// Belay's store as assistant-ui's external store. It only renames things: retries, branches and storage are the store's.
import { ExportedMessageRepository, useExternalStoreRuntime } from '@assistant-ui/react'
import { useMemo } from 'react'

const STATUS = {
  pending: { type: 'running' },
  complete: { type: 'complete', reason: 'stop' },
  stopped: { type: 'incomplete', reason: 'cancelled' },
  failed: { type: 'incomplete', reason: 'error' },
}
const ASKING = { type: 'requires-action', reason: 'interrupt' }

/** `chat` is what `useAgent` returns. */
export function useBelayRuntime(chat) {
  const { messages, reply, approvals, busy, status } = chat
  const messageRepository = useMemo(
    () => treeOf(reply ? [...messages, reply] : messages, approvals),
    [messages, reply, approvals],
  )
  return useExternalStoreRuntime({
    messageRepository,
    isRunning: busy,
    isLoading: status.type === 'loading',
    isSendDisabled: approvals.length > 0,
    onNew: (message) => chat.send(textOf(message)),
    onEdit: (message) => chat.edit(message.sourceId, textOf(message)),
    onReload: (_parentId, { sourceId }) => chat.regenerate(sourceId),
    onCancel: chat.stop,
    onRespondToToolApproval: ({ approvalId, approved, reason }) =>
      approved ? chat.approve(approvalId) : chat.deny(approvalId, { reason }),
    // The branch picker is off without this.
    setMessages: () => {},
    unstable_onBranchChange: ({ headId }) => chat.switchBranch(headId),
  })
}

const textOf = ({ content }) => content.map(({ text }) => text).join('\n')

/** The other versions of a message are empty until they are shown. The branch picker only counts them. */
function treeOf(shown, approvals) {
  const items = shown.flatMap((message, index) =>
    message.siblings.map((id) => ({
      parentId: shown[index - 1]?.id ?? null,
      message: id === message.id ? toMessage(message, approvals) : { id, role: message.role, content: [] },
    })),
  )
  return ExportedMessageRepository.fromBranchableArray(items, { headId: shown.at(-1)?.id })
}

function toMessage({ id, role, status, parts }, approvals) {
  const content = parts.flatMap((part) => toPart(part, approvals))
  if (role === 'user') return { id, role, content }
  return { id, role, content, status: content.some(({ approval }) => approval) ? ASKING : STATUS[status] }
}

function toPart(part, approvals) {
  if (part.type !== 'tool') return part.type === 'block' ? [] : part
  const approval = approvals.find(({ toolUseId }) => toolUseId === part.toolUseId)
  return {
    type: 'tool-call',
    toolCallId: part.toolUseId,
    toolName: part.name,
    args: part.input ?? part.partialInput ?? {},
    result: part.output ?? part.result?.content,
    isError: part.result?.status === 'error',
    artifact: { status: part.status },
    approval: approval && { id: approval.id },
  }
}
