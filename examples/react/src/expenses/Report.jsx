import { useAgent } from 'belay-agents/react'
import { useEffect, useState } from 'react'
import { reportWriter } from '../agents.js'
import { Status } from '../chat/Status.jsx'

/** A form that an agent of its own fills in, word by word. The person can then correct it. */
export function Report({ rows }) {
  const { output, status, busy, send, retry, resume } = useAgent(reportWriter)
  const [edits, setEdits] = useState({})
  useEffect(() => void resume(), [resume])

  const remarks = Array.isArray(output?.remarks) ? output.remarks.join('\n') : ''
  const report = { title: output?.title ?? '', summary: output?.summary ?? '', remarks, ...edits }
  const field = (name) => ({
    value: report[name],
    readOnly: busy,
    onChange: ({ target }) => setEdits({ ...edits, [name]: target.value }),
  })

  function draft() {
    if (busy) return
    setEdits({})
    send(JSON.stringify(rows))
  }

  return (
    <section className="report" aria-label="Report" aria-busy={busy}>
      <header>
        <h2>Report</h2>
        {!busy && report.title && (
          <a
            download="report.txt"
            href={`data:text/plain;charset=utf-8,${encodeURIComponent(Object.values(report).join('\n\n'))}`}
          >
            Download
          </a>
        )}
        <button type="button" aria-disabled={busy} onClick={draft}>
          Draft it for me
        </button>
      </header>
      <label>
        Title <input {...field('title')} />
      </label>
      <label>
        Summary <textarea {...field('summary')} />
      </label>
      <label>
        Remarks <textarea {...field('remarks')} />
      </label>
      <Status status={status} retry={retry} />
    </section>
  )
}
