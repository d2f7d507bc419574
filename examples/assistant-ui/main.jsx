import { AgentProvider } from 'belay-agents/react'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { agent } from './agent.js'
import { Chat } from './Chat.jsx'
import { Todos } from './Todos.jsx'

createRoot(document.querySelector('main')).render(
  <StrictMode>
    <AgentProvider agent={agent}>
      <Todos />
      <Chat />
    </AgentProvider>
  </StrictMode>,
)
