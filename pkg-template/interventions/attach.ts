// All that an agent knows of interventions. The rest comes with `InterventionHandler`, so an app with none goes without.
import * as is from '../base/options.js'
import type { HookRegistry } from '../contract/hooks.js'

/** Keys the method with which any handler registers all of an agent's. */
export const REGISTER = Symbol()

interface Handler {
  [REGISTER](handlers: readonly this[], hooks: HookRegistry): void
}

export function attachInterventions<T extends Handler>(handlers: readonly T[], hooks: HookRegistry): void {
  const isHandler: is.Rule = {
    expects: 'an instance of an InterventionHandler subclass',
    accepts: (value) => is.isObject(value) && REGISTER in value,
  }
  is.checkOptions('Agent', { interventions: handlers }, { interventions: is.listOf(isHandler) })
  handlers[0]?.[REGISTER](handlers, hooks)
}
