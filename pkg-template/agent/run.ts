import { toError } from '../errors.js'
import type { AgentStreamEvent } from '../hooks/events.js'
import type { HookRegistry } from '../hooks/registry.js'
import { raisedOn } from '../interrupts/raise.js'
import type { ReplyItem } from '../models/reply.js'
import { Task } from '../runtime/task.js'
import { rust } from '../runtime/wasm.js'
import { toUpdate } from './attempt.js'
import { buildEvent, type DescribedEvent, writableFields } from './events.js'
import type { RunHost } from './host.js'
import type { Input } from './input.js'
import type { Printer } from './printer.js'
import type { AgentResult } from './result.js'
import type { InvokeOptions } from './types.js'

export interface Run {
  host: RunHost
  hooks: HookRegistry
  printer: Printer | undefined
  input: Input
  settings: { limits: InvokeOptions['limits']; retriesRepairs: boolean; wantsOutput: boolean; isDurable: boolean }
  /** Releases the agent. It throws only if the run has no error of its own. */
  end(hasFailed: boolean): Promise<void>
}

/** The loop's own events come one at a time; a model's and a tool's come in batches, and have no writable fields. */
type RunTask = Task<DescribedEvent | (ReplyItem | AgentStreamEvent)[], AgentResult>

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
  let task: RunTask | undefined
  let isAtYield = false
  let hasFailed = false
  try {
    task = new Task((wake) => rust().startRun(host, settings, input, wake))
    while (true) {
      const { done, value } = await task.next()
      if (done) return value
      const isBatch = Array.isArray(value)
      const { signal, streamed } = host
      try {
        let event: AgentStreamEvent | undefined
        for (const item of isBatch ? value : [value]) {
          if (isBatch && streamed && signal.aborted) break
          event = isBatch ? toUpdate(item as ReplyItem, host) : buildEvent(value, host)
          // The events of an agent that was delegated to have been through its own hooks.
          if (hooks.has(event.constructor) && event.agent === host.agent) {
            await hooks.invokeCallbacks(event)
            if (raisedOn(event).length > 0) break
          }
          streamed?.note(event)
          printer?.print(event)
          isAtYield = true
          yield event
          isAtYield = false
        }
        task.answer(isBatch ? undefined : writableFields(event as AgentStreamEvent, host))
      } catch (error) {
        isAtYield = false
        host.stopWork()
        task.fail(error)
      }
    }
  } catch (error) {
    hasFailed = true
    host.stopWork()
    host.trace.endInvocation(undefined, toError(error))
    throw error
  } finally {
    try {
      if (task && isAtYield) await unwind(task, host, hooks)
    } finally {
      task?.dispose()
      await end(hasFailed)
    }
  }
}

/** The consumer has left. The loop starts nothing more, but its closing events still reach their hooks. */
async function unwind(task: RunTask, host: RunHost, hooks: HookRegistry): Promise<void> {
  host.stopWork()
  try {
    while (true) {
      task.fail(LEFT)
      const { done, value } = await task.next()
      if (done) return
      if (!Array.isArray(value)) await hooks.invokeCallbacks(buildEvent(value, host)).catch((error) => task.fail(error))
    }
  } catch (error) {
    if (error !== LEFT) throw error
  }
}
