import { ToolResultBlock } from '../../content/tool-result.js'
import type { Tool, ToolUse } from '../../contract/tool.js'
import { toolCalls } from '../../state/tool-turn.js'
import { CallMarker } from '../../tools/call-marker.js'
import type { OutputTool } from '../../tools/output-tool.js'
import type * as wasm from '../../wasm/belay.js'
import { cancelledResult, runTool, type ToolRun, toResult, unknownOutcome } from '../tool-run.js'

import type { RunContext } from './context.js'

export class RunTools implements wasm.Tools {
  readonly callsIn = toolCalls
  readonly marker: CallMarker
  readonly #run: RunContext
  readonly #onStart: () => void
  readonly #runningTools = new Set<ToolRun>()
  #waitsForTools = true

  constructor(run: RunContext, onStart: () => void) {
    this.marker = new CallMarker(run)
    this.#run = run
    this.#onStart = onStart
  }

  get outputTool(): OutputTool | undefined {
    return this.#run.outputTool
  }

  get areRunning(): boolean {
    return this.#runningTools.size > 0
  }

  get runInSequence(): boolean {
    const { agent, scope } = this.#run
    const { turn } = scope.checkpoint
    const wantsSequence = turn && toolCalls(turn.message).some(({ name }) => this.find(name)?.sequential)
    return wantsSequence || agent.toolExecutor.strategy === 'sequential'
  }

  find(name: string): Tool | undefined {
    return this.#run.agent.toolRegistry.get(name)
  }

  start(tool: Tool | undefined, toolUse: ToolUse): wasm.RunningTool {
    const { agent, invocationState, scope, trace } = this.#run
    const cancelSignal = scope.signal
    let steps: number | undefined
    const watch = async <T>(step: Promise<T>) => {
      steps = (steps ?? 0) + 1
      try {
        return await step
      } finally {
        steps--
        this.#run.scope.grace.extend()
      }
    }
    const running =
      this.#run.parts.background?.divert(tool, toolUse, invocationState) ??
      runTool(
        { agent, tool, toolUse, invocationState, cancelSignal },
        { scope, middleware: this.#run.parts.middleware, trace },
        watch,
      )
    // A cancel waits for the tool itself, but not for its middleware, nor for the schema of structured output.
    const isInTool = () => !!steps && this.#waitsForTools && tool !== this.#run.outputTool
    const giveUp = () => {
      running.return(undefined).catch(() => {})
      return { done: true, value: (steps === undefined ? cancelledResult : unknownOutcome)(toolUse.toolUseId) } as const
    }
    this.#onStart()
    this.#runningTools.add(running)
    return {
      next: async () => {
        const step = await this.#run.scope.grace.wait(running.next(), giveUp, isInTool)
        if (step.done) this.#runningTools.delete(running)
        return step.done ? { batch: undefined, result: step.value } : { batch: step.value, result: undefined }
      },
    }
  }

  keepOutput(toolUse: ToolUse): Promise<void> | undefined {
    return this.#run.outputTool?.keep(toolUse)
  }

  errorResult(toolUseId: string, text: string): ToolResultBlock {
    return this.marker.errorResult(toolUseId, text)
  }

  resultFor(toolUseId: string, value: ToolResultBlock): ToolResultBlock {
    const result = toResult(value)
    return result.toolUseId === toolUseId ? result : new ToolResultBlock({ ...result, toolUseId })
  }

  /** From now on, a cancelled run waits no longer for a tool than for a hook. */
  leave(): void {
    this.#waitsForTools = false
    this.#run.scope.grace.extend()
  }

  stop(): void {
    for (const running of this.#runningTools) running.return(undefined).catch(() => {})
    this.#runningTools.clear()
  }
}
