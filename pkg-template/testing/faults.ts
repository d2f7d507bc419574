// What can go wrong with a request, and which request it goes wrong with.
import * as is from '../base/options.js'

const IN_MID_REPLY = ['drop', 'cut', 'corrupt', 'streamError', 'stall'] as const
const OTHERS = ['ok', 'reset', 'hang', 'trickle', 'linger', 'html', 'overflow'] as const

export type MidReplyFault = (typeof IN_MID_REPLY)[number]

/**
 * What happens to one request.
 *
 * - `ok`: nothing.
 * - `reset`, `hang`: `fetch` fails, or never answers.
 * - `drop`, `cut`, `corrupt`, `streamError`, `stall`: just before its end, the reply breaks, closes cleanly, is damaged,
 *   reports an error, or goes silent.
 * - `trickle`, `linger`: the reply is whole, but comes a byte at a time, or its body is left open.
 * - `html`, `overflow`: the answer is a web page, or that the input is too long.
 * - A number: an HTTP error with that status.
 */
export type Fault =
  | MidReplyFault
  | (typeof OTHERS)[number]
  | number
  | {
      type: MidReplyFault
      /** Strikes once so many of the provider's events have passed, if that is before the reply's end. */
      afterEvents: number
    }
  | {
      status: number
      /** The delay that the server asks for. */
      retryAfterMs: number
    }
  | {
      /** `fetch` fails for this long. Requests in that time take no turn in the plan. */
      outageMs: number
    }

/** One fault for each request in turn, after which all is well; or a function that picks one. `index` counts from 0. */
export type FaultPlan = readonly Fault[] | ((request: { index: number; url: string }) => Fault | undefined)

export interface RandomFaultsOptions {
  /** The share of requests to strike, from 0 to 1. The default is 0.2. */
  rate?: number
  /** The same seed gives the same faults. The default is 0. */
  seed?: number
  /** The faults to choose from. The default is those that an agent with default settings gets over within seconds. */
  faults?: readonly Fault[]
}

function faultRule(): is.Rule {
  const status: is.Rule = {
    expects: 'a status from 400 to 599',
    accepts: (value) => Number.isInteger(value) && Number(value) >= 400 && Number(value) < 600,
  }
  const keyedBy = (key: string, rules: Record<string, is.Rule>): is.Rule => ({
    ...is.shape(rules, Object.keys(rules)),
    expects: `{ ${Object.keys(rules).join(', ')} }`,
    accepts: (value) => is.isObject(value) && key in value,
  })
  return is.either(
    is.oneOf(...OTHERS, ...IN_MID_REPLY),
    status,
    keyedBy('type', { type: is.oneOf(...IN_MID_REPLY), afterEvents: is.count }),
    keyedBy('status', { status, retryAfterMs: is.count }),
    keyedBy('outageMs', { outageMs: is.nonNegative }),
  )
}

export function planRule(): is.Rule {
  return is.either(is.listOf(faultRule()), is.function)
}

/** Gives each request its fault. */
export function follow(plan: FaultPlan, owner: string): (url: string) => Exclude<Fault, { outageMs: number }> {
  const listed = typeof plan === 'function' ? [] : [...plan]
  let index = 0
  let downUntil = 0
  return (url) => {
    if (Date.now() < downUntil) return 'reset'
    const fault = (typeof plan === 'function' ? plan({ index: index++, url }) : listed.shift()) ?? 'ok'
    is.checkOptions(owner, { 'faults()': fault }, { 'faults()': faultRule() })
    if (typeof fault !== 'object' || !('outageMs' in fault)) return fault
    downUntil = Date.now() + fault.outageMs
    return 'reset'
  }
}

/** A plan that strikes requests at random, and in the same way each time that it is used. */
export function randomFaults(options: RandomFaultsOptions = {}): FaultPlan {
  is.checkOptions('randomFaults', options, {
    rate: { expects: 'a number from 0 to 1', accepts: (rate) => is.nonNegative.accepts(rate) && Number(rate) <= 1 },
    seed: is.count,
    faults: {
      ...is.listOf(faultRule()),
      expects: 'an array of one fault or more',
      accepts: (list) => Array.isArray(list) && list.length > 0,
    },
  })
  const { rate = 0.2, seed = 0 } = options
  const faults = [...(options.faults ?? ['reset', 'drop', 'cut', 'corrupt', 'streamError', 'trickle', 500, 503])]
  return ({ index }) => {
    const draw = scramble(scramble(seed) + index) / 2 ** 32
    return draw < rate ? faults[Math.floor((draw / rate) * faults.length)] : undefined
  }
}

/** Maps integers that are close together to 32-bit ones that look unrelated. */
function scramble(integer: number): number {
  let bits = integer + 0x9e3779b9
  for (const factor of [0x85ebca6b, 0xc2b2ae35]) bits = Math.imul(bits ^ (bits >>> 16), factor)
  return (bits ^ (bits >>> 16)) >>> 0
}
