// One call that the browser's agent makes of a tool.
//
// The agent may be busy, or paused on questions of its own, and the call is no part of its conversation. So a stand-in
// runs it as a tool turn, with the agent's hooks and middleware. The one loop then rules on guards and approvals as ever.

import { Agent } from '../agent/agent.js'
import { anySignal, unlessAborted } from '../base/abort.js'
import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import { randomUuid } from '../base/uuid.js'
import { ToolUseBlock } from '../content/blocks.js'
import type { JSONValue } from '../content/json.js'
import { Message } from '../content/message.js'
import type { HookableEvent } from '../contract/event-base.js'
import {
  AfterToolCallEvent,
  AfterToolsEvent,
  BeforeToolCallEvent,
  BeforeToolsEvent,
  ToolResultEvent,
  ToolStreamUpdateEvent,
} from '../contract/events.js'
import { ExecuteToolStage } from '../contract/stages.js'
import type { Interrupt, InterruptResponseContentData } from '../state/interrupt.js'
import { noteApproval } from '../tools/approval.js'
import { checkInput } from '../tools/edits.js'
import { failure, forBrowser } from './results.js'

export type Ask = (interrupt: Interrupt, options: { signal: AbortSignal }) => JSONValue | Promise<JSONValue>

interface Call {
  name: string
  input: unknown
  ask: Ask | undefined
  /** It ends a call that has not started. One that has is let finish. */
  withdrawn: AbortSignal
  cancelSignal: AbortSignal | undefined
}

const TOOL_EVENTS = [
  BeforeToolsEvent,
  BeforeToolCallEvent,
  ToolStreamUpdateEvent,
  AfterToolCallEvent,
  ToolResultEvent,
  AfterToolsEvent,
]

/** What hooks and tools find on the stand-in that is the agent's own. */
const SHARED = ['appState', 'toolRegistry', 'sandbox', 'storage', 'sessionId'] as const

const WITHDRAWN = 'The page has withdrawn it.'

/** Never rejects, since Chromium would drop the error's message. */
export async function callGuarded(agent: Agent, call: Call): Promise<object> {
  const { name, input, ask, withdrawn, cancelSignal } = call
  let hasStarted = false
  const stopped = (why: string) =>
    failure(`The tool ${hasStarted ? 'started, and may have had its effect' : 'did not run'}. ${why}`)

  const tool = agent.toolRegistry.get(name)
  if (!tool) return stopped(WITHDRAWN)
  try {
    await checkInput(tool, name, input)
  } catch (error) {
    return stopped(toError(error).message)
  }

  const unwanted = anySignal(withdrawn, cancelSignal)
  try {
    const standIn = standInFor(agent, withdrawn, () => {
      hasStarted = true
    })
    const toolUse = new ToolUseBlock({ name, toolUseId: `webmcp_${randomUuid()}`, input: input as JSONValue })
    standIn.runScope.checkpoint.hold({ message: new Message({ role: 'assistant', content: [toolUse] }), calls: [] })
    const options = cancelSignal && { cancelSignal }
    let { interrupts } = await standIn.resume(options)
    while (interrupts) {
      if (!ask) return stopped("It needs a person's approval, which this page does not ask for.")
      const answers = await answersTo(interrupts, ask, unwanted)
      interrupts = (await standIn.invoke(answers, options)).interrupts
    }
    const result = standIn.messages.flatMap(({ content }) => content).find((block) => block.type === 'toolResultBlock')
    return result ? forBrowser(result) : stopped('The call was cancelled.')
  } catch (error) {
    if (unwanted.aborted) return stopped(withdrawn.aborted ? WITHDRAWN : 'The call was cancelled.')
    // What a guard throws is for the page's developer, and not for a stranger's model.
    logger.warn(`tool=<${name}>, error=<${error}> | a call from the browser's agent failed`)
    return stopped("One of the page's checks failed.")
  }
}

function standInFor(agent: Agent, withdrawn: AbortSignal, onStart: () => void): Agent {
  // The model is for guards that ask it. The turn ends the run, so the loop never does.
  const standIn = new Agent({ id: agent.id, name: agent.name, model: agent.model })
  for (const key of SHARED) Object.defineProperty(standIn, key, { get: () => agent[key] })
  const { hooks, middleware } = agent.lent
  for (const type of TOOL_EVENTS) {
    standIn.addHook<HookableEvent>(type, async (event) => void (await hooks.invokeCallbacks(event)))
  }
  standIn.addHook(BeforeToolCallEvent, (event) => {
    if (withdrawn.aborted) event.cancel ||= `The tool did not run. ${WITHDRAWN}`
    // The agent's last hook has seen to `needsApproval`, so the stand-in's own need not.
    noteApproval(event)
  })
  standIn.addHook(AfterToolsEvent, (event) => {
    event.endTurn = true
  })
  standIn.addMiddleware(ExecuteToolStage, (context, next) =>
    middleware.around(ExecuteToolStage, (inner) => {
      onStart()
      return next(inner)
    })(context),
  )
  return standIn
}

async function answersTo(
  interrupts: Interrupt[],
  ask: Ask,
  signal: AbortSignal,
): Promise<InterruptResponseContentData[]> {
  const answers: InterruptResponseContentData[] = []
  for (const interrupt of interrupts) {
    signal.throwIfAborted()
    // An `ask` that gives nothing has not approved.
    const response = (await unlessAborted(ask(interrupt, { signal }), signal)) ?? false
    answers.push({ interruptResponse: { interruptId: interrupt.id, response } })
  }
  return answers
}
