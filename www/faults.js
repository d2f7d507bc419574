// The panel that breaks the network. A fault is an address at which the stand-in's server really misbehaves.
import { byId, element, setText } from './dom.js'

const OUTAGE_MS = 3000
const RELOAD_AFTER_MS = 1500

const FAULTS = {
  none: ['None', 'Pick a fault for the next request. They are real: the stand-in’s server causes them.'],
  drop: ['Drop', 'The server resets the socket in mid-answer. The half answer is taken back.'],
  cut: ['Cut', 'The reply ends cleanly but too soon, as behind a proxy that timed out.'],
  throttle: ['429', 'The server is rate-limited, and asks for a wait of 2 s.'],
  unavailable: ['503', 'The server says, once, that it is unavailable.'],
  outage: ['Outage', `Every connection is reset for ${OUTAGE_MS / 1000} s. The waits grow longer.`],
  cors: ['CORS', 'A new origin omits its CORS headers. Belay gives up after 12 s, and says why.'],
  reload: ['Reload', 'This page reloads in mid-answer. The run carries on from IndexedDB.'],
}

const form = byId('faults')

export class Faults {
  #isAvailable = true
  #outageEndsAt = 0
  #corsOrigin
  #reloadTimer

  constructor() {
    const choice = ([value, [label]]) =>
      element('label', {}, element('input', { type: 'radio', name: 'fault', value }), label)
    byId('fault-choices').append(...Object.entries(FAULTS).map(choice))
    form.addEventListener('change', () => this.#explain())
    this.arm('none')
  }

  /** Only the stand-in can be made to fail. */
  set available(isAvailable) {
    this.#isAvailable = isAvailable
    form.querySelector('fieldset').disabled = !isAvailable
    this.arm('none')
  }

  arm(fault) {
    form.elements.fault.value = fault
    this.#explain()
  }

  /** Where the next attempt goes. It uses up the fault that is picked. */
  async nextEndpoint() {
    const fault = form.elements.fault.value
    this.arm('none')
    if (fault === 'outage') this.#outageEndsAt = performance.now() + OUTAGE_MS
    // Fresh, because Belay is more patient with an origin that has answered before.
    if (fault === 'cors') this.#corsOrigin = await (await fetch('/origins-without-cors', { method: 'POST' })).text()
    if (fault === 'reload') this.#reloadTimer = setTimeout(() => location.reload(), RELOAD_AFTER_MS)

    if (this.#corsOrigin) return `${this.#corsOrigin}/stand-in/none`
    return `/stand-in/${performance.now() < this.#outageEndsAt ? 'outage' : fault}`
  }

  /** No fault outlasts its run, so that trying again works. */
  heal() {
    this.#corsOrigin = undefined
    this.#outageEndsAt = 0
    clearTimeout(this.#reloadTimer)
  }

  #explain() {
    const [, hint] = FAULTS[form.elements.fault.value]
    setText(
      byId('fault-hint'),
      this.#isAvailable ? hint : 'Faults need the scripted stand-in. With this model, try turning off your Wi-Fi.',
    )
  }
}
