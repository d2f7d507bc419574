import * as is from '../base/options.js'
import { copyJson } from '../content/json.js'
import { Interrupt, InterruptError, type InterruptParams, type InterruptSource } from '../state/interrupt.js'
import { scopeOf } from '../state/scope.js'
import type { LocalAgent } from './agent.js'

/** Gives the answer if there is one, and otherwise throws to pause. The id is `place` and the name. */
export function raise<T>(agent: LocalAgent, source: InterruptSource, place: string, params: InterruptParams): T {
  return interruptOrAnswer((id) => scopeOf(agent).checkpoint.interrupts.get(id)?.response, source, place, params)
}

/** As `raise`, for code that has the answers and not the agent. */
export function interruptOrAnswer<T>(
  answerTo: (id: string) => unknown,
  source: InterruptSource,
  place: string,
  params: InterruptParams,
): T {
  is.checkOptions('interrupt', params ?? {}, { name: is.required(is.text), reason: is.json, response: is.anything })
  const { name, reason, response } = params
  const id = `${source}:${place}:${name}`
  // Not `??`: null is an answer.
  for (const answer of [answerTo(id), response]) {
    if (answer !== undefined) return answer as T
  }
  throw new InterruptError([
    new Interrupt({ id, name, source, ...(reason !== undefined && { reason: copyJson(reason) }) }),
  ])
}

const raisedByEvent = /* @__PURE__ */ new WeakMap<object, Interrupt[]>()

/** As `raise`, but the event remembers it, so that a hook which swallows the throw still cannot let the tool run. */
export function raiseOn<T>(event: { agent: LocalAgent }, place: string, params: InterruptParams): T {
  try {
    return raise(event.agent, 'hook', place, params)
  } catch (thrown) {
    if (!(thrown instanceof InterruptError)) throw thrown
    const earlier = raisedOn(event)
    raisedByEvent.set(event, [...earlier, ...thrown.interrupts])
    if (!earlier.some(({ name }) => name === params.name)) throw thrown
    throw new Error(`Two hooks raised an interrupt named '${params.name}', so one answer would pass both. Rename one.`)
  }
}

export function raisedOn(event: object): Interrupt[] {
  return raisedByEvent.get(event) ?? []
}
