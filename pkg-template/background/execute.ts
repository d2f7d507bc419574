// One run of a task's tool, through the agent's middleware and its `AfterToolCallEvent` hooks.

import type { AgentParts } from '../agent/host/context.js'
import { toResult } from '../agent/tool-run.js'
import { toError } from '../base/errors.js'
import { mapYields } from '../base/streams.js'
import { copyJson } from '../content/json.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { InvocationState, LocalAgent } from '../contract/agent.js'
import { AfterToolCallEvent, ToolStreamUpdateEvent } from '../contract/events.js'
import type { HookRegistry } from '../contract/hooks.js'
import { interruptOrAnswer } from '../contract/raise.js'
import { type ExecuteToolContext, ExecuteToolStage } from '../contract/stages.js'
import { errorResult, type Tool } from '../contract/tool.js'
import { RunCheckpoint } from '../state/checkpoint.js'
import { InterruptError, type InterruptParams, type InterruptSource } from '../state/interrupt.js'
import { RunScope, scopeOf } from '../state/scope.js'
import type { Outcome, Task, TaskRun } from './task.js'

export interface Surroundings {
  agent: LocalAgent
  parts: AgentParts
  hooks: HookRegistry
}

export interface Job {
  tool: Tool
  invocationState: InvocationState
  cancelSignal: AbortSignal
}

/** Rejects if a hook throws, so that a result which a guard could not judge reaches nobody. */
export async function execute(task: Task, job: Job, around: Surroundings): Promise<Outcome> {
  const { agent, hooks, parts } = around
  const run = task.belay as TaskRun
  // The agent's own scope has moved on to other turns.
  const scope = new RunScope()
  scope.checkpoint = RunCheckpoint.fromJSON({ interrupts: task.interrupts ?? [], children: run.children ?? {} })
  scope.followers.add({ spend: (...spent) => scopeOf(agent).followers.tell('spendApart', ...spent) })
  const toolUse = { name: task.toolName, toolUseId: task.toolUseId, input: run.input }
  for (;;) {
    const start = performance.now()
    let result: ToolResultBlock
    try {
      result = await callTool({ ...job, agent, toolUse: { ...toolUse, input: copyJson(run.input) } }, scope, around)
    } catch (thrown) {
      if (!(thrown instanceof InterruptError)) throw thrown
      const { interrupts, children } = scope.checkpoint
      const answered = [...interrupts.values()].filter(({ response }) => response !== undefined)
      const belay = { ...run, children: Object.fromEntries(children) }
      return { status: 'input_required', interrupts: [...answered, ...thrown.interrupts], belay }
    }
    parts.meter.addToolCall(task.toolName, performance.now() - start, result.status === 'success')
    const after = await hooks.invokeCallbacks(
      new AfterToolCallEvent({ ...job, agent, toolUse, result, error: result.error }),
    )
    if (!after.retry || job.cancelSignal.aborted) return outcomeOf(toResult(after.result), result)
  }
}

async function callTool(
  call: Omit<ExecuteToolContext, 'interrupt'>,
  runScope: RunScope,
  { parts, hooks }: Surroundings,
): Promise<ToolResultBlock> {
  const { agent, invocationState } = call
  const { toolUseId } = call.toolUse
  const ask = <T>(source: InterruptSource, place: string, params: InterruptParams) =>
    interruptOrAnswer<T>((id) => runScope.checkpoint.interrupts.get(id)?.response, source, place, params)
  const failed = (thrown: unknown) => {
    if (thrown instanceof InterruptError) throw thrown
    return errorResult(toolUseId, toError(thrown).message, toError(thrown))
  }
  const chain = parts.middleware.around(ExecuteToolStage, async function* ({ tool, ...context }) {
    try {
      const steps = (tool as Tool).stream({
        ...context,
        runScope,
        interrupt: (params) => ask('tool', toolUseId, params),
      })
      const toEvent = (event: never) => new ToolStreamUpdateEvent({ agent, invocationState, toolUseId, event })
      return { result: toResult(yield* mapYields(steps, (event) => toEvent(event as never))) }
    } catch (thrown) {
      return { result: failed(thrown) }
    }
  })
  const place = `${ExecuteToolStage.name}:${toolUseId}`
  const events = chain({ ...call, interrupt: (params) => ({ response: ask('middleware', place, params) }) })
  try {
    for (;;) {
      const step = await events.next()
      if (step.done) return toResult(step.value.result)
      await hooks.invokeCallbacks(step.value)
    }
  } catch (thrown) {
    events.return(undefined as never).catch(() => {})
    return failed(thrown)
  }
}

function outcomeOf(result: ToolResultBlock, original: ToolResultBlock): Outcome {
  const { content } = result.toJSON().toolResult
  if (result.status === 'success') return { status: 'completed', result: { content } }
  // A hook that replaced the result may have hidden what the error says.
  const message = (result === original && result.error?.message) || 'The tool gave an error.'
  return { status: 'failed', result: { content }, error: { type: 'toolError', message } }
}
