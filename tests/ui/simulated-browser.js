// Tabs in one process, with the locks, channels, timers and storage that they share. A seed decides how long each thing
// takes, so a race that goes wrong can be played again, and a tab can be closed in the middle of anything.
import { AsyncLocalStorage } from 'node:async_hooks'
import { InMemoryStorage } from 'belay-agents/storage'

const current = new AsyncLocalStorage()

/** Nothing that a conversation waits for takes longer, but a model's stall. */
const LONGEST_WAIT_MS = 5000

export class SimulatedBrowser {
  data = new InMemoryStorage()
  /** Calls to the storage that have not been answered. */
  calls = 0
  /** Asked before each call. It may give `'before'` or `'after'`, to fail the call without or with its effect. */
  faultOf = () => undefined
  #random
  #now = 0
  #tasks = new Set()
  #channels = new Set()
  #locks = new Map()
  #replaced

  constructor(random) {
    this.#random = random
    const globals = {
      isSecureContext: true,
      navigator: { locks: { request: this.#request, query: async () => ({ held: this.#held }) } },
      BroadcastChannel: this.#channelClass(),
      setTimeout: (run, ms = 0) => this.#after(ms, run),
      clearTimeout: (task) => this.#tasks.delete(task),
    }
    this.#replaced = Object.keys(globals).map((name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)])
    for (const [name, value] of Object.entries(globals)) {
      Object.defineProperty(globalThis, name, { value, configurable: true, writable: true })
    }
  }

  restore() {
    for (const [name, real] of this.#replaced) {
      if (real) Object.defineProperty(globalThis, name, real)
      else delete globalThis[name]
    }
  }

  /** What `run` starts belongs to the tab. Once it is closed, nothing that it goes on to do reaches the others. */
  openTab() {
    const tab = {
      isClosed: false,
      run: (work) => current.run(tab, work),
      close: () => {
        tab.isClosed = true
        for (const [name, line] of this.#locks) if (line[0]?.tab === tab) this.#leave(name, line[0])
      },
    }
    const call = (method) => (key, data) => this.#call(tab, method, key, data)
    tab.storage = { read: call('read'), write: call('write'), delete: call('delete'), list: call('list') }
    return tab
  }

  sleep(ms) {
    return new Promise((resolve) => this.#after(ms, resolve))
  }

  /** Lets up to `ms` pass, and calls `look` between tasks. Says whether anything is still to come. */
  async pass(ms, look = () => {}) {
    for (const end = this.#now + ms; ; ) {
      await new Promise(setImmediate)
      look()
      let next
      for (const task of this.#tasks) if (!next || task.at < next.at) next = task
      if (!next || next.at > this.#now + LONGEST_WAIT_MS) return false
      this.#now = Math.min(next.at, end)
      if (next.at > end) return true
      this.#tasks.delete(next)
      current.run(next.tab, next.run)
    }
  }

  #after(ms, run, tab = current.getStore()) {
    const task = { at: this.#now + ms, run, tab, unref() {} }
    this.#tasks.add(task)
    return task
  }

  async #call(tab, method, key, data) {
    this.calls++
    try {
      await this.sleep(this.#random.pick([0, 0, 1, 3]))
      const fault = tab.isClosed ? 'before' : this.faultOf(tab, method, key)
      const result = fault === 'before' ? undefined : await this.data[method](key, data)
      if (fault) throw new Error('The disk is full')
      return result
    } finally {
      this.calls--
    }
  }

  get #held() {
    return [...this.#locks].filter(([, line]) => line.length > 0).map(([name]) => ({ name }))
  }

  #request = async (name, { ifAvailable }, work) => {
    const tab = current.getStore()
    const line = this.#locks.get(name) ?? []
    this.#locks.set(name, line)
    const isRefused = ifAvailable && line.length > 0
    const place = { tab }
    if (!isRefused && !tab.isClosed && line.push(place) > 1) await new Promise((grant) => (place.grant = grant))
    if (tab.isClosed) this.#leave(name, place)
    await this.sleep(this.#random.below(2))
    try {
      return await work(isRefused ? null : { name })
    } finally {
      this.#leave(name, place)
    }
  }

  #leave(name, place) {
    const line = this.#locks.get(name)
    if (line[0] !== place) return
    line.shift()
    line[0]?.grant()
  }

  #channelClass() {
    const browser = this
    return class {
      tab = current.getStore()
      /** Notes are late, but stay in order. */
      busyUntil = 0
      constructor(name) {
        this.name = name
        browser.#channels.add(this)
      }
      postMessage(note) {
        for (const other of browser.#channels) {
          if (other === this || other.name !== this.name || this.tab.isClosed) continue
          const data = structuredClone(note)
          const ms = Math.max(other.busyUntil - browser.#now, browser.#random.pick([0, 1, 1, 2, 40]))
          other.busyUntil = browser.#after(ms, () => other.tab.isClosed || other.onmessage({ data }), other.tab).at
        }
      }
      close() {
        browser.#channels.delete(this)
      }
    }
  }
}
