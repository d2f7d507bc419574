// The user's side of the fault matrix: an app that runs an agent and draws its stream. Works in Node and in a page.
// Tests call its exports through an engine, so arguments and results are JSON.
import { Agent, ModelError, tool } from 'belay-agents'
import { lookUp } from '../../test-support/faults/script.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { startAwakeClock, watchFetch } from './stopwatch.js'

const CANCEL_DEADLINE_MS = 100

/** By endpoint. Each run has a server of its own. */
const runs = new Map()
const uncaught = []
const awakeMs = startAwakeClock()
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

// Now, since a page that is offline cannot import them.
await Promise.all(Object.values(PROTOCOLS).map((protocol) => protocol.belay({})))

watchFetch(awakeMs, (call) => {
  for (const [url, run] of runs) if (call.url.startsWith(`${url}/`)) run.noteFetch(call)
})
globalThis.addEventListener?.('error', ({ message }) => uncaught.push(message))
globalThis.addEventListener?.('unhandledrejection', ({ reason }) => uncaught.push(String(reason)))

/**
 * @param {object} scene
 * @param {string} scene.provider A key of `PROTOCOLS`.
 * @param {string} scene.url
 * @param {string} scene.prompt
 * @param {object} [scene.options] The model's.
 * @param {{ by: 'cancel()' | 'signal' | 'break', at: string }} [scene.cancel] How to stop, and at which milestone.
 */
export function start(scene) {
  runs.set(scene.url, new Run(scene))
}

/** Resolves at a milestone, such as `retry 2` for the second retry, or at the run's end. See `Run.pass` for all. */
export const reached = (url, milestone) => runs.get(url).reached(milestone)

/** Passes the milestone `cue 1`, for a moment that only the server knows. */
export const cue = (url) => runs.get(url).pass('cue')

export const outcome = (url) => runs.get(url).outcome

export const uncaughtErrors = () => uncaught

/** A machine with only loopback says that it is offline, and `VercelModel`, which has no URL, would wait for it. */
export function assumeOnline() {
  if (globalThis.navigator) Object.defineProperty(navigator, 'onLine', { value: true })
}

/** Gives the page a Content Security Policy, for good. */
export function restrict(content) {
  document.head.append(Object.assign(document.createElement('meta'), { httpEquiv: 'Content-Security-Policy', content }))
}

class Run {
  #fetches = []
  #passed = new Map()
  #milestones = new Map()
  #seen = { shown: '', toolInputs: [], retries: [], attempts: 0 }
  /** The length of `shown` when the attempt began. */
  #kept = 0
  #failedAtMs
  #stop

  constructor(scene) {
    this.outcome = this.#play(scene)
  }

  noteFetch(call) {
    this.#fetches.push(call)
    if (call.isProbe) this.pass('probe')
  }

  /** The kinds are `attempt`, `text` (the first of an attempt), `retry`, `probe` and `cue`. */
  pass(kind) {
    this.#passed.set(kind, (this.#passed.get(kind) ?? 0) + 1)
    this.#milestone(`${kind} ${this.#passed.get(kind)}`).pass()
  }

  reached(name) {
    return Promise.race([this.#milestone(name).passed, this.outcome]).then(() => {})
  }

  #milestone(name) {
    if (!this.#milestones.has(name)) {
      const milestone = { isPassed: false }
      milestone.passed = new Promise((resolve) => {
        milestone.pass = () => resolve(Object.assign(milestone, { isPassed: true }))
      })
      this.#milestones.set(name, milestone)
    }
    return this.#milestones.get(name)
  }

  async #play({ provider, url, prompt, options, cancel }) {
    const seen = this.#seen
    try {
      const model = await PROTOCOLS[provider].belay({ url, ...options })
      const agent = new Agent({ model, tools: [tool(lookUp(seen.toolInputs))] })
      await this.#stream(agent, prompt, cancel)
      seen.roles = agent.messages.map(({ role }) => role)
    } catch (error) {
      seen.error = { ...summarise(error), isModelError: error instanceof ModelError }
    }
    // The retries' round trips are the server's and the machine's doing. The waits and the probes are Belay's.
    const retries = this.#fetches.filter(({ isProbe }) => !isProbe).slice(1)
    seen.keptTryingMs = retries.reduce((ms, { pendingMs = 0 }) => ms - pendingMs, awakeMs() - this.#failedAtMs)
    if (this.#stop) seen.cancel = await this.#aftermath()
    return seen
  }

  async #stream(agent, prompt, cancel) {
    const controller = new AbortController()
    const moment = cancel && this.#milestone(cancel.at)
    const stopBy = { 'cancel()': () => agent.cancel(), signal: () => controller.abort() }[cancel?.by]
    // In a task of its own, as a click is, so that the run has gone on to whatever it waits for next.
    if (stopBy) moment.passed.then(() => setTimeout(() => stopBy(this.#noteStop())))

    for await (const event of agent.stream(prompt, { cancelSignal: controller.signal })) {
      this.#draw(event)
      if (cancel?.by === 'break' && moment.isPassed) {
        this.#noteStop()
        break
      }
    }
  }

  #draw(event) {
    const seen = this.#seen
    if (event.type === 'beforeModelCallEvent') {
      seen.attempts++
      this.#kept = seen.shown.length
      this.pass('attempt')
    } else if (event.event?.delta?.type === 'textDelta' && event.event.delta.text) {
      if (seen.shown.length === this.#kept) this.pass('text')
      seen.shown += event.event.delta.text
    } else if (event.type === 'modelRetryEvent') {
      this.#failedAtMs ??= awakeMs()
      if (event.discard) seen.shown = seen.shown.slice(0, this.#kept)
      seen.retries.push({ ...summarise(event.error), delayMs: event.delayMs })
      this.pass('retry')
    } else if (event.type === 'agentResultEvent') {
      Object.assign(seen, { answer: String(event.result), stopReason: event.result.stopReason })
    }
  }

  /** The deadline is a timer in the same page, which load delays as much as it delays the run. */
  #noteStop() {
    const stop = { fetches: this.#fetches.length, isLate: false }
    setTimeout(() => Object.assign(stop, { isLate: true }), CANCEL_DEADLINE_MS)
    this.#stop = stop
  }

  async #aftermath() {
    const { isLate, fetches } = this.#stop
    const isPending = ({ pendingMs, signal }) => pendingMs === undefined && !signal.aborted
    const leftPending = this.#fetches.filter(isPending).length
    // Longer than any wait that the run had begun, or would have begun next.
    await sleep(Math.max(this.#seen.retries.at(-1)?.delayMs ?? 0, 1200) + 100)
    return { isLate, leftPending, laterFetches: this.#fetches.length - fetches }
  }
}

function summarise({ name, kind, diagnosis, statusCode, message }) {
  return { name, kind, diagnosis, statusCode, message }
}
