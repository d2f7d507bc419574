// Measures how long Belay chooses to take, so that a deadline can be checked on an overloaded machine.
// Works in Node and in a page.

const TICK_MS = 25

/** Starts a clock that stands still while the page's timers are overdue. On a quiet machine it keeps real time. */
export function startAwakeClock() {
  let tickMs = 0
  let tickedAt = performance.now()
  const awakeMs = () => tickMs + Math.min(performance.now() - tickedAt, 2 * TICK_MS)
  const tick = () => {
    tickMs = awakeMs()
    tickedAt = performance.now()
  }
  setInterval(tick, TICK_MS).unref?.()
  return awakeMs
}

/**
 * Tells `note` of each call of the global `fetch`, as `{ url, isProbe, signal, pendingMs }`. The last is set when the
 * call settles. Behind a proxy, `fetch` still counts as the platform's own.
 */
export function watchFetch(awakeMs, note) {
  globalThis.fetch = new Proxy(fetch, {
    apply(platformFetch, _, [url, init = {}]) {
      const call = { url: String(url), isProbe: !init.body, signal: init.signal }
      const startMs = awakeMs()
      note(call)
      return platformFetch(url, init).finally(() => {
        call.pendingMs = awakeMs() - startMs
      })
    },
  })
}
