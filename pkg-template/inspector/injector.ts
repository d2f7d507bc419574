import * as is from '../base/options.js'
import type { Fetch } from '../models/connection.js'
import { type Fault, type FaultPlan, follow, planRule } from '../testing/faults.js'
import { inflict } from '../testing/flaky-fetch.js'

/** One plan of faults, as far as it has been followed. */
export class Injector {
  /** What is left of the plan. */
  readonly remaining: Fault[] | Exclude<FaultPlan, readonly Fault[]>
  /** When the outage that has begun ends, by `Date.now()`. */
  outageEndsAt = 0
  readonly #faultFor: ReturnType<typeof follow>

  constructor(faults: FaultPlan) {
    is.checkOptions('inject', { faults }, { faults: is.required(planRule()) })
    const plan = typeof faults === 'function' ? faults : [...faults]
    this.remaining = plan
    this.#faultFor = follow((request) => {
      const fault = typeof plan === 'function' ? plan(request) : plan.shift()
      if (is.isObject(fault) && 'outageMs' in fault) this.outageEndsAt = Date.now() + fault.outageMs
      return fault
    }, 'inject')
  }

  /** Nothing unless a fault is due: a model that is given a `fetch` is not diagnosed, and sends its body another way. */
  fetch(own: Fetch | undefined, url: string, onStrike: (fault: string) => void): Fetch | undefined {
    let due = this.#faultFor(url)
    if (due === 'ok') return undefined
    return (url, init) => {
      // An attempt can make several requests.
      const fault = due
      due = 'ok'
      if (fault !== 'ok') onStrike(Date.now() < this.outageEndsAt ? 'outage' : nameOf(fault))
      return inflict(fault, () => (own ?? fetch)(url, init), init.signal ?? undefined)
    }
  }
}

export function nameOf(fault: Fault): string {
  if (typeof fault !== 'object') return String(fault)
  if ('type' in fault) return fault.type
  return 'status' in fault ? String(fault.status) : 'outage'
}
