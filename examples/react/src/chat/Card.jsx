const WORDS = {
  pending: 'Preparing',
  paused: 'Needs approval',
  running: 'Running',
  success: 'Done',
  error: 'Failed',
  denied: 'Denied',
  abandoned: 'Not finished',
}

/** The frame of a tool call. */
export function Card({ title, status, children }) {
  return (
    <section className={`card ${status}`} aria-label={title}>
      <header>
        <strong>{title}</strong>
        <small>{WORDS[status]}</small>
      </header>
      {children}
    </section>
  )
}
