import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { InterruptError } from '../state/interrupt.js'
import { HookableEvent } from './event-base.js'
import { raisedOn } from './raise.js'

export type HookableEventConstructor<T extends HookableEvent = HookableEvent> = new (...args: never[]) => T

/** A hook. The agent waits for it, and fails the invocation if it throws. */
export type HookCallback<T extends HookableEvent> = (event: T) => void | Promise<void>

export interface HookCallbackOptions {
  /** Lower orders run first. The default is 0; see `HookOrder`. */
  order?: number
}

/** Removes the hook. */
export type HookCleanup = () => void

/** The orders at which Belay's own hooks run, for placing yours around them. */
export const HookOrder = {
  SDK_FIRST: -100,
  INTERVENTION_OUTPUT: -90,
  DEFAULT: 0,
  MODEL_ROUTING: 50,
  INTERVENTION_INPUT: 90,
  SDK_LAST: 100,
} as const

interface Hook {
  callback: HookCallback<never>
  order: number
}

/** The hooks of one agent. An event reaches only the hooks for its exact class. */
export class HookRegistry extends Unproxied {
  // Each list is in the order of adding, and is replaced rather than changed, so a hook may add or remove hooks.
  readonly #hooks = new Map<unknown, readonly Hook[]>()

  addCallback<T extends HookableEvent>(
    eventType: HookableEventConstructor<T>,
    callback: HookCallback<T>,
    options?: HookCallbackOptions,
  ): HookCleanup {
    if (!(eventType?.prototype instanceof HookableEvent)) {
      const got = is.describe(eventType)
      throw new TypeError(`addHook: expected one of Belay's event classes, such as BeforeToolCallEvent, but got ${got}`)
    }
    if (typeof callback !== 'function') {
      throw new TypeError(`addHook: the callback must be a function, but got ${is.describe(callback)}`)
    }
    is.checkOptions('addHook', options, {
      order: { expects: 'a number', accepts: (order) => typeof order === 'number' && !Number.isNaN(order) },
    })

    const hook = { callback, order: options?.order ?? HookOrder.DEFAULT }
    this.#hooks.set(eventType, [...this.#hooksFor(eventType), hook])
    return () => {
      const others = this.#hooksFor(eventType).filter((other) => other !== hook)
      if (others.length > 0) this.#hooks.set(eventType, others)
      else this.#hooks.delete(eventType)
    }
  }

  /**
   * Runs the event's hooks one at a time, and returns the event. After an interrupt the rest still run, and may ask too.
   * `wait` stands between each hook's promise and the next hook.
   */
  async invokeCallbacks<T extends HookableEvent>(event: T, wait?: (hook: Promise<void>) => Promise<void>): Promise<T> {
    const hooks = [...this.#hooksFor(event.constructor)]
    if (event._shouldReverseCallbacks()) hooks.reverse()
    hooks.sort((first, second) => first.order - second.order)
    for (const { callback } of hooks) {
      try {
        const running = callback(event as never)
        await (running && wait ? wait(running) : running)
      } catch (thrown) {
        if (!(thrown instanceof InterruptError && raisedOn(event).length > 0)) throw thrown
      }
    }
    return event
  }

  /** @internal Lets the loop skip an `await` for each event that nobody hooks. */
  has(eventClass: unknown): boolean {
    return this.#hooks.has(eventClass)
  }

  #hooksFor(eventClass: unknown): readonly Hook[] {
    return this.#hooks.get(eventClass) ?? []
  }
}
