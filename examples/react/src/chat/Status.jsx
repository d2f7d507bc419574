const WORDS = {
  streaming: 'Working…',
  retrying: 'Trying again…',
  offline: 'You are offline. This goes on when you are back.',
  paused: 'Waiting for your approval.',
}

export function Status({ status: { type, error }, retry }) {
  return (
    <p role="status" className={`status ${type}`}>
      {WORDS[type]} {type !== 'offline' && error?.message}
      {type === 'failed' && (
        <button type="button" onClick={retry}>
          Retry
        </button>
      )}
    </p>
  )
}
