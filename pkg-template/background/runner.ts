import { LONGEST_TIMER_MS } from '../base/abort.js'
import { toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import type { InvocationState } from '../contract/agent.js'
import type { Tool } from '../contract/tool.js'
import type { BackgroundTasksConfig } from './config.js'
import { execute, type Surroundings } from './execute.js'
import { Saver } from './saver.js'
import { failure, hasEnded, isActive, type Outcome, type Task, TaskList } from './task.js'

const CUT_OFF = 'The run was cut off while this tool was running, so its outcome is unknown.'
const STOPPED = 'It was told to stop while it was running, so its outcome is unknown.'

/** Runs tasks, a few at a time. Each is stored as started before it starts, as any other call is. */
export class TaskRunner {
  readonly tasks: TaskList
  readonly #around: Surroundings
  readonly #saver: Saver
  readonly #timeout: number
  /** The tasks that this page has queued or is running. */
  readonly #live = new Map<string, AbortController>()
  readonly #queue: (() => void)[] = []
  #free: number

  constructor(around: Surroundings, { maxConcurrency = 4, timeout = Number.POSITIVE_INFINITY }: BackgroundTasksConfig) {
    this.tasks = new TaskList(around.agent)
    this.#around = around
    this.#saver = new Saver(around.agent)
    this.#timeout = timeout
    this.#free = maxConcurrency
  }

  start(taskId: string, tool: Tool, invocationState: InvocationState): void {
    const controller = new AbortController()
    this.#live.set(taskId, controller)
    this.#run(taskId, tool, invocationState, controller).catch((error) =>
      logger.warn(`task_id=<${taskId}> error=<${error}> | a background task's outcome is not stored yet`),
    )
  }

  /** Takes up what an earlier page left. No tool that may have run is run again, unless that does no harm. */
  recover(invocationState: InvocationState): void {
    for (const [taskId, controller] of this.#live) if (!this.tasks.get(taskId)) controller.abort()
    for (const { taskId, toolName, status, belay } of this.tasks.all.filter(isActive)) {
      if (this.#live.has(taskId)) continue
      const tool = this.#around.agent.toolRegistry.get(toolName)
      // Only a durable session stores a start ahead of it.
      const hasNotStarted = status === 'queued' && this.#saver.isDurable
      if (tool && belay?.version === 1 && (hasNotStarted || (belay.idempotent && tool.idempotent))) {
        this.tasks.update(taskId, { status: 'queued' })
        this.start(taskId, tool, invocationState)
      } else this.tasks.update(taskId, failure(hasNotStarted ? `Not run: there is no tool "${toolName}".` : CUT_OFF))
    }
  }

  cancel(taskId: string): void {
    const task = this.tasks.get(taskId)
    if (!task || hasEnded(task)) return
    const error = task.status === 'working' ? failure(STOPPED).error : undefined
    this.tasks.update(taskId, { status: 'cancelled', error, interrupts: undefined })
    this.#live.get(taskId)?.abort()
  }

  async #run(taskId: string, tool: Tool, invocationState: InvocationState, controller: AbortController): Promise<void> {
    const { signal: cancelSignal } = controller
    const settle = (outcome: Outcome) => {
      const task = this.tasks.get(taskId)
      // A tool that finished in spite of a cancel has had its effect, which the model should know.
      const counts = task && (isActive(task) || (task.status === 'cancelled' && outcome.status === 'completed'))
      if (counts) this.tasks.update(taskId, { error: undefined, interrupts: undefined, ...outcome })
    }
    const holding = this.#saver.hold()
    // A tool may ignore its signal, and must then keep neither its slot nor the conversation's lock.
    const aborted = new Promise((resolve) => cancelSignal.addEventListener('abort', resolve))
    const work = async () => {
      await holding
      if (this.#free > 0) this.#free--
      else await new Promise<void>((resolve) => this.#queue.push(resolve))
      let timer: ReturnType<typeof setTimeout> | undefined
      try {
        if (cancelSignal.aborted || !this.tasks.get(taskId)) return
        this.tasks.update(taskId, { status: 'working' })
        await this.#saver.save()
        if (cancelSignal.aborted) return
        if (this.#timeout <= LONGEST_TIMER_MS) {
          timer = setTimeout(() => {
            settle(failure(`It took more than ${this.#timeout} ms. ${STOPPED}`, 'timeout'))
            controller.abort()
          }, this.#timeout)
        }
        const running = execute(this.tasks.get(taskId) as Task, { tool, invocationState, cancelSignal }, this.#around)
        await Promise.race([running.then(settle), aborted])
      } finally {
        clearTimeout(timer)
        const next = this.#queue.shift()
        if (next) next()
        else this.#free++
      }
    }
    await Promise.race([work().catch((error) => settle(failure(toError(error).message))), aborted])
    if (this.#live.get(taskId) === controller) this.#live.delete(taskId)
    try {
      await this.#saver.save()
    } finally {
      await (await holding)?.()
    }
  }
}
