// Runs in a fresh page: one app, one timed turn.

const HEARTBEAT_MS = 4

/** Does all that comes before the clock starts, and gives the function that is timed. */
export async function ready({ appUrl, isColdStart, warmUpUrl, historyUrl, ...options }) {
  const history = await (await fetch(historyUrl)).json()
  const seen = { text: '', deltas: 0 }
  const { promise: reachedEarlyEnd, resolve: endEarly } = Promise.withResolvers()
  const listeners = {
    onText(delta) {
      if (!delta) return
      seen.text += delta
      seen.deltas++
      if (isColdStart) endEarly(performance.now())
    },
    onToolInput(input) {
      seen.text = input.text
      endEarly(performance.now())
      // The turn after the tool is not part of the workload.
      return new Promise(() => {})
    },
  }
  const load = async (overrides) => (await import(appUrl)).start({ ...options, history, ...listeners, ...overrides })

  let turn = async (prompt) => (await load())(prompt)
  if (!isColdStart) {
    // Start-up has its own row. One short turn on another agent keeps it out of the others.
    await (await load({ url: warmUpUrl, history: [], onText() {} }))('Hello')
    turn = await load()
  }

  return async () => {
    const longestTask = watchMainThread()
    const start = performance.now()
    const end = await Promise.race([reachedEarlyEnd, turn('Go').then(() => performance.now())])
    return { ms: end - start, longestTaskMs: longestTask(), ...seen }
  }
}

/** The longest that a timer was kept waiting, which no task can have exceeded. */
function watchMainThread() {
  let last = performance.now()
  let longest = 0
  const beat = () => {
    longest = Math.max(longest, performance.now() - last)
    last = performance.now()
    return longest
  }
  setInterval(beat, HEARTBEAT_MS)
  return beat
}
