import { useAgent } from 'belay-agents/react'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { createAgent } from './agent.js'

function Chat() {
  const { messages, reply, status, busy, send, stop, retry } = useAgent(createAgent)

  function submit(event) {
    event.preventDefault()
    send(event.target.elements.text.value)
    event.target.reset()
  }

  return (
    <>
      <ol>
        {(reply ? [...messages, reply] : messages).map((message) => (
          <li key={message.id} className={`${message.role} ${message.status}`}>
            {message.parts.map(textOf)}
          </li>
        ))}
      </ol>
      <p role="status">{status.error ? `${status.type}: ${status.error.message}` : status.type}</p>
      <form onSubmit={submit}>
        <input name="text" aria-label="Message" placeholder="What time is it?" autoComplete="off" required />
        <button type="submit" disabled={busy}>
          Send
        </button>
        <button type="button" hidden={!busy} onClick={() => stop()}>
          Stop
        </button>
        <button type="button" hidden={status.type !== 'failed'} onClick={() => retry()}>
          Retry
        </button>
      </form>
    </>
  )
}

function textOf(part) {
  if (part.type === 'tool') return `[${part.name}: ${part.status}]`
  return part.type === 'text' ? part.text : ''
}

createRoot(document.querySelector('main')).render(
  <StrictMode>
    <Chat />
  </StrictMode>,
)
