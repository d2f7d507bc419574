// The two faults that no inspector can inject. Each is an address at which the stand-in's server really misbehaves.
const RELOAD_AFTER_MS = 1500

const byAgent = new WeakMap()

/** Each agent has its own, so that a thread in the background does not use up another's. */
export function faultsOf(agent) {
  if (!byAgent.has(agent)) byAgent.set(agent, new Faults())
  return byAgent.get(agent)
}

class Faults {
  #armed
  #corsOrigin
  #reloadTimer

  /** `cors` or `reload`. */
  arm(fault) {
    this.#armed = fault
  }

  /** Where the next attempt goes. It uses up the fault that is armed. */
  async nextEndpoint() {
    const fault = this.#armed
    this.#armed = undefined
    // Fresh, because Belay is more patient with an origin that has answered before.
    if (fault === 'cors') this.#corsOrigin = await (await fetch('/origins-without-cors', { method: 'POST' })).text()
    if (fault === 'reload') this.#reloadTimer = setTimeout(() => location.reload(), RELOAD_AFTER_MS)
    return `${this.#corsOrigin ?? ''}/stand-in/${fault === 'reload' ? 'reload' : 'none'}`
  }

  /** No fault outlasts its run, so that trying again works. */
  heal() {
    this.#corsOrigin = undefined
    clearTimeout(this.#reloadTimer)
  }
}
