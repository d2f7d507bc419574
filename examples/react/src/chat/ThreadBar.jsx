import { useThreads } from 'belay-agents/react'
import { threads as source } from '../agents.js'

export function ThreadBar({ id, onChoose }) {
  const { threads, create, remove, latest } = useThreads(source)
  return (
    <header>
      <select aria-label="Chat" value={id} onChange={({ target }) => onChoose(target.value)}>
        {threads.map((thread) => (
          <option key={thread.id} value={thread.id}>
            {thread.title || 'Empty chat'}
            {thread.status !== 'idle' && ` (${thread.status})`}
          </option>
        ))}
      </select>
      <button type="button" onClick={() => create().then(onChoose)}>
        New chat
      </button>
      <button type="button" onClick={() => confirm('Delete this chat?') && remove(id).then(latest).then(onChoose)}>
        Delete
      </button>
    </header>
  )
}
