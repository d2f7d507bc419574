import assert from 'node:assert/strict'
import { expectedOf } from '../../../test-support/faults/script.js'
import { startFaultServer } from '../../../test-support/faults/server.js'

const PROMPT = 'knots'

/** One case of the matrix: a fault server, and a run of the player against it. */
export class Stage {
  #servers

  constructor(engine, protocol, servers) {
    this.engine = engine
    this.protocol = protocol
    this.#servers = servers
  }

  /** `VercelModel` sees neither bytes nor a URL. */
  get isWrapped() {
    return Boolean(this.protocol.wraps)
  }

  async serve(options) {
    this.server = await startFaultServer(this.protocol, options)
    this.#servers.push(this.server)
    return this.server
  }

  /** Serves `fault` to the first request of each turn. */
  serveOnceATurn(fault) {
    const struck = new Set()
    return this.serve({ strike: ({ turn }) => (struck.has(turn) ? undefined : struck.add(turn) && fault) })
  }

  /** `scene` is that of the player's `start`. */
  start({ url = this.server.url, ...scene } = {}) {
    this.url = url
    return this.engine.call('start', { provider: this.protocol.name, url, prompt: PROMPT, ...scene })
  }

  reached(milestone) {
    return this.engine.call('reached', this.url, milestone)
  }

  cue() {
    return this.engine.call('cue', this.url)
  }

  outcome() {
    return this.engine.call('outcome', this.url)
  }

  async run(scene) {
    await this.start(scene)
    return this.outcome()
  }

  /** The answer is exact and was shown once, the tool ran once, and no connection is left open. */
  async assertSurvived({ error, answer, shown, toolInputs, stopReason, roles }) {
    assert.equal(error, undefined, error?.message)
    assert.deepEqual({ answer, shown, toolInputs }, expectedOf(PROMPT))
    assert.deepEqual([stopReason, ...roles], ['endTurn', 'user', 'assistant', 'user', 'assistant'])
    await this.server.until(({ open }) => open === 0)
  }

  /** The run was stopped at once and for good. */
  async assertStopped(by, { error, stopReason, toolInputs, cancel }) {
    assert.equal(error, undefined, error?.message)
    assert.equal(stopReason, by === 'break' ? undefined : 'cancelled')
    assert.deepEqual(cancel, { isLate: false, leftPending: 0, laterFetches: 0 })
    assert.deepEqual(toolInputs, [])
    await this.server.until(({ open }) => open === 0)
  }
}

/** The distinct errors that were retried, each by its kind or else its class. */
export function retried({ retries }) {
  return [...new Set(retries.map(({ kind, name }) => kind ?? name))]
}
