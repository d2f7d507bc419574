import { useAgent } from 'belay-agents/react'
import { useState } from 'react'

const EMPTY = { text: '', files: [] }

export function Composer({ ref }) {
  const { busy, queue, stop } = useAgent()
  const [draft, setDraft] = useState(EMPTY)
  const { text, files, problem } = draft

  function submit(event) {
    event.preventDefault()
    setDraft(EMPTY)
    // With no run going on, this sends at once. A file that cannot be sent rejects it, and nothing is sent.
    queue([text, ...files]).catch((error) => setDraft({ text, files, problem: error.message }))
  }

  function attach({ target }) {
    setDraft({
      text,
      files: [...files, ...[...target.files].filter(({ name }) => !files.some((file) => file.name === name))],
    })
    target.value = ''
  }

  return (
    <form className="composer" onSubmit={submit}>
      {problem && <p role="alert">{problem}</p>}
      {files.length > 0 && (
        <div className="files">
          {files.map((file) => (
            <button
              key={file.name}
              type="button"
              aria-label={`Remove ${file.name}`}
              onClick={() => setDraft({ text, files: files.filter((each) => each !== file) })}
            >
              {file.name} ×
            </button>
          ))}
        </div>
      )}
      <label className="attach">
        Attach <input type="file" multiple onChange={attach} />
      </label>
      <input
        ref={ref}
        aria-label="Message"
        placeholder="Ask the copilot"
        autoComplete="off"
        value={text}
        onChange={({ target }) => setDraft({ ...draft, text: target.value })}
      />
      {busy && (
        <button type="button" onClick={stop}>
          Stop
        </button>
      )}
      <button type="submit" className="primary">
        Send
      </button>
    </form>
  )
}
