import type { Step } from '../types.js'
import { Details } from './details.js'
import { element, setChildren, setText } from './dom.js'
import { duration, tokens } from './format.js'

/** One step of the timeline, and those that it holds. Its details are drawn only while they are open. */
export class Row {
  readonly node: HTMLElement
  readonly #step: Step
  readonly #depth: number
  readonly #note = element('span', { class: 'note' })
  readonly #fault = element('span', { class: 'fault' })
  readonly #tokens = element('span', { class: 'tokens' })
  readonly #time = element('span', { class: 'time' })
  readonly #bar = element('span', { class: 'bar' })
  readonly #summary: HTMLElement
  readonly #disclosure: HTMLDetailsElement
  readonly #dropped = element('li', { class: 'dropped' })
  readonly #list = element('ol', {})
  #rows = new Map<Step, Row>()
  #details: Details | undefined
  #drawn = ''

  constructor(step: Step, depth = 0) {
    this.#step = step
    this.#depth = depth
    const label = element('span', { class: 'label' }, element('strong', {}, step.name), this.#note, this.#fault)
    this.#summary = element('summary', { 'data-kind': step.kind }, label, this.#tokens, this.#time, this.#bar)
    this.#disclosure = element('details', {}, this.#summary)
    this.#disclosure.style.setProperty('--depth', String(depth))
    this.#disclosure.addEventListener('toggle', () => this.#drawDetails())
    this.node = element('li', {}, this.#disclosure)
  }

  /** `now` is the time on the run's clock. */
  draw(now: number): void {
    const { startMs, endMs = now, outcome, note, usage, facts, steps, dropped } = this.#step
    const state = [endMs, outcome, note, usage?.totalTokens, facts.fault, facts.diagnosis].join()
    if (state !== this.#drawn) {
      this.#drawn = state
      this.#summary.dataset.outcome = outcome
      setText(this.#note, [note || (outcome === 'running' && outcome), facts.diagnosis].filter(Boolean).join(': '))
      setText(this.#fault, facts.fault ? `injected: ${facts.fault}` : '')
      setText(this.#tokens, usage?.totalTokens ? tokens(usage) : '')
      setText(this.#time, duration(endMs - startMs))
      this.#bar.style.setProperty('--start', String(startMs))
      this.#bar.style.setProperty('--end', String(endMs))
    }
    this.#drawDetails()
    if (steps.length === 0 && !dropped) return

    this.#rows = new Map(steps.map((step) => [step, this.#rows.get(step) ?? new Row(step, this.#depth + 1)]))
    const rows = [...this.#rows.values()]
    for (const row of rows) row.draw(now)
    if (dropped) setText(this.#dropped, `Earlier steps dropped to save memory: ${dropped}`)
    setChildren(this.#list, [...(dropped ? [this.#dropped] : []), ...rows.map(({ node }) => node)])
    if (!this.#list.parentNode) this.node.append(this.#list)
  }

  #drawDetails(): void {
    if (this.#disclosure.open) {
      this.#details ??= new Details()
      if (!this.#details.node.parentNode) this.#disclosure.append(this.#details.node)
      this.#details.draw(this.#step)
    } else {
      this.#details?.node.remove()
      this.#details = undefined
    }
  }
}
