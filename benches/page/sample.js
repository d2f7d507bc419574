// Runs in a fresh page: one app, one timed turn.
import { photo } from './photo.js'

const HEARTBEAT_MS = 4

/** Loads the app. Gives `leadIn`, which takes the turns that come before the clock starts, and `run`, which is timed. */
export async function ready({ appUrl, isColdStart, warmUpUrl, historyUrl, photos, earlierToolTurns = 0, ...options }) {
  const history = await (await fetch(historyUrl)).json()
  const seen = { text: '', deltas: 0 }
  const { promise: reachedEarlyEnd, resolve: endEarly } = Promise.withResolvers()
  const [reachedLastTurn, mayGoOn] = [Promise.withResolvers(), Promise.withResolvers()]
  let toolCalls = 0
  const listeners = {
    onText(delta) {
      if (!delta) return
      seen.text += delta
      seen.deltas++
      if (isColdStart) endEarly(performance.now())
    },
    onToolInput(input) {
      if (++toolCalls < earlierToolTurns) return 'Saved.'
      if (toolCalls === earlierToolTurns) {
        reachedLastTurn.resolve()
        return mayGoOn.promise
      }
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

  let timed = () => turn('Go')
  async function leadIn() {
    for (let n = 0; n < photos?.count; n++) await turn('Look', photo(photos.bytes))
    Object.assign(seen, { text: '', deltas: 0 })
    if (!earlierToolTurns) return
    const running = turn('Go')
    await Promise.race([running, reachedLastTurn.promise])
    timed = () => {
      mayGoOn.resolve('Saved.')
      return running
    }
  }

  async function run() {
    const longestTask = watchMainThread()
    const start = performance.now()
    const end = await Promise.race([reachedEarlyEnd, timed().then(() => performance.now())])
    return { ms: end - start, longestTaskMs: longestTask(), ...seen }
  }
  return { leadIn, run }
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
