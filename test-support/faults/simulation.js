// A page in Node, with a stub for the global `fetch` and a clock that the test drives. Minutes pass in no time, and
// deadlines can be checked to the millisecond.
import { setMaxListeners } from 'node:events'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { PROTOCOLS } from '../providers/protocols.js'

export const PAGE_ORIGIN = 'https://app.test'

let endpoints = 0

/** A loopback URL that has never answered. Only a stub sees it. */
export function newEndpoint() {
  endpoints++
  return `http://127.9.${endpoints >> 8}.${endpoints & 255}:9`
}

/** Replaces the globals until the test `t` ends. With `isPage: false`, only `fetch` and the clock. */
export class Simulation {
  /** Milliseconds since the start. */
  now = 0
  /** Timers fire only at multiples of this, as in a background tab. */
  timerStepMs = 1
  /** Each call of `fetch`, as `{ url, init, atMs, isProbe }`. */
  fetches = []
  /** Answers each of those. */
  respond = unreachable
  #timers = new Set()
  #events = new EventTarget()

  constructor(t, { isPage = true } = {}) {
    setMaxListeners(0, this.#events)
    const startMs = Date.now()
    t.mock.method(Date, 'now', () => startMs + this.now)
    t.mock.method(performance, 'now', () => this.now)
    replaceGlobals(t, {
      setTimeout: (callback, ms = 0) => this.at(this.now + ms, callback, true),
      clearTimeout: (timer) => this.#timers.delete(timer),
      fetch: async (url, init) => {
        const call = { url: String(url), init, atMs: this.now, isProbe: !init.body }
        this.fetches.push(call)
        return this.respond(call)
      },
      ...(isPage && {
        location: new URL(PAGE_ORIGIN),
        navigator: { onLine: true },
        addEventListener: this.#events.addEventListener.bind(this.#events),
        removeEventListener: this.#events.removeEventListener.bind(this.#events),
      }),
    })
  }

  get requests() {
    return this.fetches.filter(({ isProbe }) => !isProbe)
  }

  get probes() {
    return this.fetches.filter(({ isProbe }) => isProbe)
  }

  get pendingTimers() {
    return this.#timers.size
  }

  at(dueMs, callback, isTimer = false) {
    const timer = { dueMs: isTimer ? Math.ceil(dueMs / this.timerStepMs) * this.timerStepMs : dueMs, callback }
    this.#timers.add(timer)
    return timer
  }

  after(ms) {
    return new Promise((resolve) => this.at(this.now + ms, resolve))
  }

  /** Time passes with nothing running, as in a closed laptop. All that came due runs afterwards. */
  suspend(ms) {
    this.now += ms
  }

  dispatch(type, fields) {
    this.#events.dispatchEvent(Object.assign(new Event(type), fields))
  }

  setOnline(isOnline) {
    navigator.onLine = isOnline
    this.dispatch(isOnline ? 'online' : 'offline')
  }

  /** Moves the clock on until the promise settles, and gives its value or its error. */
  async settle(promise) {
    const settled = []
    promise.then(
      (value) => settled.push(value),
      (error) => settled.push(error),
    )
    for (await nextTurn(); settled.length === 0; await nextTurn()) {
      const [timer] = [...this.#timers].sort((a, b) => a.dueMs - b.dueMs)
      if (!timer) continue
      this.#timers.delete(timer)
      this.now = Math.max(this.now, timer.dueMs)
      timer.callback()
    }
    return settled[0]
  }

  /** A response that sends each frame `gapMs` after it is asked for. A gap may be a function of the frame's index. */
  stream({ contentType }, frames, gapMs = 0) {
    let index = 0
    const pull = async (body) => {
      if (index === frames.length) return body.close()
      await this.after(typeof gapMs === 'function' ? gapMs(index) : gapMs)
      body.enqueue(Buffer.from(frames[index++]))
    }
    return new Response(new ReadableStream({ pull }), { headers: { 'content-type': contentType } })
  }

  /** A whole reply that says `Hello`. */
  hello({ wire } = PROTOCOLS.chat) {
    return this.stream(wire, wire.textReply('Hello'))
  }
}

export function unreachable() {
  throw new TypeError('Failed to fetch')
}

/** As `fetch` does with a server that says nothing. */
export function hang({ init: { signal } }) {
  return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
}

function replaceGlobals(t, values) {
  for (const [name, value] of Object.entries(values)) {
    const original = Object.getOwnPropertyDescriptor(globalThis, name)
    Object.defineProperty(globalThis, name, { value, configurable: true, writable: true })
    t.after(() => (original ? Object.defineProperty(globalThis, name, original) : delete globalThis[name]))
  }
}
