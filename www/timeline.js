// A waterfall of one run's attempts, waits and tool calls, from the agent's hooks.
import {
  AfterInvocationEvent,
  AfterModelCallEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  BeforeToolCallEvent,
  HookOrder,
  InterruptEvent,
  ModelRetryEvent,
  ToolResultEvent,
} from 'belay-agents'
import { byId, element, seconds, setText } from './dom.js'

const NETWORK_FAILURES = {
  connect: 'no response',
  dropped: 'connection dropped',
  truncated: 'cut short',
  stalled: 'stalled',
  blocked: 'blocked',
}

/** The least that the width stands for, so that the first bar is seen to grow. */
const SHORTEST_SCALE_MS = 2000

export class Timeline {
  failures = 0
  #spans = []
  /** The spans that have not ended: `model`, `wait`, or a tool call's id. */
  #open = new Map()
  #attempt = 1
  /** The clock stands still between invocations, or a slow approval would squash the rest. */
  #elapsedMs = 0
  #runningSince
  #frame

  constructor(agent) {
    this.clear()
    const on = (event, callback) => agent.addHook(event, callback, { order: HookOrder.SDK_LAST })
    on(BeforeInvocationEvent, () => {
      this.#runningSince = performance.now()
      this.#attempt = 1
      this.#animate()
    })
    on(BeforeModelCallEvent, () => {
      this.#end('wait')
      this.#start('model', 'attempt', this.#attempt > 1 ? `Attempt ${this.#attempt}` : 'Model call')
      this.#attempt = 1
    })
    on(AfterModelCallEvent, ({ error }) => {
      if (!error) return this.#end('model', 'success', 'answered')
      if (agent.cancelSignal.aborted) return this.#end('model', 'stopped', 'stopped')
      this.failures++
      this.#end('model', 'error', causeOf(error))
    })
    on(ModelRetryEvent, (retry) => {
      this.#attempt = retry.attempt + 1
      this.#start('wait', 'wait', 'Wait', reasonFor(retry))
    })
    on(BeforeToolCallEvent, ({ toolUse, cancel }) => {
      if (!cancel) this.#start(toolUse.toolUseId, 'tool', toolUse.name)
    })
    on(ToolResultEvent, ({ result: { toolUseId, status } }) => {
      this.#end(toolUseId, status, status === 'success' ? 'done' : 'failed')
    })
    on(InterruptEvent, () => this.#endAll('asked for approval'))
    on(AfterInvocationEvent, () => {
      this.#endAll('stopped')
      this.#elapsedMs = this.#now()
      this.#runningSince = undefined
      cancelAnimationFrame(this.#frame)
      this.#draw()
    })
  }

  clear() {
    this.failures = 0
    this.#spans = []
    this.#elapsedMs = 0
    byId('timeline').replaceChildren()
  }

  /** Something that took no time. */
  mark(label, note) {
    this.#start('mark', 'mark', label, note)
    this.#end('mark')
  }

  #now() {
    return this.#elapsedMs + (this.#runningSince === undefined ? 0 : performance.now() - this.#runningSince)
  }

  #start(key, kind, label, note = '') {
    const span = {
      startMs: this.#now(),
      note: element('span', { className: 'note' }, note),
      time: element('span', { className: 'time' }),
      bar: element('span', { className: 'bar' }),
    }
    span.row = element('li', { className: kind }, element('strong', {}, label), span.note, span.time, span.bar)
    this.#spans.push(span)
    this.#open.set(key, span)
    byId('timeline').append(span.row)
    // The panel may be too short for it, as on a phone.
    span.row.scrollIntoView({ block: 'nearest' })
  }

  #end(key, outcome, note) {
    const span = this.#open.get(key)
    if (!span) return
    this.#open.delete(key)
    span.endMs = this.#now()
    if (outcome) span.row.dataset.outcome = outcome
    if (note) setText(span.note, note)
  }

  #endAll(note) {
    for (const key of this.#open.keys()) this.#end(key, 'stopped', note)
  }

  #animate() {
    this.#draw()
    this.#frame = requestAnimationFrame(() => this.#animate())
  }

  #draw() {
    const now = this.#now()
    const scale = Math.max(now, SHORTEST_SCALE_MS)
    for (const { startMs, endMs = now, time, bar } of this.#spans) {
      const ms = endMs - startMs
      setText(time, ms < 100 ? `${Math.round(ms)} ms` : seconds(ms))
      bar.style.setProperty('--start', startMs / scale)
      bar.style.setProperty('--length', ms / scale)
    }
  }
}

function causeOf({ kind, statusCode }) {
  return NETWORK_FAILURES[kind] ?? (statusCode ? `HTTP ${statusCode}` : 'failed')
}

function reasonFor({ offline, error }) {
  if (offline) return 'offline'
  return error?.retryAfterMs ? 'as the server asked' : 'backing off'
}
