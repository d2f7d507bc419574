import { AgentProvider, useThreads } from 'belay-agents/react'
import { StrictMode, useEffect, useState } from 'react'
import { createRoot } from 'react-dom/client'
import { threads } from './agents.js'
import { Chat } from './chat/Chat.jsx'
import { ThreadBar } from './chat/ThreadBar.jsx'
import { Expenses } from './expenses/Expenses.jsx'

const firstId = location.hash.slice(1) || (await threads.latest())

function App() {
  const [id, setId] = useState(firstId)
  const { agent, openError } = useThreads(threads, id)
  useEffect(() => history.replaceState(null, '', `#${id}`), [id])

  return (
    <AgentProvider agent={agent}>
      <Expenses />
      <aside aria-label="Copilot">
        <ThreadBar id={id} onChoose={setId} />
        {openError && <p role="alert">{openError.message}</p>}
        {agent && <Chat />}
      </aside>
    </AgentProvider>
  )
}

createRoot(document.getElementById('app')).render(
  <StrictMode>
    <App />
  </StrictMode>,
)
