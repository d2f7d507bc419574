import * as is from '../base/options.js'
import { JsonBlock } from '../content/blocks.js'
import type { JSONValue } from '../content/json.js'
import { ToolResultBlock, type ToolResultContent } from '../content/tool-result.js'
import type { ToolSpec } from '../content/tool-spec.js'
import { Tool, type ToolContext, type ToolStreamGenerator } from '../contract/tool.js'
import { Interrupt, InterruptError } from '../state/interrupt.js'
import { scopeOf } from '../state/scope.js'
import { readInput } from '../tools/own-input.js'
import type { TaskRunner } from './runner.js'
import { report, type Task, type TaskRun } from './task.js'

export const MANAGE_TOOL = 'strands_manage_background_task'

/** Lets the model list, read and cancel tasks. Their outcomes and their questions also arrive as calls to it. */
export class ManageTool extends Tool {
  readonly name = MANAGE_TOOL
  readonly description =
    'Lists the background tasks, reads one, or cancels one. Each outcome reaches you by itself, so never call this to wait.'
  readonly toolSpec: ToolSpec = {
    name: this.name,
    description: this.description,
    inputSchema: {
      type: 'object',
      properties: {
        mode: { type: 'string', enum: ['list', 'get', 'cancel'] },
        taskId: { type: 'string', description: 'Which task to get or cancel.' },
      },
      required: ['mode'],
      additionalProperties: false,
    },
  }
  override readonly idempotent = true
  readonly #runner: () => TaskRunner

  constructor(runner: () => TaskRunner) {
    super()
    this.#runner = runner
  }

  // biome-ignore lint/correctness/useYield: it has no progress to report
  async *stream(context: ToolContext): ToolStreamGenerator {
    const { toolUseId } = context.toolUse
    return new ToolResultBlock({ toolUseId, status: 'success', content: this.#answer(context) })
  }

  #answer(context: ToolContext): ToolResultContent[] {
    const rules = { mode: is.required(is.oneOf('list', 'get', 'cancel')), taskId: is.string }
    const { mode, taskId } = readInput<{ mode: string; taskId?: string }>(this.name, context.toolUse.input, rules)
    const runner = this.#runner()
    const { tasks } = runner
    const asJson = (json: JSONValue) => [new JsonBlock({ json })]
    if (mode === 'list')
      return asJson({ tasks: tasks.all.map(({ taskId, toolName, status }) => ({ taskId, toolName, status })) })
    const task = tasks.get(taskId)
    if (!task) throw new Error(`There is no background task "${taskId}". One whose outcome you were given is gone.`)
    if (mode === 'cancel') runner.cancel(task.taskId)
    else if (task.belay?.askedBy === context.toolUse.toolUseId) this.#relayQuestions(task, task.belay, context)
    const now = tasks.get(taskId) as Task
    return mode === 'cancel' ? asJson({ taskId: now.taskId, status: now.status }) : report(now)
  }

  /** Pauses the run on a task's questions. Once they are answered, the task starts again. */
  #relayQuestions(task: Task, run: TaskRun, { agent, toolUse, invocationState }: ToolContext): void {
    const held = scopeOf(agent).checkpoint.interrupts
    const open: Interrupt[] = []
    let { input } = run
    const interrupts = (task.interrupts ?? []).map((question) => {
      if (question.response !== undefined) return question
      const id = `tool:${toolUse.toolUseId}:${question.id}`
      const { response, belay: { answer } = {} } = held.get(id) ?? {}
      const ofChild = question.belay?.call
      const call = ofChild
        ? { ...ofChild, via: [task.toolName, ...(ofChild.via ?? [])] }
        : { name: task.toolName, input, via: [] }
      if (response === undefined) open.push(new Interrupt({ ...question, id, belay: { call } }))
      if (!ofChild && answer?.input !== undefined) input = answer.input
      return new Interrupt({
        ...question,
        ...(response !== undefined && { response }),
        belay: { ...question.belay, ...(answer && { answer }) },
      })
    })
    if (open.length > 0) throw new InterruptError(open)
    const tool = agent.toolRegistry.get(task.toolName)
    if (!tool) throw new Error(`There is no tool "${task.toolName}" any more.`)
    const runner = this.#runner()
    runner.tasks.update(task.taskId, { status: 'queued', interrupts, belay: { ...run, input, askedBy: undefined } })
    runner.start(task.taskId, tool, invocationState)
  }
}
