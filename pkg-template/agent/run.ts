import type { Message } from '../content/index.js'
import type { AgentStreamEvent } from '../hooks/events.js'
import type { HookRegistry } from '../hooks/registry.js'
import type { ReplyItem } from '../models/reply.js'
import { Task } from '../runtime/task.js'
import { rust } from '../runtime/wasm.js'
import { buildEvent, buildUpdate, type DescribedEvent, writableFields } from './events.js'
import type { RunHost } from './host.js'
import type { Printer } from './printer.js'
import type { AgentResult } from './result.js'
import type { InvokeOptions } from './types.js'

export interface Run {
  host: RunHost
  hooks: HookRegistry
  printer: Printer | undefined
  input: Message[]
  settings: { limits: InvokeOptions['limits']; retriesRepairs: boolean }
}

type RunTask = Task<DescribedEvent | ReplyItem[], AgentResult>

/** What the loop unwinds with when the consumer has left the stream. */
const LEFT = /* @__PURE__ */ Symbol()

/**
 * Pulls events from the Rust loop, hooks and yields each, and tells the loop what was written to it.
 *
 * `begin` takes the agent's lock at the first pull, and `end` releases it. They are passed in so that this is the only
 * generator between the loop and the consumer: each further layer would cost every delta several microtasks.
 */
export async function* streamRun(
  begin: () => Promise<Run>,
  end: () => void,
): AsyncGenerator<AgentStreamEvent, AgentResult, undefined> {
  const { host, hooks, printer, input, settings } = await begin()
  let task: RunTask | undefined
  let isAtYield = false
  try {
    task = new Task((wake) => rust().startRun(host, settings, input, wake))
    while (true) {
      const { done, value } = await task.next()
      if (done) return value
      const isBatch = Array.isArray(value)
      const { signal } = host
      try {
        let event: AgentStreamEvent | undefined
        for (const item of isBatch ? value : [value]) {
          if (isBatch && signal.aborted) break
          event = isBatch ? buildUpdate(item as ReplyItem, host) : buildEvent(value, host)
          if (hooks.has(event.constructor)) await hooks.invokeCallbacks(event)
          printer?.print(event)
          isAtYield = true
          yield event
          isAtYield = false
        }
        task.answer(event && writableFields(event))
      } catch (error) {
        isAtYield = false
        host.stopWork()
        task.fail(error)
      }
    }
  } finally {
    try {
      if (task && isAtYield) await unwind(task, host, hooks)
    } finally {
      task?.dispose()
      host.close()
      end()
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
