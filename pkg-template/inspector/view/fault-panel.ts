import { type Fault, randomFaults } from '../../testing/faults.js'
import { nameOf } from '../injector.js'
import type { Recorder } from '../recorder.js'
import { button, element, setText } from './dom.js'

const FAULTS: [label: string, fault: Fault, hint: string][] = [
  ['Reset', 'reset', 'The request fails with no response'],
  ['Drop', 'drop', 'The connection breaks just before the reply’s end'],
  ['Cut', 'cut', 'The reply ends cleanly, but too soon'],
  ['Corrupt', 'corrupt', 'An event of the reply is damaged'],
  ['Stream error', 'streamError', 'The provider reports an error in mid-reply'],
  ['Outage', { outageMs: 3000 }, 'Every request fails for 3 s'],
  ['429', { status: 429, retryAfterMs: 2000 }, 'A rate limit, which asks for a wait of 2 s'],
  ['503', 503, 'The server is unavailable'],
  ['401', 401, 'The key is refused, which is not retried'],
  ['Overflow', 'overflow', 'The input is too long for the model'],
  ['HTML', 'html', 'A web page comes in place of the reply'],
  ['Stall', 'stall', 'The reply goes silent, for 45 s or more'],
  ['Hang', 'hang', 'The server never answers, until the run is stopped or times out'],
  ['Trickle', 'trickle', 'The reply comes a byte at a time'],
  ['Linger', 'linger', 'The reply is whole, but its body is left open'],
]

/** Each press adds a fault to those that the next attempts will meet. */
export class FaultPanel {
  readonly node: HTMLElement
  readonly #recorder: Recorder
  readonly #armed = element('span', { class: 'armed', 'aria-live': 'polite' })
  readonly #disarm: HTMLElement

  constructor(recorder: Recorder) {
    this.#recorder = recorder
    const choices = FAULTS.map(([label, fault, title]) => button(label, () => this.#add(fault), { title }))
    const strikeAtRandom = () => recorder.inject(randomFaults({ rate: 0.3, seed: Date.now() % 2 ** 31 }))
    const random = button('Random', strikeAtRandom, { title: 'A passing fault for 3 requests in 10, until disarmed' })
    this.#disarm = button('Disarm', () => recorder.inject([]))
    this.node = element(
      'details',
      { class: 'faults', part: 'faults', open: '' },
      element('summary', {}, element('strong', {}, 'Inject a fault'), this.#armed),
      element('div', { role: 'group', 'aria-label': 'Faults' }, ...choices, random, this.#disarm),
    )
  }

  /** Says whether it will change by itself. */
  draw(): boolean {
    const { remaining, outageEndsAt } = this.#recorder.recording.injector
    const isDown = Date.now() < outageEndsAt
    const armed = typeof remaining === 'function' ? ['until disarmed'] : remaining.map(nameOf)
    if (isDown) armed.unshift('outage')
    setText(this.#armed, armed.length > 0 ? `Armed: ${armed.join(', ')}` : '')
    // Not `disabled`, which would take the focus from it.
    this.#disarm.setAttribute('aria-disabled', String(armed.length === 0))
    return isDown
  }

  #add(fault: Fault): void {
    const { remaining } = this.#recorder.recording.injector
    this.#recorder.inject([...(typeof remaining === 'function' ? [] : remaining), fault])
  }
}
