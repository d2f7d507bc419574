import { CancelledError, StructuredOutputError } from '../base/errors.js'
import type { Message, StopReason } from '../content/message.js'
import type { InvocationState, InvokeOptions, RunnableAgent } from '../contract/agent.js'
import { AgentResult } from '../contract/result.js'
import { newError } from '../models/failure.js'
import type { RunScope } from '../state/scope.js'
import { RunTrace } from '../telemetry/run-trace.js'
import type { OutputTool } from '../tools/output-tool.js'
import type * as wasm from '../wasm/belay.js'
import { RunCheckpoints } from './host/checkpoints.js'
import type { AgentParts, RunContext } from './host/context.js'
import { RunHistory } from './host/history.js'
import { RunModels } from './host/models.js'
import { RunSignals } from './host/signals.js'
import { RunTools } from './host/tools.js'
import { CARRY_ON, type GivenInput, type Input, takeInput } from './input.js'

const LOOP_ERRORS = {
  cancelled: () => new CancelledError(),
  awaitsAnswers: () =>
    new TypeError(
      'The agent is in an interrupted state. Answer agent.pendingInterrupts first, by invoking it with ' +
        '[{ interruptResponse: { interruptId, response } }].',
    ),
  noOutput: () => new StructuredOutputError('The model would not call the structured output tool, even when told to.'),
}

/**
 * The agent as the Rust loop sees it, for one invocation. It and its parts hold, build or fetch objects; none decides.
 * Their interfaces are declared in `src/browser/contract/run.rs`.
 */
export class RunHost implements wasm.RunHost, RunContext {
  readonly agent: RunnableAgent
  readonly invocationState: InvocationState
  readonly outputTool: OutputTool | undefined
  readonly scope: RunScope
  readonly parts: AgentParts
  readonly trace: RunTrace
  readonly signals: RunSignals
  readonly history: RunHistory = new RunHistory(this)
  readonly models: RunModels = new RunModels(this)
  readonly checkpoints: RunCheckpoints = new RunCheckpoints(this)
  readonly tools: RunTools = new RunTools(this, () => {
    this.models.streamed = undefined
  })
  readonly newError = newError

  constructor(
    agent: RunnableAgent,
    scope: RunScope,
    parts: AgentParts,
    options: InvokeOptions,
    outputTool: OutputTool | undefined,
  ) {
    this.agent = agent
    this.invocationState = options.invocationState ?? {}
    this.outputTool = outputTool
    this.scope = scope
    this.parts = parts
    this.trace = new RunTrace(agent, parts.meter, parts.traceAttributes)
    this.signals = new RunSignals(scope, options.cancelSignal, () => {
      if (this.tools.areRunning) this.stopWork()
      scope.checkpoint.beginPass()
      this.checkpoints.drafts.clear()
    })
    this.signals.renew()
  }

  /** Stops whatever the run has left going. */
  stopWork(): void {
    this.scope.abort()
    this.tools.stop()
  }

  close(): void {
    this.trace.endInvocation()
    if (this.tools.areRunning) this.stopWork()
    this.scope.renewSignal()
  }

  takeInput(args: GivenInput): Input {
    const { checkpoint } = this.scope
    const { stops, background } = this.parts
    const input = takeInput(stops?.read(args, checkpoint) ?? args, checkpoint)
    if (background) background.carriesOn = input === CARRY_ON
    this.trace.input = input === CARRY_ON ? [] : input
    return input
  }

  newResult(stopReason: StopReason, lastMessage: Message): AgentResult {
    const result = new AgentResult({
      stopReason,
      lastMessage,
      invocationState: this.invocationState,
      metrics: this.agent.metrics,
      traces: this.trace.traces,
      interrupts: stopReason === 'interrupt' ? this.scope.checkpoint.open : undefined,
      checkpoint: stopReason === 'checkpoint' ? this.parts.stops?.reached : undefined,
      partialMessage: stopReason === 'cancelled' ? this.models.partialMessage : undefined,
      ...(stopReason === 'toolUse' && this.outputTool?.kept),
    })
    this.trace.endInvocation(result)
    return result
  }

  newLoopError(name: wasm.LoopError): Error {
    return LOOP_ERRORS[name]()
  }
}
