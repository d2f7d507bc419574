// Asks the handlers and carries out Rust's rulings on their answers.

import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import { mark } from '../content/marks.js'
import { Message } from '../content/message.js'
import {
  AfterModelCallEvent,
  AfterToolCallEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  BeforeToolCallEvent,
} from '../contract/events.js'
import { HookOrder, type HookRegistry } from '../contract/hooks.js'
import { rust } from '../runtime/wasm.js'
import { InterruptError } from '../state/interrupt.js'
import { approves, noteApproval, refusals } from '../tools/approval.js'
import type * as wasm from '../wasm/belay.js'
import { interventionsPart } from '../wasm/parts/interventions.js'
import type { Confirm, InterventionAction, LifecycleEvent } from './actions.js'

type Stage = 'beforeInvocation' | 'beforeModelCall' | 'afterModelCall' | 'beforeToolCall' | 'afterToolCall'

type Handler = { name: string; onError: wasm.OnError } & Record<
  Stage,
  (event: never) => InterventionAction | Promise<InterventionAction>
>

/** A handler guards the stages for which its method is not that of `stock`. */
export function registerInterventions(handlers: readonly Handler[], stock: Handler, hooks: HookRegistry): void {
  checkHandlers(handlers)
  // Guards see input after ordinary hooks have changed it, and output before they do.
  const stages = [
    ['beforeInvocation', BeforeInvocationEvent, HookOrder.INTERVENTION_INPUT],
    ['beforeModelCall', BeforeModelCallEvent, HookOrder.INTERVENTION_INPUT],
    ['afterModelCall', AfterModelCallEvent, HookOrder.INTERVENTION_OUTPUT],
    ['beforeToolCall', BeforeToolCallEvent, HookOrder.INTERVENTION_INPUT],
    ['afterToolCall', AfterToolCallEvent, HookOrder.INTERVENTION_OUTPUT],
  ] as const
  const idle = new Set(handlers)
  for (const [stage, eventClass, order] of stages) {
    const active = handlers.filter((handler) => handler[stage] !== stock[stage])
    for (const handler of active) idle.delete(handler)
    if (active.length > 0)
      hooks.addCallback<LifecycleEvent>(eventClass, (event) => askAll(active, stage, event), { order })
  }
  for (const { name } of idle) {
    logger.warn(`handler=<${name}> | guards nothing: it overrides none of ${stages.map(([stage]) => stage).join(', ')}`)
  }
}

function checkHandlers(handlers: readonly Handler[]): void {
  const rules = { name: is.required(is.text), onError: is.oneOf('throw', 'deny', 'proceed') }
  const names = new Set<string>()
  for (const { name, onError } of handlers) {
    is.checkOptions('InterventionHandler', { name, onError }, rules)
    if (names.has(name)) throw new Error(`Duplicate intervention handler name: '${name}'`)
    names.add(name)
  }
}

async function askAll(handlers: Handler[], stage: Stage, event: LifecycleEvent): Promise<void> {
  const guidance: string[] = []
  const { cancelSignal } = event.agent
  for (const handler of handlers) {
    const { fail, warn, collect, cancel } = await ask(handler, stage, event)
    // The run has ended without this answer, which must not reach the next one.
    if (event.agent.cancelSignal !== cancelSignal) return
    if (fail) throw new TypeError(fail)
    if (warn) logger.warn(warn)
    if (collect) guidance.push(collect)
    if (cancel) {
      refusals.add(Object.assign(event, { cancel }))
      return
    }
  }
  if (guidance.length === 0) return

  const { cancel, tell, retry } = rust(interventionsPart).deliverGuidance(stage, JSON.stringify(guidance))
  if (cancel) Object.assign(event, { cancel })
  if (tell) event.agent.messages.push(guidanceMessage(tell))
  if (retry) Object.assign(event, { retry })
}

function guidanceMessage(text: string): Message {
  return mark(new Message({ role: 'user', content: [new TextBlock(text)] }), { kind: 'guidance' })
}

async function ask(handler: Handler, stage: Stage, event: LifecycleEvent): Promise<wasm.InterventionEffects> {
  const rule = (kind: wasm.HandlerOutcomeKind, text: string) =>
    rust(interventionsPart).ruleOnIntervention(stage, handler.name, handler.onError ?? 'throw', kind, text)
  let action: InterventionAction
  let ruling: wasm.InterventionEffects
  try {
    action = await handler[stage](event as never)
    ruling = rule(...flatten(action))
    if (ruling.apply && action.type === 'transform') await action.apply(event)
  } catch (error) {
    if (error instanceof InterruptError) throw error
    ruling = rule('threw', toError(error).message)
    if (ruling.rethrow) throw error
    return ruling
  }
  if (!ruling.ask) return ruling
  // Outside the `try`: once approval is wanted, no `onError` may turn a failure to get it into a yes.
  const isApproved = await confirm(action as Confirm, handler.name, event as BeforeToolCallEvent)
  if (isApproved) noteApproval(event as BeforeToolCallEvent)
  return rule(isApproved ? 'approved' : 'refused', (action as Confirm).prompt)
}

async function confirm(
  { prompt, response: given, evaluate }: Confirm,
  name: string,
  event: BeforeToolCallEvent,
): Promise<boolean> {
  const response = event.interrupt({ name, reason: prompt, ...(given !== undefined && { response: given }) })
  const verdict: unknown = evaluate ? evaluate(response) : approves(response)
  // Awaited, since the promise of an async function is truthy whatever it says.
  return Boolean(await verdict)
}

/** An answer as two strings for Rust: its kind, and the text that goes with it. */
function flatten(action: InterventionAction | undefined): [kind: wasm.HandlerOutcomeKind, text: string] {
  switch (action?.type) {
    case 'proceed':
      return [action.type, '']
    case 'confirm':
      return typeof action.prompt === 'string' ? [action.type, ''] : ['invalid', 'a confirm with no prompt']
    case 'transform':
      return typeof action.apply === 'function' ? [action.type, ''] : ['invalid', 'a transform with no function']
    case 'deny':
      return [action.type, String(action.reason ?? '')]
    case 'guide':
      return [action.type, String(action.feedback ?? '')]
    default: {
      const type: unknown = (action as { type?: unknown } | undefined)?.type
      return ['invalid', type === undefined ? is.describe(action) : `an action of type ${is.describe(type)}`]
    }
  }
}
