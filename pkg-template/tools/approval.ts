// A tool's `needsApproval`, and what is known of a call's refusal or approval while its hooks run.

import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import { copyJson, type JSONValue } from '../content/json.js'
import type { BeforeToolCallEvent } from '../contract/events.js'
import { raisedOn } from '../contract/raise.js'
import type { Tool } from '../contract/tool.js'
import { rust } from '../runtime/wasm.js'
import { askedCall, isSameCall } from '../state/asked-call.js'
import type { AskedCall, Interrupt } from '../state/interrupt.js'
import { scopeOf } from '../state/scope.js'

const NAME = 'needsApproval'

/** The events that a guard cancelled, or on which a person said no. */
export const refusals = /* @__PURE__ */ new WeakSet<object>()

/** The call that a person approved at a guard's asking. */
const approvals = /* @__PURE__ */ new WeakMap<object, AskedCall>()

export function noteApproval(event: BeforeToolCallEvent): void {
  approvals.set(event, copyJson(callToRun(event)) as unknown as AskedCall)
}

/** A hook may have chosen the tool, whatever the name says. */
export function callToRun({ selectedTool, toolUse }: BeforeToolCallEvent): AskedCall {
  return { name: selectedTool?.name ?? toolUse.name, input: toolUse.input }
}

/** The default reading of a response. */
export function approves(response: JSONValue | undefined): boolean {
  return rust().responseApproves(JSON.stringify(response ?? null))
}

/** The last hook of each call, so that nobody is asked about a call that a guard then denies or changes. */
export function askIfNeeded(event: BeforeToolCallEvent): Promise<void> | undefined {
  const { agent, selectedTool, toolUse, tool: listed } = event
  const tool = selectedTool ?? (toolUse.name === listed?.name ? listed : agent.toolRegistry.get(toolUse.name))
  // The tool may have gone since a person was asked, or been replaced by one that does not ask. Their no still holds.
  if (!(tool?.asksFirst || questionOf(event)) || event.cancel || raisedOn(event).length > 0) return undefined
  const approved = approvals.get(event)
  return approved && isSameCall(approved, callToRun(event)) ? undefined : ask(event, tool)
}

/** Hooks run again after a pause, and a yes holds only for the call that the person saw or wrote. */
export function dropYesToOtherCall(asked: Interrupt, event: BeforeToolCallEvent): void {
  const { checkpoint } = scopeOf(event.agent)
  const shown = { ...askedCall(asked, checkpoint), ...asked.belay?.answer } as AskedCall
  if (approves(asked.response) && !isSameCall(shown, callToRun(event))) checkpoint.interrupts.delete(asked.id)
}

function questionOf({ agent, askedId }: BeforeToolCallEvent): Interrupt | undefined {
  return scopeOf(agent).checkpoint.interrupts.get(`hook:beforeToolCall:${askedId}:${NAME}`)
}

async function ask(event: BeforeToolCallEvent, tool: Tool | undefined): Promise<void> {
  const call = callToRun(event)
  const asked = questionOf(event)
  // A call that was put to a person is theirs to decide.
  if (asked) dropYesToOtherCall(asked, event)
  else if (tool) {
    let input: unknown = copyJson(call.input)
    try {
      if (tool.parseInput) input = await tool.parseInput(input)
    } catch (error) {
      // Not left to the tool, since an async schema may pass it the second time.
      event.cancel = `Error: ${toError(error).message}`
      return
    }
    try {
      if (typeof tool.asksFirst === 'function' && (await tool.asksFirst(input as never)) === false) return
    } catch (error) {
      logger.warn(`tool=<${tool.name}>, error=<${error}> | ${NAME} threw, so a person is asked`)
    }
  }
  if (approves(event.interrupt({ name: NAME, reason: `Approve "${call.name}"?` }))) return
  event.cancel = 'DENIED: The user did not approve this call.'
  refusals.add(event)
}
