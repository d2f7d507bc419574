// Takes answers to interrupts, with the edits and reasons that they carry.

import { copyJson, definedFields, isSameJson } from '../content/json.js'
import { markCall } from '../content/marks.js'
import { rust } from '../runtime/wasm.js'
import { askedCall, type Held, interruptsOf, raiserOf } from './asked-call.js'
import type { Interrupt, InterruptResponse } from './interrupt.js'
import { callIds } from './tool-turn.js'

/** All of them or none. */
export function takeAnswers(responses: InterruptResponse[], held: Held): void {
  const answers = responses.flatMap(({ interruptId, response: given, input, reason }) => {
    const interrupt = held.interrupts.get(interruptId)
    const response = copyJson(given, 'the response to an interrupt')
    const answer = copyJson(definedFields({ input, reason: reason || undefined }, 'input', 'reason')) as object
    const isAnswered = interrupt?.response !== undefined
    const earlier = isAnswered ? JSON.stringify([interrupt.response, interrupt.belay?.answer ?? {}]) : undefined
    const objection = rust().checkAnswer(JSON.stringify([response, answer]), !!interrupt, earlier)
    const place = `interrupt_id=<${interruptId}> |`
    if (objection || !interrupt) throw new Error(`${place} ${objection}`)
    if (reason && typeof reason !== 'string') throw new TypeError(`${place} "reason" must be a string`)
    if (input !== undefined && (response === false || !askedCall(interrupt, held))) {
      throw new TypeError(`${place} "input" goes only with the approval of one tool call`)
    }
    return isAnswered ? [] : { interrupt, response, answer }
  })
  for (const { interrupt, response, answer } of answers) {
    interrupt.response = response
    if (Object.keys(answer).length > 0) interrupt.belay = { ...interrupt.belay, answer }
  }
  for (const { interrupt } of answers) applyAnswer(interrupt, held)
}

/** Writes an answer's edit and reason into the held reply, so that they are stored and carried on with it. */
function applyAnswer(interrupt: Interrupt, held: Held): void {
  const { input, reason } = interrupt.belay?.answer ?? {}
  const { turn, interrupts } = held
  const raiser = raiserOf(interrupt, held)
  const asked = askedCall(interrupt, held)
  // A child applies its own, once it is handed the answer.
  if (!turn || !interrupts.has(interrupt.id) || (raiser && (!asked || asked.via))) return
  if (reason) {
    const ids = raiser ? [raiser.toolUseId] : callIds(turn.message).filter((_, n) => turn.calls[n]?.state !== 'done')
    for (const id of ids) markCall(turn.message, id, { reason })
  }
  if (!raiser || !asked || input === undefined || isSameJson(input, asked.input)) return
  Object.assign(raiser, { input: copyJson(input) })
  markCall(turn.message, raiser.toolUseId, { edited: true })
  // What else was agreed to was another call, so it is asked again.
  for (const { id, response, belay } of interruptsOf(raiser.toolUseId, held)) {
    if (response !== false && !isSameJson(belay?.answer?.input ?? null, input)) interrupts.delete(id)
  }
}
