import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { LocalAgent } from '../contract/agent.js'
import { AfterInvocationEvent } from '../contract/events.js'

export interface ExtractionTriggerContext {
  agent: LocalAgent
  /** Starts an extraction in the background. */
  fire: () => void
}

/** Says when a store's extraction runs. */
export abstract class ExtractionTrigger extends Unproxied {
  abstract readonly name: string
  /** Called once for each agent and store. Add hooks here that call `fire`. */
  abstract attach(context: ExtractionTriggerContext): void
}

/** Extracts after each invocation. */
export class InvocationTrigger extends ExtractionTrigger {
  readonly name = 'invocation'

  attach({ agent, fire }: ExtractionTriggerContext): void {
    agent.addHook(AfterInvocationEvent, () => fire())
  }
}

export interface IntervalTriggerOptions {
  /** How many invocations there are from one extraction to the next. */
  turns: number
}

/** Extracts after every few invocations, from all of them. */
export class IntervalTrigger extends ExtractionTrigger {
  readonly name = 'interval'
  readonly #turns: number

  constructor(options: IntervalTriggerOptions) {
    super()
    is.checkOptions('IntervalTrigger', options, { turns: is.required(is.positiveInteger) })
    this.#turns = options.turns
  }

  attach({ agent, fire }: ExtractionTriggerContext): void {
    let ended = 0
    agent.addHook(AfterInvocationEvent, () => {
      if (++ended % this.#turns === 0) fire()
    })
  }
}
