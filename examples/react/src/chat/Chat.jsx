import { ToolCall, useAgent } from 'belay-agents/react'
import { memo, useEffect, useRef } from 'react'
import { isStandIn } from '../agents.js'
import { Card } from './Card.jsx'
import { Composer } from './Composer.jsx'
import { Status } from './Status.jsx'

const SUGGESTIONS = ['Categorise the rest', 'Chart my spending', 'Reimburse the largest']

export function Chat() {
  const { messages, reply, queued, status, busy, queue, unqueue, retry, resume } = useAgent()
  const box = useRef()
  // Carries on a run that a reload has cut off.
  useEffect(() => void resume(), [resume])
  // An approval's buttons go once it is answered, and would take the focus with them.
  useEffect(() => {
    if (busy && document.activeElement === document.body && matchMedia('(pointer: fine)').matches) box.current.focus()
  }, [busy])

  return (
    <>
      <div className="scroller">
        <div role="log" aria-label="Messages" aria-busy={busy}>
          {status.type === 'idle' && messages.length === 0 && (
            <p className="welcome">
              <strong>Ask about the table</strong>
              The copilot sees your edits and what you select.
              {isStandIn && ' A script stands in for the model, so try a suggestion, or attach a CSV file.'}
            </p>
          )}
          {(reply ? [...messages, reply] : messages).map((message) => (
            <Message key={message.id} {...message} />
          ))}
          {queued.map(({ id, parts }) => (
            <div key={id} className="queued">
              <Message parts={parts} />
              <button type="button" onClick={() => unqueue(id)}>
                Take back
              </button>
            </div>
          ))}
        </div>
      </div>
      <Status status={status} retry={retry} />
      <div className="suggestions">
        {SUGGESTIONS.map((text) => (
          <button key={text} type="button" onClick={() => queue(text)}>
            {text}
          </button>
        ))}
      </div>
      <Composer ref={box} />
    </>
  )
}

const Message = memo(({ role = 'user', status = 'pending', parts }) => (
  <article className={`${role} ${status}`}>
    {parts.map((part, index) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: a message's parts keep their places.
      <Part key={index} part={part} />
    ))}
    {(status === 'stopped' || status === 'failed') && <small>Not finished</small>}
  </article>
))

function Part({ part }) {
  if (part.type === 'text') return <p>{part.text}</p>
  if (part.type === 'tool')
    return <ToolCall part={part} fallback={({ name, status }) => <Card title={name} status={status} />} />
  if (part.url) return <img src={part.url} alt="Attached" />
  return part.type === 'block' && <p className="file">{part.block.name ?? 'A file'}</p>
}
