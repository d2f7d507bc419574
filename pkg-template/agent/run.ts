import { toError } from '../base/errors.js'
import { TextBlock } from '../content/blocks.js'
import { AgentResultEvent, type AgentStreamEvent } from '../contract/events.js'
import type { HookRegistry } from '../contract/hooks.js'
import { raisedOn } from '../contract/raise.js'
import { type AgentResult, CANCELLED_TEXT } from '../contract/result.js'
import type { ModelError } from '../models/errors.js'
import type { ReplyItem } from '../models/reply.js'
import { Task } from '../runtime/task.js'
import { rust } from '../runtime/wasm.js'
import type * as wasm from '../wasm/belay.js'
import { buildEvent, withhold, writableFields } from './events.js'
import type { RunHost } from './host.js'
import { CARRY_ON, type Input } from './input.js'
import { toUpdate } from './model-request.js'
import type { Printer } from './printer.js'

export interface Run {
  host: RunHost
  hooks: HookRegistry
  printer: Printer | undefined
  /** Absent if a cancel came while the agent was starting. */
  input: Input | undefined
  settings: wasm.RunSettings
  /** Releases the agent. It throws only if the invocation has no error of its own. */
  end(failure: Error | undefined): Promise<void>
}

/** The loop's own events come one at a time; a model's and a tool's come in batches, and have no writable fields. */
type RunTask = Task<wasm.DescribedEvent | wasm.Batch, AgentResult>

/** What the loop unwinds with when the consumer has left the stream. */
const LEFT = /* @__PURE__ */ Symbol()

/**
 * Pulls events from the Rust loop, hooks and yields each, and tells the loop what was written to it.
 *
 * `begin` takes the agent's lock at the first pull. It is passed in so that this is the only generator between the loop
 * and the consumer: each further layer would cost every delta several microtasks.
 */
export async function* streamRun(begin: () => Promise<Run>): AsyncGenerator<AgentStreamEvent, AgentResult, undefined> {
  const { host, hooks, printer, input, settings, end } = await begin()
  if (!input) {
    // No hook may run: the guards may not be in place, and a save would replace a session that was never read.
    await end(undefined)
    const result = host.newResult('cancelled', host.history.newMessage('assistant', [new TextBlock(CANCELLED_TEXT)]))
    yield new AgentResultEvent({ agent: host.agent, invocationState: host.invocationState, result })
    return result
  }
  let task: RunTask | undefined
  let yielded: AgentStreamEvent | undefined
  let failure: Error | undefined
  try {
    task = new Task((wake) => rust().startRun(host, settings, input === CARRY_ON ? undefined : input, wake))
    while (true) {
      const { done, value } = await task.next()
      if (done) return value
      const isBatch = Array.isArray(value)
      const { signal } = host.scope
      const { streamed } = host.models
      try {
        let event: AgentStreamEvent | undefined
        for (const item of isBatch ? value : [value]) {
          if (isBatch && streamed && signal.aborted) break
          event = isBatch ? toUpdate(item as ReplyItem, host) : buildEvent(value, host)
          if (host.parts.background?.hides(event)) break
          // The events of an agent that was delegated to have been through its own hooks.
          if (hooks.has(event.constructor) && event.agent === host.agent) {
            await runHooks(event, host, hooks)
            if (raisedOn(event).length > 0) break
          }
          streamed?.note(event)
          if (host.scope.followers.size > 0) showFollowers(event, host)
          printer?.print(event)
          yielded = event
          yield event
          yielded = undefined
        }
        task.answer(isBatch ? undefined : writableFields(event as AgentStreamEvent, host))
      } catch (error) {
        yielded = undefined
        host.stopWork()
        task.fail(error)
      }
    }
  } catch (error) {
    failure = toError(error)
    host.stopWork()
    host.trace.endInvocation(undefined, failure)
    throw error
  } finally {
    try {
      if (task && yielded) await unwind(task, host, hooks, yielded)
    } finally {
      task?.dispose()
      await end(failure)
    }
  }
}

function runHooks(event: AgentStreamEvent, host: RunHost, hooks: HookRegistry): Promise<unknown> {
  return hooks.invokeCallbacks(event, (hook) => host.scope.grace.wait(hook, () => withhold(event)))
}

function showFollowers(event: AgentStreamEvent, { agent, scope: { followers }, models }: RunHost): void {
  const isOwn = event.agent === agent
  // What a delegate spends reaches them by way of its own followers.
  if (isOwn && event.type === 'afterModelCallEvent') {
    // A provider may have counted more than it had streamed when the attempt was cut short.
    const held = (event.error as Partial<ModelError> | undefined)?.retryHints?.usage
    const usage = event.stopData
      ? event.stopData.message.metadata?.usage
      : held
        ? JSON.parse(held)
        : models.streamed?.usage
    if (usage) followers.tell('spend', usage, event.model.modelId)
  }
  followers.tell(isOwn ? 'show' : 'showDelegate', event)
}

/**
 * The consumer has left at the event `last`. The loop starts nothing more, but its closing events still reach their
 * hooks. A run that was cancelled first is let go on to the ending that a cancel has.
 */
async function unwind(task: RunTask, host: RunHost, hooks: HookRegistry, last: AgentStreamEvent): Promise<void> {
  let isEnding = host.scope.grace.hasStarted && host.scope.signal.aborted
  if (isEnding) host.tools.leave()
  else host.stopWork()
  try {
    for (let event: AgentStreamEvent | undefined = last; ; ) {
      if (event?.agent !== host.agent) event = undefined
      if (event?.type === 'afterInvocationEvent' || event?.type === 'agentResultEvent') isEnding = false
      // As on any leaving, a reply that is not in the history yet stays out.
      if (isEnding && event?.type === 'afterModelCallEvent') withhold(event)
      if (isEnding) task.answer(event && writableFields(event, host))
      else task.fail(LEFT)
      const { done, value } = await task.next()
      if (done) return
      event = Array.isArray(value) ? undefined : buildEvent(value, host)
      if (!event) continue
      await runHooks(event, host, hooks).catch((error) => task.fail(error))
      showFollowers(event, host)
    }
  } catch (error) {
    if (error !== LEFT) throw error
  }
}
